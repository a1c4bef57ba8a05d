#include "analysis/traffic/network.hpp"

#include <algorithm>
#include <utility>

#include "analysis/routes/twins.hpp"
#include "analysis/traffic/dice.hpp"
#include "base/parallel.hpp"
#include "model/ceiling.hpp"

namespace weft::traffic {

using routes::ArcId;
using routes::kNone;
using routes::Node;

Network::Network(const routes::Graph& routed)
    : graph(routed), fabric(routed.fabric), intact(routed), card_binds_(fabric.nics.size()) {
  for (const Port& port : fabric.ports) {
    capacities.push_back(fabric.links[port.link].speed.gbps);
  }
  rated = capacities;
  std::vector<int> ceilings;
  ceilings.reserve(fabric.groups.size());
  for (const HostGroup& group : fabric.groups) {
    const Ceiling ceiling = nic_ceiling(group);
    ceilings.push_back(ceiling.limit == "ports" ? std::numeric_limits<int>::max() : ceiling.rate.gbps);
  }
  for (const NicId id : fabric.nics.ids()) {
    int all = 0;
    int live = 0;
    for (const EndpointId endpoint : fabric.nics[id].endpoints) {
      for (const LinkId link : fabric.endpoints[endpoint].links()) {
        all += fabric.links[link].speed.gbps;
        live += fabric.links[link].speed.gbps * graph.live[link];
      }
    }
    const int ceiling = ceilings[fabric.devices[fabric.nics[id].host].profile];
    card_binds_[id] = ceiling < live ? 1 : 0;
    capacities.insert(capacities.end(), 2, std::min(live, ceiling));
    rated.insert(rated.end(), 2, std::min(all, ceiling));
  }

  const auto nodes = static_cast<std::uint32_t>(graph.switches.size());
  Partition cabled(nodes);
  for (const Link& link : fabric.links) {
    if (!link.is_host_link()) {
      cabled.join(graph.node_of[fabric.ports[link.a].device], graph.node_of[fabric.ports[link.b].device]);
    }
  }
  for (Node node = 0; node < nodes; ++node) {
    islands_.push_back(cabled.find(node));
    const auto first = graph.arcs.begin() + graph.switches[node].first_arc;
    const auto last = graph.arcs.begin() + graph.switches[node].last_arc;
    const auto is_like_first = [&](const routes::Arc& arc) { return arc.links.size() == first->links.size(); };
    links_per_arc.push_back(first != last && std::all_of(first, last, is_like_first) ? first->links.size() : 0);
  }

  const std::vector<std::vector<routes::Stop>> runs = routes::destination_runs(graph, routes::TwinUse::together);
  routes_.resize(graph.destinations.size() * nodes);
  in_parallel({"Computing routes", runs.size()}, [&](std::size_t run, std::size_t /*worker*/) {
    routes::Bgp bgp(graph, intact);
    for (const routes::Stop& stop : runs[run]) {
      if (stop.follows_twin) {
        bgp.follow_twin(graph.destinations[stop.destination]);
      } else {
        bgp.converge(graph.destinations[stop.destination]);
      }
      std::copy(bgp.routes().begin(), bgp.routes().end(), routes_.data() + std::size_t{stop.destination} * nodes);
    }
  });
}

std::span<const routes::Best> Network::routes_to(std::uint32_t destination) const {
  return std::span(routes_).subspan(destination * graph.switches.size(), graph.switches.size());
}

PortId Network::port_of(const routes::Arc& arc, LinkId link) const {
  const Link& ends = fabric.links[link];
  return fabric.ports[ends.a].device == graph.switches[arc.from].device ? ends.a : ends.b;
}

bool Network::joins(const Endpoint& source, const Endpoint& target) const {
  if (!source.reach.contains(target.address.address)) {
    return false;
  }
  for (const LinkId from : source.links()) {
    for (const LinkId to : target.links()) {
      if (islands_[graph.switch_of(from)] == islands_[graph.switch_of(to)]) {
        return true;
      }
    }
  }
  return false;
}

EndpointId Network::partner(EndpointId source, NicId target) const {
  const Endpoint& from = fabric.endpoints[source];
  const IdRange<EndpointId> choices = fabric.nics[target].endpoints;
  // Collective libraries pair port i with port i where they can.
  const std::uint32_t position = index_of(source) - fabric.nics[from.nic].endpoints.first;
  for (std::uint32_t i = 0; i < choices.size(); ++i) {
    if (const EndpointId choice = choices[(position + i) % choices.size()]; joins(from, fabric.endpoints[choice])) {
      return choice;
    }
  }
  return kNo<EndpointId>;
}

NicId Network::exit_for(const Transfer& transfer, bool relay) const {
  const IdRange<NicId> nics = fabric.devices[fabric.nics[transfer.source].host].nics;
  for (std::uint32_t i = 0; relay && i < nics.size(); ++i) {
    const NicId nic = nics[(index_of(transfer.source) - nics.first + i) % nics.size()];
    for (const EndpointId endpoint : fabric.nics[nic].endpoints) {
      if (partner(endpoint, transfer.target) != kNo<EndpointId>) {
        return nic;
      }
    }
  }
  return transfer.source;
}

void Network::find_lanes(NicId source, NicId target, std::vector<Lane>& lanes) const {
  lanes.clear();
  for (const EndpointId from : fabric.nics[source].endpoints) {
    const EndpointId to = partner(from, target);
    if (to == kNo<EndpointId> || graph.destination_of[to] == kNone) {
      continue;
    }
    for (const LinkId link : fabric.endpoints[from].links()) {
      if (graph.live[link] != 0) {
        lanes.push_back({link, to});
      }
    }
  }
}

void Network::add_cards(NicId source, NicId target, std::vector<Use>& uses) const {
  if (card_binds_[source] != 0) {
    uses.push_back({sending(source), 1});
  }
  if (card_binds_[target] != 0) {
    uses.push_back({receiving(target), 1});
  }
}

std::pair<std::array<LinkId, 2>, std::size_t> Network::last_links(Node node, EndpointId target) const {
  std::array<LinkId, 2> links{};
  std::size_t count = 0;
  for (const LinkId link : fabric.endpoints[target].links()) {
    if (graph.live[link] != 0 && graph.switch_of(link) == node) {
      links[count++] = link;
    }
  }
  return {links, count};
}

Balance balance_in(const Fabric& fabric, const Settings& settings) {
  if (settings.balance == Balance::pinned && fabric.balance != weft::Balance::pinned) {
    return Balance::ecmp;
  }
  if (settings.balance) {
    return *settings.balance;
  }
  switch (fabric.balance) {
    case weft::Balance::pinned:
      return Balance::pinned;
    case weft::Balance::flowlet:
      return Balance::flowlet;
    case weft::Balance::packet:
      return Balance::spray;
    case weft::Balance::hash:
      break;
  }
  return Balance::ecmp;
}

std::size_t lane_of(const Settings& settings, std::uint64_t key, std::size_t turn, int pair, std::size_t lanes) {
  return (settings.ports == PortChoice::hash ? mix(~key, pair) : turn + pair) % lanes;
}

routes::Bgp& Walker::towards(std::uint32_t destination, std::size_t slot) {
  while (views_.size() <= slot) {
    views_.emplace_back(network_.graph, network_.intact);
    shown_.push_back(kNone);
  }
  routes::Bgp& bgp = views_[slot];
  const routes::Destination& wanted = network_.graph.destinations[destination];
  // With nothing shaken, a repair only takes up the stored routes.
  if (std::exchange(shown_[slot], destination) != destination &&
      !bgp.repair(wanted, network_.routes_to(destination), {})) {
    bgp.converge(wanted);
  }
  return bgp;
}

bool Walker::hash(NicId source, NicId target, const Settings& settings, std::uint64_t key, std::size_t turn,
                  std::vector<Use>& uses) {
  const Balance balance = balance_in(network_.fabric, settings);
  network_.find_lanes(source, target, lanes_);
  for (int pair = 0; pair < settings.queue_pairs; ++pair) {
    if (lanes_.empty() || !follow(lanes_[lane_of(settings, key, turn, pair, lanes_.size())], balance, mix(key, pair),
                                  1.0 / settings.queue_pairs, uses)) {
      return false;
    }
  }
  network_.add_cards(source, target, uses);
  return true;
}

std::uint64_t Walker::take_least_loaded(const routes::ArcSet& hops, Node node, std::uint64_t key) {
  const routes::Graph& graph = network_.graph;
  placed_.resize(network_.fabric.ports.size());
  std::vector<Resource> ports;
  routes::for_each_arc(hops, graph.switches[node].first_arc, [&](ArcId id) {
    for (const LinkId link : graph.arcs[id].links) {
      ports.push_back(Network::sending(network_.port_of(graph.arcs[id], link)));
    }
  });
  const auto least = std::min_element(ports.begin(), ports.end(), [&](Resource a, Resource b) {
    return placed_[a] != placed_[b] ? placed_[a] < placed_[b] : mix(key, a) < mix(key, b);
  });
  ++placed_[*least];
  return static_cast<std::uint64_t>(least - ports.begin());
}

bool Walker::follow(const Lane& lane, Balance balance, std::uint64_t key, double share, std::vector<Use>& uses) {
  const routes::Graph& graph = network_.graph;
  const Fabric& fabric = network_.fabric;
  routes::Bgp& bgp = towards(graph.destination_of[lane.target],
                             index_of(lane.target) - fabric.nics[fabric.endpoints[lane.target].nic].endpoints.first);
  uses.push_back({Network::sending(fabric.links[lane.link].a), share});
  const auto links_of = [&](ArcId id) {
    return balance == Balance::pinned ? graph.links_to(id, lane.target) : std::span<const LinkId>(graph.arcs[id].links);
  };
  // Each hop has a shorter route than the one before, and a last resort is taken at most once.
  for (Node node = graph.switch_of(lane.link);;) {
    const routes::ArcSet hops = bgp.next_hops(node);
    const ArcId first = graph.switches[node].first_arc;
    // Where all arcs are alike, the choice needs no look at any but the one chosen.
    const std::size_t each = balance == Balance::pinned ? 0 : network_.links_per_arc[node];
    std::size_t width = each * routes::size_of(hops);
    if (each == 0) {
      routes::for_each_arc(hops, first, [&](ArcId id) { width += links_of(id).size(); });
    }
    if (width == 0) {
      const auto [links, count] = network_.last_links(node, lane.target);
      if (count > 0) {
        uses.push_back({Network::sending(fabric.links[links[mix(key, node) % count]].b), share});
      }
      return count > 0;
    }
    auto choice = static_cast<std::int64_t>(balance == Balance::flowlet ? take_least_loaded(hops, node, key)
                                                                        : mix(key, node) % width);
    const auto take = [&](ArcId id, LinkId link) {
      uses.push_back({Network::sending(network_.port_of(graph.arcs[id], link)), share});
      node = graph.arcs[id].to;
    };
    if (each > 0) {
      const ArcId id = first + routes::nth_arc(hops, choice / each);
      take(id, graph.arcs[id].links[choice % each]);
      continue;
    }
    routes::for_each_arc(hops, first, [&](ArcId id) {
      const std::span<const LinkId> links = links_of(id);
      if (choice >= 0 && choice < std::ssize(links)) {
        take(id, links[choice]);
      }
      choice -= std::ssize(links);
    });
  }
}

}  // namespace weft::traffic
