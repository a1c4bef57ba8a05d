#pragma once

// The record of what weft did to a fabric: a folder with a file for each run. Each step is on disk before it is taken,
// and each line's checksum covers the lines before it. docs/deploy.md describes the format.

#include "base/json.hpp"
#include "platforms/apply/recipe.hpp"

namespace weft {

inline constexpr int kJournalVersion = 1;

enum class RunKind : std::uint8_t { deploy, drain, undrain, rollback };
template <>
inline constexpr std::string_view kNames<RunKind> = "deploy drain undrain rollback";

enum class RunResult : std::uint8_t { unfinished, done, failed, abandoned };
template <>
inline constexpr std::string_view kNames<RunResult> = "unfinished done failed abandoned";

struct WaveRecord {
  /// The id of its trial, on each of its devices.
  std::string ticket;
  Strings devices;
  /// Those of them whose traffic it interrupts.
  Strings disrupted{};
  /// In a rollback, the ticket whose backup it puts back.
  std::string undoes{};
  /// See `Ticket`.
  int applying_s = 0;
  /// It passed the health gate.
  bool healthy = false;
  /// What each device last said.
  std::map<std::string, TrialState> states{};

  /// The devices that are not known to have ended on the old config or the new one.
  [[nodiscard]] Strings unsettled() const;
  [[nodiscard]] Strings confirmed() const;
};

struct Run {
  int number = 0;
  RunKind kind = RunKind::deploy;
  /// What is drained or undrained, or the number of the run that is rolled back.
  std::string subject;
  /// Runs with the same goal continue each other.
  std::string goal;
  /// The names of the drains that were in force when it began.
  Strings drains;
  /// Those that it cuts off, bounces or brings into service, as a rollback would too.
  Strings hosts{};
  std::string began{};
  std::string user{};
  std::vector<WaveRecord> waves{};
  RunResult result = RunResult::unfinished;
  std::string note{};
};

/// cluster.journal for cluster.yaml.
Path journal_path(const Path& spec);

/// Oldest first. Throws InputError, naming file and line, if a file is damaged or from a later version.
std::vector<Run> read_journal(const Path& folder);

/// The right to change a fabric, and the means to record it. Each method returns once its record is on disk, and
/// throws Failure if it cannot be.
class Journal {
 public:
  /// Throws Failure while another process holds the journal.
  explicit Journal(Path folder);
  /// Whether some process has the journal in this folder open for a run.
  static bool is_open(const Path& folder);

  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  /// The run that records go to. There must be one.
  [[nodiscard]] const Run& current() const { return runs_.back(); }

  /// Takes `kind`, `subject`, `goal`, `drains` and `hosts`.
  void begin(const Run& run);
  /// Takes `ticket`, `devices`, `disrupted` and `undoes`.
  void stage(const WaveRecord& wave);
  void apply(const std::string& ticket);
  void healthy(const std::string& ticket);
  /// The wave may be of an earlier run.
  void settle(const std::string& ticket, const std::map<std::string, TrialState>& states);
  void end(RunResult result, const std::string& note);

 private:
  void record(std::string_view event, const Json& members);

  Path folder_;
  Descriptor lock_;
  std::vector<Run> runs_;
  /// Of the last run's file: its whole lines, and their checksum.
  std::size_t size_ = 0;
  std::uint64_t sum_ = 0;
};

}  // namespace weft
