#pragma once

// From what each end of a link showed to one finding for each fault.

#include "validator/switches/survey.hpp"

namespace weft {

/// What judging the links leaves for the checks that follow.
struct LinkFaults {
  explicit LinkFaults(const Fabric& fabric) : off(fabric.devices.size()), gaps(fabric.devices.size()) {}

  Outages outages;
  /// Links whose state or session is not known.
  std::set<LinkId> doubtful;
  /// The findings that say that all of a device's links are down.
  DeviceFindings off;
  /// The links of which a device did not show its end.
  Table<DeviceId, std::map<Topic, std::vector<LinkId>>> gaps;
};

/// Judges every link in each topic up to `last`. `drift_of` has the finding of each device that has drifted.
LinkFaults judge_link_faults(const SwitchSurvey& survey, Topic last, const DeviceFindings& drift_of, Verdict& verdict);

}  // namespace weft
