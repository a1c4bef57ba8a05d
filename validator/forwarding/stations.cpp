#include "validator/forwarding/stations.hpp"

#include <algorithm>

#include "analysis/forwarding/joined.hpp"

namespace weft {
namespace {

using forwarding::SegmentId;

/// Gathers the stations of a fabric, link by link.
class StationFinder {
 public:
  StationFinder(const Intent& intent, const forwarding::Tables& tables, const Table<LinkId, HostLinkFacts>& hosts)
      : intent_(intent), fabric_(*intent.fabric), joined_(tables.joined()), hosts_(hosts) {}

  Stations find(bool has_one_class) && {
    for (const DeviceId id : fabric_.devices.ids()) {
      if (fabric_.devices[id].is_host()) {
        add_host(id);
      }
    }
    assign_lanes(has_one_class);
    return std::move(found_);
  }

 private:
  void add_host(DeviceId host) {
    std::map<EndpointId, int> planned;
    if (!fabric_.devices[host].observed) {
      const DeviceConfig config = intent_.configs(host);
      for (const HostInterface& interface : std::get<HostConfig>(config).interfaces) {
        planned[interface.id] = interface.traffic.priority;
      }
    }
    // The links of a bond have one address.
    std::map<Ipv4, std::size_t> known;
    for (const PortId port : fabric_.devices[host].ports) {
      const LinkId id = fabric_.ports[port].link;
      const Link& link = fabric_.links[id];
      const std::optional<Prefix> address = usable_address(id);
      if (!address) {
        continue;
      }
      const auto [entry, is_new] = known.try_emplace(address->address, found_.list.size());
      if (is_new) {
        found_.list.push_back(station_at(id, *address));
        priorities_.push_back(planned.contains(link.endpoint) ? planned.at(link.endpoint) : hosts_[id].priority);
      }
      found_.list[entry->second].links.push_back(id);
    }
  }

  std::optional<Prefix> usable_address(LinkId id) {
    const Link& link = fabric_.links[id];
    if (!link.is_host_link() || !fabric_.in_service(link) || joined_.cables[id] != forwarding::Cable::working) {
      return std::nullopt;
    }
    const DeviceId device = fabric_.ports[link.b].device;
    std::optional<Prefix> address = hosts_[id].address;
    if (link.endpoint != kNo<EndpointId>) {
      address = fabric_.endpoints[link.endpoint].address;
    }
    if (is_out_of_sight(id, address)) {
      found_.out_of_sight[device].push_back(id);
      return std::nullopt;
    }
    if (!address) {
      address = address_by_switch(joined_.segment_of(id));
    }
    if (!address && joined_.table(device) != nullptr) {
      found_.without_address[device].push_back(id);
    }
    return address;
  }

  [[nodiscard]] bool is_out_of_sight(LinkId link, const std::optional<Prefix>& address) const {
    const SegmentId id = joined_.segment_of(link);
    if (id == kNo<SegmentId>) {
      return true;  // Its traffic is tagged, and so of one tenant among several.
    }
    const forwarding::Segment& segment = (*joined_.segments)[id];
    const RouteFacts& facts = joined_.states[segment.device].facts;
    if (segment.in_vrf || (segment.switched && facts.overlay)) {
      return true;
    }
    // Where nothing shows the port's VRF, the default one must be seen to have the NIC.
    if (!segment.assumed || (facts.vrfs.empty() && !facts.overlay)) {
      return false;
    }
    return address && joined_.choose(segment.device, address->address, {&link, 1}).fate != forwarding::Fate::delivered;
  }

  [[nodiscard]] forwarding::Station station_at(LinkId id, Prefix address) const {
    const Link& link = fabric_.links[id];
    forwarding::Station station{.address = address};
    if (link.endpoint != kNo<EndpointId>) {
      const Prefix reach = fabric_.endpoints[link.endpoint].reach;
      station.must_reach = !fabric_.device_of(link.a).observed && !fabric_.device_of(link.b).observed;
      if (station.must_reach || (reach.length < address.length && reach.contains(address.address))) {
        station.reach = reach;
      }
    }
    if (station.must_reach) {
      return station;
    }
    for (const Prefix& route : hosts_[id].routes) {
      const bool is_wider = route.length < (station.must_reach ? station.reach.length : address.length);
      if (is_wider && route.contains(address.address)) {
        station.reach = route;
        station.must_reach = true;
      }
    }
    return station;
  }

  /// The routes of a switch that deliver on each of its segments, the longest of each.
  const TableRoute* attached_route(SegmentId id) {
    const forwarding::Segment& segment = (*joined_.segments)[id];
    const ForwardingTable* table = joined_.table(segment.device);
    if (table != nullptr && scanned_.insert(segment.device).second) {
      for (const TableRoute& route : table->routes) {
        for (const SegmentId on : joined_.exits[segment.device][route.hops].attached) {
          // Of a host route on a VLAN, nothing tells whose it is.
          const bool tells = route.origin == RouteOrigin::connected || !(*joined_.segments)[on].switched;
          const TableRoute*& best = attached_[on];
          if (tells && (best == nullptr || route.prefix.length > best->prefix.length)) {
            best = &route;
          }
        }
      }
    }
    return attached_[id];
  }

