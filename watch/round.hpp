#pragma once

#include "operations/discover.hpp"
#include "validator/judge.hpp"
#include "watch/folders.hpp"
#include "watch/log_memory.hpp"
#include "watch/state.hpp"

namespace weft {

/// Triage, round after round.
class RoundJudge {
 public:
  /// What one round showed.
  struct Outcome {
    std::vector<Finding> findings;
    /// The folders of the devices that answered.
    std::set<std::string> answered;
  };

  /// `plan` may be null, and `selected` is as in `Intent`.
  RoundJudge(const Plan* plan, std::vector<bool> selected, double log_window);

  /// Judges by the same spec's plan with other drains from now on.
  void follow(const Plan& plan);
  /// Marks every device silent, and adds those that the spec expects.
  void forget(WatchState& state) const;
  /// Also brings the state's devices and links up to date.
  Outcome judge(const RoundFolders& folders, double now, WatchState& state);
  /// The spec's, or the one that was found; null if there is neither.
  [[nodiscard]] const Fabric* fabric() const { return intent_.fabric; }

 private:
  /// Without a spec, the fabric is that of the first round that shows one with no port dead.
  void discover(const RoundFolders& folders, WatchState& state);

  const Plan* plan_;
  Discovered discovered_;
  Intent intent_;
  double log_window_;
  std::map<std::string, LogMemory> logs_;
  /// By folder, the `baseline_part` of each device, so that the round before need not be read again.
  std::map<std::string, DeviceFacts> baselines_;
};

}  // namespace weft
