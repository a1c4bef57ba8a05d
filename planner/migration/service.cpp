#include "planner/migration/service.hpp"

#include <algorithm>

#include "analysis/routes/bgp.hpp"
#include "analysis/routes/proof.hpp"

namespace weft::migration {
namespace {

using routes::Graph;
using routes::Node;

bool delivers(const Graph& graph, routes::Bgp& bgp, Node node) {
  if (bgp.routes()[node].exists()) {
    return true;
  }
  bool some = false;
  bool all = true;
  routes::for_each_arc(bgp.next_hops(node), graph.switches[node].first_arc, [&](routes::ArcId arc) {
    some = true;
    all = all && bgp.routes()[graph.arcs[arc].to].exists();
  });
  return some && all;
}

/// The zone that an address sends in, and those that send to it.
struct Zones {
  Zones(const Graph& graph, EndpointId id)
      : own(graph.zone_of[id]), senders(graph.destinations[graph.destination_of[id]].zones) {}

  /// Whether each address is in the other's reach.
  [[nodiscard]] bool meets(const Zones& other) const {
    return std::ranges::count(senders, other.own) > 0 && std::ranges::count(other.senders, own) > 0;
  }
  bool operator<(const Zones& other) const { return std::tie(own, senders) < std::tie(other.own, other.senders); }

  std::uint32_t own;
  std::vector<std::uint32_t> senders;
};

void mark_lost_routes(const Graph& graph, const Table<DeviceId, std::size_t>& numbers, HostPairs& apart) {
  const Fabric& fabric = graph.fabric;
  const auto host_of = [&](EndpointId id) { return numbers[fabric.nics[fabric.endpoints[id].nic].host]; };
  const routes::Damage damage(graph);
  routes::Bgp bgp(graph, damage);
  // By their address's zones and then by switch, the hosts that the switch does not deliver to.
  std::map<Zones, std::vector<HostPairs::Hosts>> lost;
  for (const routes::Destination& destination : graph.destinations) {
    bgp.converge(destination);
    std::vector<Node> dropping;
    for (Node node = 0; node < graph.switches.size(); ++node) {
      if (!graph.switches[node].host_links.empty() && !delivers(graph, bgp, node)) {
        dropping.push_back(node);
      }
    }
    for (const EndpointId id : destination.endpoints) {
      auto& by_switch = lost.try_emplace({graph, id}, graph.switches.size()).first->second;
      for (const Node node : dropping) {
        HostPairs::insert(by_switch[node], host_of(id));
      }
    }
  }
  for (Node node = 0; node < graph.switches.size(); ++node) {
    for (const LinkId link : graph.switches[node].host_links) {
      const EndpointId source = fabric.links[link].endpoint;
      const Zones own(graph, source);
      for (const auto& [zones, by_switch] : lost) {
        if (own.meets(zones)) {
          apart.add(host_of(source), by_switch[node]);
        }
      }
    }
  }
}

/// Hosts with no addresses in each other's reach. Those whose addresses lie in the same zones are tried once.
void mark_strangers(const Graph& graph, const std::vector<DeviceId>& hosts, const Table<DeviceId, std::size_t>& numbers,
                    HostPairs& apart) {
  const Fabric& fabric = graph.fabric;
  std::vector<std::set<Zones>> kinds_of_hosts;
  std::map<std::set<Zones>, HostPairs::Hosts> members;
  for (const DeviceId host : hosts) {
    std::set<Zones>& kind = kinds_of_hosts.emplace_back();
    for (const PortId port : fabric.devices[host].ports) {
      if (graph.live[fabric.ports[port].link] != 0) {
        kind.emplace(graph, fabric.link_of(port).endpoint);
      }
    }
    HostPairs::insert(members[kind], numbers[host]);
  }
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    for (const auto& [kind, others] : members) {
      if (std::ranges::find_first_of(kinds_of_hosts[i], kind, &Zones::meets) == kinds_of_hosts[i].end()) {
        apart.add(numbers[hosts[i]], others);
      }
    }
  }
}

double thinnest(const Graph& graph) {
  double least = 1;
  for (const routes::Switch& self : graph.switches) {
    std::array<int, 2> gbps{};
    for (const PortId port : graph.fabric.devices[self.device].ports) {
      const Link& link = graph.fabric.link_of(port);
      gbps[link.is_host_link() ? 0 : 1] += link.speed.gbps * graph.live[graph.fabric.ports[port].link];
    }
    least = gbps[0] == 0 ? least : std::min(least, 1.0 * gbps[1] / gbps[0]);
  }
  return least;
}

}  // namespace

