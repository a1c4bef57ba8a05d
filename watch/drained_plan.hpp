#pragma once

// Drains come and go while a watch runs, and are no faults.

#include "planner/plan.hpp"

namespace weft {

/// The record of drains at one moment.
struct DrainsNow {
  std::vector<Drain> drains;
  /// A drain or an undrain is under way, so the switches may be ahead of the record or behind it.
  bool is_changing = false;
};

/// The plan by which a round is judged. A round's counters go back to the round before, so whatever was drained during
/// either is out of service.
class DrainedPlan {
 public:
  /// `undrained` must outlive it.
  DrainedPlan(const Plan& undrained, std::function<DrainsNow()> read);

  /// Reads the record. Call it before and after collecting. The plan lasts until the next call.
  const Plan& look();
  /// Call it after each round that brought new evidence.
  void advance();
  /// While a drain is half done, its switches differ from their configs, and the fabric's routes are moving. That opens
  /// no finding, and clears none.
  void excuse_transients(std::vector<Finding>& findings) const;

 private:
  /// Of each name that was drained at one of the looks, at how many of those nothing was being changed.
  struct Looks {
    int count = 0;
    std::map<std::string, int> at_rest;
  };

  const Plan& undrained_;
  std::function<DrainsNow()> read_;
  Looks last_round_;
  Looks this_round_;
  /// The names that are drained in `drained_`, which is empty if there are none.
  std::set<std::string> names_;
  std::optional<Plan> drained_;
};

}  // namespace weft
