#include "watch/folders.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/file_tree.hpp"
#include "base/parallel.hpp"
#include "base/pattern.hpp"
#include "base/text.hpp"
#include "operations/saved_incident.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr auto kWholeTree = fs::copy_options::recursive | fs::copy_options::copy_symlinks;
constexpr int kCopyAttempts = 3;

/// It changes when any file at or under the path does.
std::uint64_t stamp_of(const Path& path) {
  const auto own = [](const Path& file) {
    struct stat status {};
    stat(file.c_str(), &status);  // One that is gone keeps the zeros.
    return checksum(
        fmt::format("{} {} {} {}", file.native(), status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
  };
  std::uint64_t stamp = own(path);
  std::error_code error;
  for (fs::recursive_directory_iterator at(path, error), end; !error && at != end; at.increment(error)) {
    stamp += own(at->path());
  }
  return stamp;
}

/// Returns the stamp of what it copied. Where it cannot copy the whole it leaves nothing, so the device is silent.
std::uint64_t copy_steady(const Path& from, const Path& to) {
  for (int attempt = 1;; ++attempt) {
    const std::uint64_t stamp = stamp_of(from);
    std::error_code error;
    fs::copy(fs::canonical(from, error), to, kWholeTree, error);
    // A log that is being written never stands still.
    if (!error && (attempt == kCopyAttempts || stamp == stamp_of(from))) {
      return stamp;
    }
    fs::remove_all(to);
    if (attempt == kCopyAttempts) {
      return stamp;
    }
  }
}

void remove_oldest(const Path& output, std::size_t keep) {
  static const Pattern kName(R"(^\d{8}T\d{6}Z(?:-\d+)?$)");
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, Path>> saved;
  for (const fs::directory_entry& entry : list_folder(output, ignored)) {
    const Path mark = entry.path() / kIncidentEvents;
    if (kName.is_in(entry.path().filename().string()) && !entry.is_symlink() && fs::exists(mark)) {
      saved.emplace_back(fs::last_write_time(mark), entry.path());
    }
  }
  std::sort(saved.begin(), saved.end());
  for (std::size_t i = 0; i + keep < saved.size(); ++i) {
    fs::remove_all(saved[i].second);
  }
}

}  // namespace

RoundFolders::RoundFolders(Path source) : source_(std::move(source)) {
  // A folder of one machine's files gives that machine its name.
  const Path name = source_.empty() ? "snapshot" : fs::canonical(source_).filename();
  now_ = scratch_.path() / "now" / name;
  before_ = scratch_.path() / "before" / name;
}

void RoundFolders::begin() {
  fs::remove_all(now_);
  fs::create_directories(now_);
  if (source_.empty()) {
    return;
  }
  stamps_.clear();
  std::error_code error;
  const std::vector<fs::directory_entry> entries = list_folder(source_, error);
  std::vector<std::uint64_t> stamps(entries.size());
  in_parallel(entries.size(), [&](std::size_t index, std::size_t /*worker*/) {
    stamps[index] = copy_steady(entries[index].path(), now_ / entries[index].path().filename());
  });
  for (std::size_t index = 0; index < entries.size(); ++index) {
    stamps_[entries[index].path().filename()] = stamps[index];
  }
  if (stamps_.empty()) {
    throw InputError({source_}, error ? "cannot read it: " + error.message() : "the folder is empty");
  }
}

bool RoundFolders::is_fresh(const std::string& folder) const {
  if (stamps_.contains(folder)) {
    return !earlier_stamps_.contains(folder) || earlier_stamps_.at(folder) != stamps_.at(folder);
  }
  return source_.empty() || stamps_ != earlier_stamps_;
}

bool RoundFolders::outlasts_silence(const std::string& folder) const {
  std::error_code ignored;
  return fs::exists(before_ / folder / "manifest.json", ignored);
}

void RoundFolders::advance(const std::set<std::string>& answered) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : list_folder(before_, ignored)) {
    const Path name = entry.path().filename();
    if (!answered.contains(name) && outlasts_silence(name)) {
      fs::remove_all(now_ / name);
      fs::rename(entry.path(), now_ / name);
    }
  }
  fs::remove_all(before_);
  fs::create_directories(before_.parent_path());
  fs::rename(now_, before_);
  earlier_stamps_ = stamps_;
}

std::vector<Path> RoundFolders::before() const {
  return fs::exists(before_) ? std::vector{before_} : std::vector<Path>{};
}

Path save_incident(const RoundFolders& folders, const Path& output, double time, Json::Array opened, std::size_t keep) {
  const std::string name = upper(fold(utc_text(time)));
  Path folder = output / name;
  for (int number = 2; !fs::create_directories(folder); ++number) {
    folder = output / fmt::format("{}-{}", name, number);
  }
  try {
    for (const Path& before : folders.before()) {
      fs::copy(before, folder / kIncidentBefore, kWholeTree);
    }
    fs::copy(folders.now(), folder / kIncidentAt, kWholeTree);
    write_file(folder / kIncidentEvents, Json(Json::Object{{"format", 1}, {"events", std::move(opened)}}).pretty());
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
    throw;
  }
  remove_oldest(output, keep);
  return folder;
}

}  // namespace weft
