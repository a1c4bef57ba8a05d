#include "deploy/journal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/pattern.hpp"
#include "base/scan.hpp"
#include "remote/access.hpp"

namespace weft {
namespace {

constexpr std::size_t kLargestRunFile = 64 * kMiB;

Path run_path(const Path& folder, int number) { return folder / fmt::format("{:06}.log", number); }

Strings texts_of(const Json& list) {
  Strings texts;
  for (const Json& item : list.items()) {
    texts.push_back(item.text());
  }
  return texts;
}

WaveRecord* find_wave(std::vector<Run>& runs, const std::string& ticket) {
  for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
    for (WaveRecord& wave : run->waves) {
      if (wave.ticket == ticket) {
        return &wave;
      }
    }
  }
  return nullptr;
}

/// Returns false for a record that makes no sense where it stands.
bool replay(const Json& record, std::vector<Run>& runs) {
  const std::string event = record["event"].text();
  if (event == "begin") {
    const auto kind = parse_name<RunKind>(record["kind"].text());
    runs.push_back({static_cast<int>(record["run"].whole()), kind.value_or(RunKind::deploy), record["subject"].text(),
                    record["goal"].text(), texts_of(record["drains"]), texts_of(record["hosts"]), record["time"].text(),
                    record["user"].text()});
    return kind.has_value();
  }
  Run& run = runs.back();
  if (event == "stage") {
    run.waves.push_back({record["ticket"].text(), texts_of(record["devices"]), texts_of(record["disrupted"]),
                         record["undoes"].text(), static_cast<int>(record["applying_s"].whole())});
    return is_word(run.waves.back().ticket, "-");
  }
  if (event == "end") {
    run.result = parse_name<RunResult>(record["result"].text()).value_or(RunResult::unfinished);
    run.note = record["note"].text();
    return run.result != RunResult::unfinished;
  }
  // Old runs may have been deleted, and their waves with them.
  if (WaveRecord* wave = find_wave(runs, record["ticket"].text())) {
    wave->healthy = wave->healthy || event == "healthy";
    for (const auto& [device, state] : record["states"].members()) {
      wave->states[device] = parse_name<TrialState>(state.text()).value_or(TrialState::unknown);
    }
  }
  return event == "apply" || event == "healthy" || event == "settle";
}

struct RunFile {
  std::size_t size = 0;
  std::uint64_t sum = checksum("");
};

/// A last line without its line break was being written when weft died, so its step was never taken.
RunFile read_run(const Path& path, int number, std::vector<Run>& runs) {
  const std::string bytes = read_bytes(path, kLargestRunFile);
  RunFile file{bytes.rfind('\n') + 1};
  auto lines = split(std::string_view(bytes).substr(0, file.size), '\n');
  std::erase_if(lines, [](std::string_view line) { return trim(line).empty(); });
  for (int i = 0; i < std::ssize(lines); ++i) {
    const auto refuse = [&](std::string_view cause) {
      throw InputError({path, i + 1}, fmt::format("the journal is damaged: {}", cause),
                       "restore the file; or wait for the devices' timers, move the folder away, and deploy again");
    };
    const auto [sum, text] = key_and_value(lines[i], ' ');
    file.sum = checksum(text, file.sum);
    if (!sum.ends_with(fmt::format("{:016x}", file.sum))) {
      refuse("this line does not match its checksum, or one before it is missing");
    }
    const Json record = parse_json(text, path);
    if (record["format"].whole() > kJournalVersion) {
      throw InputError({path},
                       fmt::format("a later version of weft wrote this, in format {}", record["format"].whole()),
                       "upgrade weft");
    }
    if ((i == 0) != (record["event"].text() == "begin") || (i == 0 && record["run"].whole() != number) ||
        !replay(record, runs)) {
      refuse("this record does not belong here");
    }
  }
  if (const std::string_view rest = trim(std::string_view(bytes).substr(file.size));
      rest.size() > 17 && rest.substr(16, 2) != " {") {
    throw InputError({path, static_cast<int>(lines.size()) + 1}, "the journal is damaged: this is no record",
                     "restore the file");
  }
  return file;
}

RunFile read_runs(const Path& folder, std::vector<Run>& runs) {
  static const Pattern kName(R"(^(\d{6})\.log$)");
  std::map<int, Path> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (const auto number = parse_whole(kName.group(entry.path().filename().string()))) {
      files[static_cast<int>(*number)] = entry.path();
    }
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw InputError({folder}, "cannot read the journal: " + error.message());
  }
  RunFile last;
  for (const auto& [number, path] : files) {
    const RunFile file = read_run(path, number, runs);
    if (file.size == 0 && number != files.rbegin()->first) {
      throw InputError({path, 1}, "the journal is damaged: this file holds no record", "restore the file");
    }
    last = file.size == 0 ? last : file;
  }
  return last;
}

