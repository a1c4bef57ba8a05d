#include "evidence/device_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/lines.hpp"
#include "base/pattern.hpp"
#include "evidence/copies.hpp"
#include "evidence/detector.hpp"
#include "evidence/logs/line_fields.hpp"
#include "evidence/logs/line_time.hpp"
#include "evidence/logs/scanner.hpp"
#include "evidence/paste.hpp"
#include "platforms/routes/routes.hpp"

namespace weft {
namespace {

/// Up to this size a log is held whole, so that wrapped lines can be joined and commands in it be read.
constexpr std::size_t kSmallLog = kMiB / 2;
/// No command's output but JSON is larger.
constexpr std::size_t kLargestOutput = 16 * kMiB;
constexpr std::size_t kLargestJson = 64 * kMiB;
/// A routing table that passes this size is read in pieces.
constexpr std::size_t kLargestHeldTable = 4 * kMiB;
/// A shell's status for a program that it cannot find.
constexpr int kNotInstalled = 127;
/// This much of a file tells its encoding.
constexpr std::size_t kEncodingSample = std::size_t{16} * 1024;

std::string text_of(std::string bytes) {
  TextDecoder decoder(std::string_view(bytes).substr(0, kEncodingSample));
  const std::string_view text = decoder.decode(bytes);
  const bool is_unchanged = text.data() == bytes.data();
  return clean_paste(is_unchanged ? std::move(bytes) : std::string(text));
}

/// How much of a file that outgrows `kSmallLog` is worth holding. A terminal's paste may have commands after a log.
std::size_t most_to_hold(const std::string& bytes) {
  const std::string start = text_of(bytes.substr(0, kSmallLog / 2));
  if (!looks_like_log(start)) {
    return trim(start).starts_with('{') ? kLargestJson : kLargestOutput;
  }
  const std::vector<Excerpt> outputs = split_paste(start, "");
  const bool is_paste = std::ranges::any_of(outputs, [](const Excerpt& output) { return !output.command.empty(); });
  return is_paste ? kLargestOutput : kSmallLog;
}

/// Where "sys/" or "proc/" starts in the name of a copy of a kernel's file; empty for any other name.
std::string_view kernel_root(std::string_view name) {
  static const Pattern kKernelPath(
      R"((?:^|/)(sys/(?:class|devices|bus|module|kernel|firmware)/|proc/(?:sys/|irq/|driver/|cmdline$)))");
  const bool may_match = name.find("sys/") != std::string_view::npos || name.find("proc/") != std::string_view::npos;
  return may_match ? kKernelPath.group(name) : "";
}

/// Empty unless the lines that name a machine all name one.
std::string only_host(const LogFacts& logs) {
  std::set<std::string> hosts;
  for (const auto& [key, event] : logs.events) {
    hosts.insert(key.host);
  }
  hosts.erase("");
  return hosts.size() == 1 ? *hosts.begin() : "";
}

/// How a listing of devices starts; empty for any other text.
std::string listing_of(std::string_view text) {
  static const Pattern kListing(
      R"((?m)^(?:hca_id:\s*\S+|CA '\S+|DEV\s+PORT\s+INDEX\s+GID|[0-9a-f:]+\.0 [\w ]+: .*\n\s+(?:Subsystem|Control)))");
  const auto listing = kListing.find(text.substr(0, 4096));
  return listing ? fold(listing->front()) : "";
}

/// What a manifest says of the command that wrote a file.
struct Origin {
  std::string command;
  std::optional<double> time;
  /// How many lines it printed; 0 if not known.
  std::int64_t lines = 0;
  std::string checksum{};
};

void add_gap(DeviceFacts& facts, GapKind kind, const Evidence& problem) {
  facts.problems.push_back(problem);
  facts.gaps.push_back({kind, problem});
}

bool is_manifest(std::string_view text) {
  return trim(text).starts_with('{') && text.substr(0, 256).find("\"weft-snapshot\"") != std::string_view::npos;
}

void read_manifest(const Json& manifest, const std::string& file, DeviceFacts& facts,
                   std::map<std::string, Origin>& origins) {
  if (manifest["format"].whole() > kSnapshotVersion) {
    throw InputError({file},
                     fmt::format("this snapshot has version {}, but this weft reads versions up to {}",
                                 manifest["format"].text(), kSnapshotVersion),
                     "upgrade weft");
  }
  facts.taken = manifest["started"].text();
  facts.boot_id = manifest["boot_id"].text();
  if (const Moment booted = moment_of(manifest["booted"].text()); has_date(booted)) {
    facts.logs.booted = booted;
  }
  facts.in_lab = manifest["lab"].is_true();
  facts.simulated = manifest["simulated"].is_true();
  facts.collected_from = manifest["device"].text();
  facts.collected_for = manifest["fabric"].text();
  facts.login = {
      .os = manifest["os"].text(), .hostname = manifest["hostname"].text(), .release = manifest["release"].text()};
  if (!manifest["superseded"].is_null()) {
    facts.gaps.push_back({GapKind::stale, {file, 0, "a later collection was interrupted before this device's turn"}});
  }
  if (facts.name.empty()) {
    facts.name = manifest["device"].text();
  }
  for (const Json& command : manifest["commands"].items()) {
    const std::string text = command["command"].text();
    if (!command["file"].is_null()) {
      origins[Path(file).parent_path() / command["file"].text()] = {
          text, parse_decimal(command["time"].text()), command["lines"].whole(), command["checksum"].text()};
    }
    if (!command["problem"].is_null()) {
      const bool is_script = text.size() > 80 && !command["file"].is_null();
      facts.problems.push_back(
          {file, 0,
           fmt::format("{}: {}", is_script ? command["file"].text() : text.substr(0, 80), command["problem"].text())});
      // A program that the device lacks has refused nothing. The checks that need it say so.
      if (command["status"].whole() != kNotInstalled) {
        facts.gaps.push_back({text == "log in" ? GapKind::silent : GapKind::refused, facts.problems.back(), text});
      }
    }
  }
}

/// Whether text that a reader knew can hold nothing else. People paste log lines among outputs, and jobs print outputs
/// in their logs, so this is certain only of JSON and of what one of weft's own commands printed, other than a log.
bool is_one_output(const FileText& file, const Origin& origin) {
  const std::string_view text = trim(file.text);
  const bool is_users_command = Path(file.name).filename().native().starts_with("command");
  return (text.starts_with('{') && text.ends_with('}')) ||
         (origin.time && !is_users_command && !file.name.ends_with(".log"));
}

/// Notes the machine that a file's first line names, if that is the prompt of a command that ran there.
void note_prompt(std::string_view text, DeviceFacts& facts) {
  static const Pattern kRemote(R"(\b(?:ssh|pdsh|clush|srun|mpirun|kubectl|ansible)\b)");
  const std::string_view line = text.substr(0, text.find('\n')).substr(0, 256);
  for (const auto& [machine, part] : split_by_machine(line)) {
    if (!machine.empty() && !kRemote.is_in(line)) {
      facts.prompted_on.push_back(machine);
    }
  }
}

/// Notes each file that is gone, or that has fewer lines than were collected.
void check_lengths(const std::map<std::string, Origin>& origins, const std::map<std::string, std::int64_t>& lines,
                   DeviceFacts& facts) {
  for (const auto& [name, origin] : origins) {
    const auto found = lines.lower_bound(name);  // It may have been compressed since.
    if (found == lines.end() || !found->first.starts_with(name)) {
      add_gap(facts, GapKind::cut, {name, 0, "the manifest lists this file, but it is not there"});
    } else if (found->second < origin.lines && !name.ends_with(".json")) {  // JSON shows where it ends.
      add_gap(facts, GapKind::cut,
              {name, 0, fmt::format("it has {} of the {} lines that were collected", found->second, origin.lines)});
    }
  }
}

/// Whether a file now holds what the manifest records of another, as when one sample is saved over the next.
bool is_overwritten(const FileText& file, const Origin& own, const std::map<std::string, Origin>& origins) {
  if (own.checksum.empty() || file.text.empty()) {
    return false;
  }
  const std::int64_t lines = count_lines(file.text);
  std::set<std::string_view> as_long;
  for (const auto& [name, other] : origins) {
    if (other.checksum != own.checksum && other.lines == lines) {
      as_long.insert(other.checksum);
    }
  }
  as_long.erase("");
  return !as_long.empty() && as_long.contains(checksum_of(file.text));
}

void read_file(const FileText& file, const Origin& origin, DeviceFacts& facts) {
  const std::size_t known_problems = facts.problems.size();
  const bool is_output = read_evidence(file.text, file.name, facts, origin.command, origin.time);
  for (std::size_t i = known_problems; i < facts.problems.size(); ++i) {
    facts.gaps.push_back({GapKind::cut, facts.problems[i]});
  }
  if (origin.command.empty()) {
    note_prompt(file.text, facts);
  }
  if (is_output && is_one_output(file, origin)) {
    return;
  }
  LogScanner scanner(file.name, facts.logs);
  scanner.feed(file.text.size() <= kSmallLog ? std::string_view(unwrap(file.text)) : file.text);
  const bool is_log = scanner.finish();
  const bool is_empty = trim(file.text).empty();
  if (is_log && (!is_output || looks_like_log(file.text))) {
    add_kind(facts, "log");
  } else if (!is_output && !(origin.time && is_empty)) {
    add_gap(facts, GapKind::unrecognised,
            {file.name, 0, is_empty ? "the file is empty" : "weft does not recognise this file"});
  }
}

}  // namespace

std::string checksum_of(std::string_view text) { return fmt::format("{:016x}", checksum(text)); }

bool DeviceFiles::add_kernel_file(const std::string& name, std::string_view separator, std::string_view value) {
  const std::string_view root = kernel_root(name);
  if (root.empty()) {
    return false;
  }
  const auto start = static_cast<std::size_t>(root.data() - name.data());
  std::string& lines = kernel_copies_[name.substr(0, name.find('/', start))];
  std::string hex;
  if (name.ends_with("/config")) {
    for (const char byte : value) {
      hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    }
    value = hex;
  }
  for (const std::string_view line : split(trim(value), '\n')) {
    lines += fmt::format("/{}{}{}\n", name.substr(start), separator, line);
  }
  return true;
}

void DeviceFiles::add(const std::string& name, const ByteStream& bytes) {
  std::string content;
  std::size_t limit = kSmallLog;
  for (std::string_view piece = bytes(); !piece.empty(); piece = bytes()) {
    const bool was_small = content.size() <= kLargestHeldTable;
    content += piece;
    if (was_small && content.size() > kLargestHeldTable && stream_routes(name, content, bytes)) {
      return;
    }
    if (limit == kSmallLog && content.size() > limit) {
      limit = most_to_hold(content);
    }
    if (content.size() > std::min(limit, kLargestDevice - size_)) {
      stream_log(name, content, bytes);
      return;
    }
  }
  size_ += content.size();
  lines_[name] = count_lines(content);
  if (!add_kernel_file(name, ":", content)) {
    files_.push_back({name, text_of(std::move(content))});
  }
}

bool DeviceFiles::stream_routes(const std::string& name, std::string_view start, const ByteStream& rest) {
  TextDecoder decoder(start.substr(0, kEncodingSample));
  const std::string_view text = decoder.decode(start);
  const std::vector<Excerpt> outputs = split_paste(text.substr(0, kSmallLog), name);
  const std::unique_ptr<RouteStream> table = outputs.size() == 1 ? route_stream(outputs.front(), facts_) : nullptr;
  if (!table) {
    return false;
  }
  std::int64_t& lines = lines_[name] = std::ranges::count(start, '\n');
  table->feed(text.substr(static_cast<std::size_t>(outputs.front().text.data() - text.data())));
  for (std::string_view piece = rest(); !piece.empty(); piece = rest()) {
    lines += std::ranges::count(piece, '\n');
    table->feed(decoder.decode(piece));
  }
  table->finish(false);
  add_kind(facts_, kRoutesKind);
  return true;
}

void DeviceFiles::stream_log(const std::string& name, std::string_view start, const ByteStream& rest) {
  TextDecoder decoder(start.substr(0, kEncodingSample));
  LogScanner scanner(name, facts_.logs);
  const std::string_view text = decoder.decode(start);
  // A job's settings are at the start of its log.
  const std::string settings(text.substr(0, text.rfind('\n', kSmallLog) + 1));
  std::int64_t& lines = lines_[name] = count_lines(start);
  scanner.feed(text);
  for (std::string_view piece = rest(); !piece.empty(); piece = rest()) {
    lines += count_lines(piece);
    scanner.feed(decoder.decode(piece));
  }
  if (!scanner.finish()) {
    add_gap(
        facts_, GapKind::unrecognised,
        {name, 0, "weft does not recognise this file as a log, and it passes the limit of size for other evidence"});
    return;
  }
  add_kind(facts_, "log");
  const std::size_t problems = facts_.problems.size();
  read_evidence(settings, name, facts_);
  facts_.problems.resize(problems);
}

void DeviceFiles::add_texts(std::vector<FileText> files) { std::ranges::move(files, std::back_inserter(files_)); }

bool DeviceFiles::empty() const {
  return files_.empty() && kernel_copies_.empty() && facts_.kinds.empty() && facts_.problems.empty();
}

std::map<std::string, std::vector<FileText>> DeviceFiles::take_by_machine() {
  std::map<std::string, std::vector<FileText>> machines;
  if (std::ranges::any_of(files_, [](const FileText& file) { return is_manifest(file.text); })) {
    return machines;
  }
  for (FileText& file : std::exchange(files_, {})) {
    std::map<std::string, std::string> parts = split_by_machine(file.text);
    for (auto& [machine, text] : parts) {
      (machine.empty() ? files_ : machines[machine]).push_back({file.name, std::move(text)});
    }
    if (parts.empty()) {
      files_.push_back(std::move(file));
    }
  }
  // Files that list the same device in the same way are from different machines.
  std::map<std::string, int> listings;
  for (const FileText& file : files_) {
    ++listings[listing_of(file.text)];
  }
  std::erase_if(files_, [&](const FileText& file) {
    const std::string listing = listing_of(file.text);
    const bool is_apart = !listing.empty() && listings[listing] > 1;
    if (is_apart) {
      machines[Path(file.name).stem()].push_back(file);
    }
    return is_apart;
  });
  return machines;
}

void DeviceFiles::add_link(const std::string& name, const std::string& target) {
  if (!add_kernel_file(name, " -> ", target)) {
    add_gap(facts_, GapKind::unrecognised, {name, 0, "it is a link that weft does not follow"});
  }
}

void DeviceFiles::add_problem(const std::string& name, const std::string& cause) {
  add_gap(facts_, GapKind::cut, {name, 0, cause});
}

FileVisitor DeviceFiles::visitor(const std::string& folder) {
  const auto full = [folder](const std::string& name) { return name.empty() ? folder : folder + "/" + name; };
  return {[this, full](const std::string& name, const ByteStream& bytes) { add(full(name), bytes); },
          [this, full](const std::string& name, const std::string& target) { add_link(full(name), target); },
          [this, full](const std::string& name, const std::string& cause) { add_problem(full(name), cause); }};
}

DeviceFacts DeviceFiles::read(std::string device) && {
  DeviceFacts facts = std::move(facts_);
  facts.name = std::move(device);
  std::ranges::stable_sort(files_, natural_less, &FileText::name);
  std::map<std::string, Origin> origins;
  for (const FileText& file : files_) {
    Json manifest;
    try {
      if (is_manifest(file.text)) {
        manifest = parse_json(file.text, file.name);
      }
    } catch (const InputError& error) {
      add_gap(facts, GapKind::cut, {file.name, error.where().line, error.what()});
    }
    if (manifest.is_object()) {
      read_manifest(manifest, file.name, facts, origins);
    }
  }
  check_lengths(origins, lines_, facts);
  for (auto& [folder, lines] : kernel_copies_) {
    files_.push_back({folder, std::move(lines)});
  }
  for (const FileText& file : files_) {
    if (is_overwritten(file, origins[file.name], origins)) {
      add_gap(facts, GapKind::misfiled, {file.name, 0, "it is a copy of another file, and not what was collected"});
    } else if (!is_manifest(file.text)) {
      read_file(file, origins[file.name], facts);
    }
  }
  drop_copied_samples(facts.links);
  settle(facts);
  if (facts.name.empty()) {
    facts.name = only_host(facts.logs);
  }
  return facts;
}

}  // namespace weft
