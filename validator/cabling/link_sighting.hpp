#pragma once

#include "validator/cabling/repairs.hpp"

namespace weft {

/// What LLDP shows at the two ports of a planned link.
struct LinkSighting {
  LinkSighting(const Fabric& fabric, const Sightings& seen, const Link& link);

  /// The strays in words: "leaf01 swp1 is cabled to gpu2 rail0p1".
  [[nodiscard]] std::string surprises() const;

  bool confirmed = false;
  /// A neighbour that may be the planned one, but does not say.
  const SeenEnd* unclear = nullptr;
  PortId unclear_at{};
  std::vector<StrayCable> strays;
};

}  // namespace weft