  [[nodiscard]] bool has_host_routes_in(Prefix subnet) {
    const auto [entry, is_new] = has_host_routes_.try_emplace(subnet, false);
    if (!is_new) {
      return entry->second;
    }
    for (const forwarding::SwitchState& state : joined_.states) {
      if (!state.facts.table) {
        continue;
      }
      const std::vector<TableRoute>& routes = state.facts.table->routes;
      auto route = std::ranges::upper_bound(routes, subnet, {}, &TableRoute::prefix);
      for (; route != routes.end() && subnet.contains(route->prefix.address); ++route) {
        entry->second = entry->second || route->action == RouteAction::forward;
      }
    }
    return entry->second;
  }

  /// The far end of a point-to-point network. On a larger one, any free address stands for the NIC, unless the
  /// switches route its addresses one by one.
  std::optional<Prefix> address_by_switch(SegmentId id) {
    constexpr int kShortestLinkPrefix = 30;
    const TableRoute* route = attached_route(id);
    if (route == nullptr) {
      return std::nullopt;
    }
    const forwarding::Segment& segment = (*joined_.segments)[id];
    const Prefix subnet = route->prefix;
    const bool is_shared = subnet.length < kShortestLinkPrefix;
    if (is_shared && has_host_routes_in(subnet)) {
      return std::nullopt;
    }
    // From the top, and without the network's and the broadcast address.
    const std::uint64_t edge = subnet.length <= kShortestLinkPrefix ? 1 : 0;
    std::uint64_t own_count = 0;
    std::uint64_t& taken = is_shared ? taken_[subnet] : own_count;
    while (taken + 2 * edge < subnet.size()) {
      const Ipv4 address = subnet.address + static_cast<std::uint32_t>(subnet.size() - edge - ++taken);
      if (std::ranges::count(segment.addresses, address, &Prefix::address) == 0 &&
          (is_shared ? joined_.match(segment.device, address) == route
                     : joined_.match(segment.device, address)->action != RouteAction::local)) {
        found_.stand_ins += is_shared ? 1 : 0;
        return Prefix{address, subnet.length};
      }
    }
    return std::nullopt;
  }

  /// By priority. Where that is not known, NICs that have routes to different ranges may be in different classes.
  void assign_lanes(bool has_one_class) {
    constexpr std::size_t kMostLanes = 8;
    std::set<std::optional<int>> priorities(priorities_.begin(), priorities_.end());
    const bool are_all_known = priorities.erase(std::nullopt) == 0;
    std::set<Prefix> reaches;
    for (const forwarding::Station& station : found_.list) {
      reaches.insert(station.reach);
    }
    const bool goes_by_reach = !are_all_known && priorities.size() != 1 && !has_one_class &&
                               reaches.size() <= kMostLanes && !reaches.contains(Prefix{{}, 0});
    if (are_all_known || priorities.size() == 1) {
      found_.priorities.assign(priorities.begin(), priorities.end());
    } else {
      found_.priorities.resize(goes_by_reach ? reaches.size() : 1);
    }
    for (std::size_t i = 0; i < found_.list.size(); ++i) {
      forwarding::Station& station = found_.list[i];
      if (are_all_known) {
        station.lane = static_cast<std::uint32_t>(std::distance(priorities.begin(), priorities.find(priorities_[i])));
      } else if (goes_by_reach) {
        station.lane = static_cast<std::uint32_t>(std::distance(reaches.begin(), reaches.find(station.reach)));
      }
    }
  }

  const Intent& intent_;
  const Fabric& fabric_;
  const forwarding::Tables::Joined& joined_;
  const Table<LinkId, HostLinkFacts>& hosts_;
  Stations found_;
  /// For each station.
  std::vector<std::optional<int>> priorities_;
  std::set<DeviceId> scanned_;
  std::map<SegmentId, const TableRoute*> attached_;
  std::map<Prefix, bool> has_host_routes_;
  /// How many addresses of each shared subnet have been tried.
  std::map<Prefix, std::uint64_t> taken_;
};

}  // namespace

HostLinkFacts host_link_facts(const DeviceFacts& facts, const std::string& port) {
  const HostFacts& host = facts.host;
  const Netdev* own = lookup(host.netdevs, port);
  const std::string& name = own != nullptr && !own->master.empty() ? own->master : port;
  HostLinkFacts link;
  if (const Netdev* netdev = lookup(host.netdevs, name);
      netdev != nullptr && netdev->addresses && !netdev->addresses->value.empty()) {
    link.address = netdev->addresses->value.front();
  }
  if (host.routes) {
    for (const HostRoute& route : host.routes->value) {
      if (route.to.length > 0 && (route.netdev == name || route.netdev.empty())) {
        link.routes.push_back(route.to);
      }
    }
  }
  for (const auto& [device, rdma] : host.rdma) {
    const Fact<int>& tos = rdma.forced_tos && rdma.forced_tos->value > 0 ? rdma.forced_tos : rdma.cm_tos;
    if ((rdma.netdev != name && rdma.netdev != port) || !tos || tos->value <= 0) {
      continue;
    }
    const int dscp = tos->value / 4;
    const PortFacts* settings = lookup(facts.ports, port);
    const bool has_map = settings != nullptr && settings->dscp_priorities;
    link.priority = (has_map ? priority_in(settings->dscp_priorities->value, dscp) : std::nullopt).value_or(dscp / 8);
  }
  return link;
}

Stations find_stations(const Intent& intent, const forwarding::Tables& tables,
                       const Table<LinkId, HostLinkFacts>& hosts, bool has_one_class) {
  return StationFinder(intent, tables, hosts).find(has_one_class);
}

}  // namespace weft
