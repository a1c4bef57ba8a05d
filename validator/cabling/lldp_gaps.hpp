#pragma once

// What LLDP could not tell, said once for each device that is to blame.

#include "model/verdict.hpp"
#include "validator/cabling/sightings.hpp"

namespace weft {

/// The links that could not be judged for want of one device's word.
struct Unjudged {
  std::vector<LinkId> unseen;
  /// A neighbour is seen, but its name leaves open whether it is the planned one.
  std::vector<LinkId> unclear;
};
using UnjudgedLinks = std::map<DeviceId, Unjudged>;

/// Also names the folders that match no device, and the `selected` devices whose neighbours' tables stood in for
/// theirs.
std::vector<Finding> lldp_gap_findings(const Fabric& fabric, const Sightings& seen, const std::vector<bool>& selected,
                                       const UnjudgedLinks& unjudged);

}  // namespace weft
