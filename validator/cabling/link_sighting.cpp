#include "validator/cabling/link_sighting.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "validator/cabling/cabling.hpp"

namespace weft {

LinkSighting::LinkSighting(const Fabric& fabric, const Sightings& seen, const Link& link) {
  for (const PortId port : {link.a, link.b}) {
    const std::vector<const SeenEnd*> ends = seen.far_ends(port);
    const bool as_planned =
        std::ranges::any_of(ends, [&](const SeenEnd* end) { return end->port == fabric.far_end(port); });
    confirmed = confirmed || as_planned;
    for (const SeenEnd* end : ends) {
      // Beside the planned neighbour, a NIC's firmware may speak LLDP under a name of its own.
      if (end->port == fabric.far_end(port) || (as_planned && end->port == kNo<PortId>)) {
        continue;
      }
      if (end->vague && (end->device == kNo<DeviceId> || end->device == fabric.peer(port))) {
        unclear = end;
        unclear_at = port;
      } else {
        strays.push_back({SeenEnd{name_in(fabric, port), fabric.ports[port].device, port}, *end});
      }
    }
  }
}

std::string LinkSighting::surprises() const {
  Strings cables;
  for (const StrayCable& cable : strays) {
    cables.push_back(fmt::format("{} is cabled to {}", cable[0].name.text(), cable[1].name.text()));
  }
  return join(cables, " and ");
}

std::map<LinkId, std::string> sight_links(const Fabric& fabric, const Facts& facts) {
  const Sightings seen(fabric, facts);
  std::map<LinkId, std::string> links;
  for (const LinkId id : fabric.links.ids()) {
    if (const LinkSighting heard(fabric, seen, fabric.links[id]); heard.confirmed == heard.strays.empty()) {
      links[id] = heard.surprises();
    }
  }
  return links;
}

}  // namespace weft
