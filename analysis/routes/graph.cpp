#include "analysis/routes/graph.hpp"

#include <algorithm>
#include <set>

namespace weft::routes {
namespace {

template <typename T, typename Same>
std::uint32_t find_or_add(std::vector<T>& list, T value, Same same) {
  const auto index = static_cast<std::uint32_t>(
      std::find_if(list.begin(), list.end(), [&](const T& known) { return same(known, value); }) - list.begin());
  if (index == list.size()) {
    list.push_back(std::move(value));
  }
  return index;
}

}  // namespace

Graph::Graph(const Fabric& whole, const ConfigSource& configs, const Failures& failed, const forwarding::Tables* tables)
    : fabric(whole),
      collected(tables),
      node_of(whole.devices.size(), kNone),
      live(whole.links.size(), 1),
      arc_of(whole.links.size(), kNone),
      pin_of(whole.ports.size(), 0),
      zone_of(whole.endpoints.size(), kNone),
      destination_of(whole.endpoints.size(), kNone) {
  add_switches(failed);
  add_arcs(collected == nullptr ? read_sessions(configs) : read_cables());
  link_arcs();
  add_zones(configs);
  add_destinations();
}

ArcId Graph::arc_between(Node from, Node to) const {
  const auto first = arcs.begin() + switches[from].first_arc;
  const auto last = arcs.begin() + switches[from].last_arc;
  if (first == last || to < first->to || to > last[-1].to) {
    return kNone;
  }
  // Neighbours often have consecutive numbers, which spares the search.
  if (const Node offset = to - first->to; offset < last - first && first[offset].to == to) {
    return switches[from].first_arc + offset;
  }
  const auto found = std::partition_point(first, last, [&](const Arc& arc) { return arc.to < to; });
  return found->to == to ? static_cast<ArcId>(found - arcs.begin()) : kNone;
}

std::span<const LinkId> Graph::links_to(ArcId id, EndpointId target) const {
  const Arc& arc = arcs[id];
  for (const LinkId last : fabric.endpoints[target].links()) {
    const PortId gateway = fabric.links[last].b;
    // A MED reaches only the neighbours of the switch that sets it, and that sets it only on its own routes.
    if (pin_of[gateway] == 0 || live[last] == 0 || switch_of(last) != arc.to) {
      continue;
    }
    for (const LinkId& link : arc.links) {
      const Link& ends = fabric.links[link];
      const PortId arrival = fabric.ports[ends.a].device == switches[arc.to].device ? ends.a : ends.b;
      if (pin_of[arrival] == pin_of[gateway]) {
        return {&link, 1};
      }
    }
  }
  return arc.links;
}

std::vector<LinkId> Graph::live_links(EndpointId endpoint, Node node) const {
  std::vector<LinkId> links;
  for (const LinkId link : fabric.endpoints[endpoint].links()) {
    if (live[link] != 0 && (node == kNone || switch_of(link) == node)) {
      links.push_back(link);
    }
  }
  return links;
}

void Graph::add_switches(const Failures& failed) {
  for (const LinkId link : failed.links) {
    live[link] = 0;
  }
  for (const DeviceId id : failed.switches) {
    for (const PortId port : fabric.devices[id].ports) {
      live[fabric.ports[port].link] = 0;
    }
  }
  for (const DeviceId id : fabric.devices.ids()) {
    if (!fabric.devices[id].is_host()) {
      switches.emplace_back().device = id;
    }
  }
  std::sort(switches.begin(), switches.end(), [&](const Switch& a, const Switch& b) {
    return fabric.devices[a.device].loopback < fabric.devices[b.device].loopback;
  });
  for (Node node = 0; node < switches.size(); ++node) {
    node_of[switches[node].device] = node;
  }
}

Graph::ArcsFrom Graph::read_sessions(const ConfigSource& configs) {
  std::set<std::uint32_t> asns;
  ArcsFrom arcs_from(switches.size());
  for (Node node = 0; node < switches.size(); ++node) {
    Switch& self = switches[node];
    const auto config = std::get<SwitchConfig>(configs(self.device));
    self.bgp = config.bgp;
    shares_asns = (self.bgp.asn != 0 && !asns.insert(self.bgp.asn).second) || shares_asns;
    std::map<Node, Arc>& own = arcs_from[node];
    for (const PortConfig& port : config.ports) {
      const LinkId link = fabric.ports[port.id].link;
      // An eBGP session does not form between switches of one ASN. An observed switch's may not be known.
      const bool peers = port.session && (self.bgp.asn == 0 || port.session->peer_asn != self.bgp.asn);
      const bool works = port.enabled && (port.gateway || peers);
      live[link] = live[link] != 0 && works ? 1 : 0;
      if (live[link] != 0 && port.gateway) {
        self.host_links.push_back(link);
        pin_of[port.id] = port.gateway->pin;
      } else if (live[link] != 0) {
        // `relay` is this switch's own for now; `link_arcs` hands it to the other end.
        const PeerGroup& group = self.bgp.groups[port.session->group];
        pin_of[port.id] = group.pin;
        const Node peer = node_of[port.session->peer];
        own.try_emplace(peer, Arc{node, peer, 0, group.relay, group.marks, {}}).first->second.links.push_back(link);
      }
    }
  }
  return arcs_from;
}

Graph::ArcsFrom Graph::read_cables() {
  ArcsFrom arcs_from(switches.size());
  for (Node node = 0; node < switches.size(); ++node) {
    for (const PortId port : fabric.devices[switches[node].device].ports) {
      const LinkId id = fabric.ports[port].link;
      const Link& link = fabric.links[id];
      const Node peer = node_of[fabric.peer(port)];
      const bool has_far_end = peer == kNone ? link.endpoint != kNo<EndpointId> : peer != node;
      if (live[id] == 0 || !fabric.in_service(link) || !has_far_end) {
        live[id] = 0;
      } else if (peer == kNone) {
        switches[node].host_links.push_back(id);
      } else {
        arcs_from[node].try_emplace(peer, Arc{node, peer, 0, Relay::none, false, {}}).first->second.links.push_back(id);
      }
    }
  }
  return arcs_from;
}

void Graph::add_arcs(ArcsFrom arcs_from) {
  // Only now are both ends of each link known: a drain may shut just one.
  for (Node node = 0; node < switches.size(); ++node) {
    Switch& self = switches[node];
    self.first_arc = static_cast<ArcId>(arcs.size());
    for (auto& [peer, arc] : arcs_from[node]) {
      std::erase_if(arc.links, [&](LinkId link) { return live[link] == 0; });
      if (!arc.links.empty()) {
        arcs.push_back(std::move(arc));
      }
    }
    self.last_arc = static_cast<ArcId>(arcs.size());
    words = std::max<std::size_t>(words, (self.last_arc - self.first_arc + 63) / 64);
  }
}

void Graph::link_arcs() {
  for (ArcId id = 0; id < arcs.size(); ++id) {
    Arc& arc = arcs[id];
    arc.reverse = arc_between(arc.to, arc.from);
    if (id < arc.reverse) {
      std::swap(arc.relay, arcs.at(arc.reverse).relay);
    }
    for (const LinkId link : arc.links) {
      arc_of[link] = id;
    }
    if (arc.relay != Relay::none) {
      switches[arc.from].relayers.push_back(id);
      switches[arc.to].listeners.push_back(id);
    }
    if (arc.relay == Relay::all) {
      switches[arc.to].listeners_to_all.push_back(id);
    }
    if (switches[arc.to].bgp.last_resort) {
      switches[arc.from].resorts.push_back(id);
    }
  }
  for (Switch& self : switches) {
    const auto prepend = [&](ArcId id) { return switches[arcs[id].to].bgp.last_resort->prepend; };
    std::stable_sort(self.resorts.begin(), self.resorts.end(),
                     [&](ArcId a, ArcId b) { return prepend(a) < prepend(b); });
  }
}

void Graph::add_zones(const ConfigSource& configs) {
  for (const DeviceId id : fabric.devices.ids()) {
    if (!fabric.devices[id].is_host()) {
      continue;
    }
    const auto config = std::get<HostConfig>(configs(id));
    for (const HostInterface& interface : config.interfaces) {
      const std::uint32_t lane = find_or_add(lanes, interface.traffic.priority, std::equal_to());
      zone_of[interface.id] = find_or_add(zones, Zone{interface.reach, lane, {}}, [](const Zone& a, const Zone& b) {
        return a.reach == b.reach && a.lane == b.lane;
      });
      Zone& zone = zones[zone_of[interface.id]];
      zone.links.resize(switches.size());
      for (const LinkId link : fabric.endpoints[interface.id].links()) {
        zone.links[switch_of(link)] += live[link];
      }
    }
  }
}

void Graph::add_destinations() {
  std::map<std::vector<std::uint32_t>, std::uint32_t> known;
  for (const EndpointId id : fabric.endpoints.ids()) {
    const Endpoint& endpoint = fabric.endpoints[id];
    Destination destination{{endpoint.address.address, 32}, false, {}, {}, {}};
    for (const LinkId link : endpoint.links()) {
      if (live[link] != 0 && (destination.origins.empty() || destination.origins.front() != switch_of(link))) {
        destination.origins.push_back(switch_of(link));
      }
    }
    if (destination.origins.empty()) {
      continue;
    }
    if (const auto& subnet = switches[destination.origins.front()].bgp.subnet) {
      destination.prefix = *subnet;
      destination.summarised = true;
    }
    for (std::uint32_t zone = 0; zone < zones.size(); ++zone) {
      if (zones[zone].reach.contains(endpoint.address.address)) {
        destination.zones.push_back(zone);
      }
    }
    // The ranges that switches relay are made of whole zones, so equal zones mean equal treatment.
    std::vector<std::uint32_t> key = destination.origins;
    key.push_back(kNone);
    key.insert(key.end(), destination.zones.begin(), destination.zones.end());
    if (collected != nullptr) {  // A real table may treat any address apart.
      key.push_back(static_cast<std::uint32_t>(id));
    }
    const auto [entry, fresh] = known.try_emplace(std::move(key), static_cast<std::uint32_t>(destinations.size()));
    if (fresh) {
      destinations.push_back(std::move(destination));
    }
    destinations[entry->second].endpoints.push_back(id);
    destination_of[id] = entry->second;
  }
}

}  // namespace weft::routes