std::string who() {
  const passwd* user = getpwuid(getuid());
  return fmt::format("{}@{}", user != nullptr ? user->pw_name : std::to_string(getuid()), LocalAccess::host_name());
}

}  // namespace

Strings WaveRecord::unsettled() const {
  Strings names = devices;
  std::erase_if(names, [&](const std::string& name) {
    const auto found = states.find(name);
    return found != states.end() && (found->second == TrialState::confirmed || found->second == TrialState::reverted ||
                                     found->second == TrialState::absent);
  });
  return names;
}

Strings WaveRecord::confirmed() const {
  Strings names = devices;
  std::erase_if(names, [&](const std::string& name) {
    return !states.contains(name) || states.at(name) != TrialState::confirmed;
  });
  return names;
}

Path journal_path(const Path& spec) { return Path(spec).replace_extension(".journal"); }

std::vector<Run> read_journal(const Path& folder) {
  std::vector<Run> runs;
  read_runs(folder, runs);
  return runs;
}

Journal::Journal(Path folder) : folder_(std::move(folder)) {
  std::error_code ignored;
  std::filesystem::create_directory(folder_, ignored);
  const Path path = folder_ / "lock";
  lock_ = Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  check_call(lock_.get(), "open " + path.string());
  // `is_open` holds the lock for an instant.
  for (int tries = 1; flock(lock_.get(), LOCK_EX | LOCK_NB) != 0; ++tries) {
    check_call(errno == EWOULDBLOCK ? 0 : -1, "lock " + path.string());
    if (tries == 5) {
      throw Failure(fmt::format("another weft is changing this fabric: {}", printable(trim(read_bytes(path, kMiB)))),
                    "wait until it has ended");
    }
    std::this_thread::sleep_for(Seconds(0.05));
  }
  check_call(ftruncate(lock_.get(), 0), "write " + path.string());
  write_all(lock_, fmt::format("process {} of {}\n", getpid(), who()), path);
  const RunFile last = read_runs(folder_, runs_);
  size_ = last.size;
  sum_ = last.sum;
}

bool Journal::is_open(const Path& folder) {
  const Descriptor lock(open((folder / "lock").c_str(), O_RDONLY | O_CLOEXEC));
  return lock.is_open() && flock(lock.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void Journal::record(std::string_view event, const Json& members) {
  Json entry = Json::Object{{"event", event}, {"time", utc_text(unix_time())}};
  entry.merge(members);
  const bool first = event == "begin";
  const std::string text = entry.dump();
  const std::uint64_t sum = checksum(text, first ? checksum("") : sum_);
  const std::string line = fmt::format("{:016x} {}\n", sum, text);
  const std::size_t size = first ? 0 : size_;
  const Path path = run_path(folder_, first ? static_cast<int>(members["run"].whole()) : current().number);
  const std::string action = "write " + path.string();
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  check_call(file.get(), action);
  check_call(ftruncate(file.get(), static_cast<off_t>(size)), action);
  write_all(file, line, path);
  check_call(fdatasync(file.get()), action);
  if (first) {
    check_call(fsync(Descriptor(open(folder_.c_str(), O_RDONLY | O_CLOEXEC)).get()), action);
  }
  size_ = size + line.size();
  sum_ = sum;
  replay(entry, runs_);
}

void Journal::begin(const Run& run) {
  record("begin", Json::Object{{"format", kJournalVersion},
                               {"run", runs_.empty() ? 1 : current().number + 1},
                               {"kind", name_of(run.kind)},
                               {"subject", run.subject},
                               {"goal", run.goal},
                               {"drains", run.drains},
                               {"hosts", run.hosts},
                               {"user", who()}});
}

void Journal::stage(const WaveRecord& wave) {
  record("stage", Json::Object{{"ticket", wave.ticket},
                               {"devices", wave.devices},
                               {"disrupted", wave.disrupted},
                               {"undoes", Json::or_null(wave.undoes)},
                               {"applying_s", wave.applying_s}});
}

void Journal::apply(const std::string& ticket) { record("apply", Json::Object{{"ticket", ticket}}); }

void Journal::healthy(const std::string& ticket) { record("healthy", Json::Object{{"ticket", ticket}}); }

void Journal::settle(const std::string& ticket, const std::map<std::string, TrialState>& states) {
  Json names = Json::Object{};
  for (const auto& [device, state] : states) {
    names.add(device, name_of(state));
  }
  record("settle", Json::Object{{"ticket", ticket}, {"states", std::move(names)}});
}

void Journal::end(RunResult result, const std::string& note) {
  record("end", Json::Object{{"result", name_of(result)}, {"note", note}});
}

}  // namespace weft
