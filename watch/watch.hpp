#pragma once

#include "operations/access.hpp"
#include "watch/drained_plan.hpp"
#include "watch/endpoint.hpp"
#include "watch/history_writer.hpp"
#include "watch/round.hpp"

namespace weft {

/// What to watch, how often, and where the results go. An empty path is not used.
struct WatchOptions {
  Seconds interval{30};
  /// How long a finding must be gone before it clears.
  Seconds hold{60};
  /// How long a new line of a log counts.
  Seconds log_window{900};
  /// Of rounds; 0 for no end.
  std::int64_t count = 0;
  /// A folder that something else refreshes, to read in place of collecting.
  Path from{};
  AccessOptions access{};
  /// As for MetricsEndpoint.
  std::optional<std::string> listen{};
  Path textfile{};
  bool no_port_metrics = false;
  /// The folder for the snapshots at each new fault, and how many of those to keep.
  Path output{};
  std::size_t keep = 20;
  /// The folder for the log of findings.
  Path history{};
  /// Needed with a plan.
  std::function<DrainsNow()> read_drains{};

  /// Whether a file written here would be read as evidence.
  [[nodiscard]] bool is_in_source(const Path& path) const;
};

/// Which rounds end in an event of their own. Except with `all`, a failure that repeats is told only once.
enum class RoundEvents : std::uint8_t { all, with_news, none };

/// Collects, judges and publishes, round after round.
class Watch {
 public:
  /// `plan` has no drains, may be null, and must outlive it. Throws InputError for options that would fail every round.
  Watch(WatchOptions options, const Plan* plan, RoundEvents round_events);

  /// `tell` gets the events of each round, and `idle` is called often between rounds. Returns true after the last
  /// round, and false if an Interruption came first.
  bool run(const std::function<void(const std::vector<WatchEvent>&)>& tell, const std::function<void()>& idle);
  [[nodiscard]] const WatchState& state() const { return state_; }

 private:
  void follow_drains();
  RoundJudge::Outcome collect_and_judge();
  /// Nothing if it was interrupted.
  std::optional<std::vector<WatchEvent>> round();
  void save(RoundNews& news, std::vector<WatchEvent>& events) const;
  void log(const RoundNews& news, std::vector<WatchEvent>& events);
  void publish();

  WatchOptions options_;
  /// With the drains as they were last read.
  const Plan* plan_;
  std::optional<DrainedPlan> drained_;
  RoundEvents round_events_;
  RoundFolders folders_;
  RoundJudge judge_;
  WatchState state_;
  std::optional<MetricsEndpoint> endpoint_;
  std::optional<HistoryWriter> history_;
  /// The last round could not be logged, and that has been told.
  bool history_failed_ = false;
};

}  // namespace weft