Surveyor::Surveyor(const Plan& old_plan, const Plan& new_plan) {
  for (const Plan* plan : {&old_plan, &new_plan}) {
    for (const Device& device : plan->fabric.devices) {
      if (device.is_host()) {
        numbers_.emplace(lower(device.name), numbers_.size());
      }
    }
  }
  excused_ = HostPairs(numbers_.size());
  for (const Plan* plan : {&old_plan, &new_plan}) {
    std::vector<DeviceId> hosts;
    std::ignore = measure(*plan, {}, {}, excused_, hosts);
  }
}

Service Surveyor::measure(const Plan& plan, const std::vector<LinkId>& down, const std::set<DeviceId>& idle,
                          HostPairs& apart, std::vector<DeviceId>& hosts) const {
  const Fabric& fabric = plan.fabric;
  routes::Failures failures{{}, down};
  for (const DeviceId host : idle) {
    for (const PortId port : fabric.devices[host].ports) {
      failures.links.push_back(fabric.ports[port].link);
    }
  }
  const Graph graph(fabric, plan.configs(), failures);
  Service service;
  Table<DeviceId, std::size_t> numbers(fabric.devices.size());
  for (const DeviceId id : fabric.devices.ids()) {
    const Device& device = fabric.devices[id];
    int live = 0;
    for (const PortId port : device.ports) {
      live += graph.live[fabric.ports[port].link];
      service.fabric_links +=
          !device.is_host() && fabric.link_of(port).a == port ? graph.live[fabric.ports[port].link] : 0;
    }
    if (device.is_host() && live > 0) {
      numbers[hosts.emplace_back(id)] = numbers_.at(lower(device.name));
      ++service.hosts;
      service.gpus += fabric.gpus(device);
    }
  }
  service.thinnest = hosts.empty() ? 0 : thinnest(graph);
  const RouteFaults faults = routes::healthy_faults(graph);
  service.holes = faults.unreachable;
  service.buffer_cycle = !faults.cycle.empty();
  if (faults.unreachable > 0 || !faults.islands.empty()) {
    mark_lost_routes(graph, numbers, apart);
  }
  mark_strangers(graph, hosts, numbers, apart);
  return service;
}

Service Surveyor::survey(const Plan& plan, const std::vector<LinkId>& down, const std::set<DeviceId>& idle) const {
  HostPairs apart(numbers_.size());
  std::vector<DeviceId> hosts;
  Service service = measure(plan, down, idle, apart, hosts);
  std::vector<std::vector<std::size_t>> groups;
  for (const DeviceId id : hosts) {
    const std::string& name = plan.fabric.devices[id].name;
    const std::size_t host = numbers_.at(lower(name));
    std::size_t own = groups.size();
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const auto misses = std::count_if(groups[i].begin(), groups[i].end(), [&](std::size_t other) {
        return apart.contains(host, other) && !excused_.contains(host, other);
      });
      service.pairs_apart += 2 * misses;
      own = misses == 0 ? std::min(own, i) : own;
    }
    groups.resize(std::max(groups.size(), own + 1));
    service.groups.resize(groups.size());
    groups[own].push_back(host);
    service.groups[own].push_back(name);
  }
  if (groups.size() == 1) {
    service.groups.clear();
  }
  return service;
}

}  // namespace weft::migration
