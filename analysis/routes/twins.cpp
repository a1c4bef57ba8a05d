#include "analysis/routes/twins.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/routes/bgp.hpp"

namespace weft::routes {
namespace {

/// Long enough that two threads seldom write to one cache line.
constexpr std::size_t kStopsInRun = 64;

using TwinKey = std::vector<std::uint32_t>;

/// What the policy and the senders make of a destination's address.
void add_treatment(const Destination& destination, const std::vector<Prefix>& ranges, TwinKey& key) {
  for (const Prefix& range : ranges) {
    key.push_back(range.contains(destination.prefix.address) ? 1 : 0);
    key.push_back(is_relayed(destination.prefix, range) ? 1 : 0);
  }
  key.insert(key.end(), destination.zones.begin(), destination.zones.end());
  key.push_back(kNone);
}

void add_neighbours(const Graph& graph, Node node, TwinKey& key) {
  for (ArcId id = graph.switches[node].first_arc; id < graph.switches[node].last_arc; ++id) {
    for (const ArcId way : {id, graph.arcs[id].reverse}) {
      key.insert(key.end(), {static_cast<std::uint32_t>(graph.arcs[way].relay), graph.arcs[way].marks ? 1U : 0U});
    }
    key.push_back(graph.arcs[id].to);
  }
  key.push_back(kNone);
}

/// All that the routes and the traffic to a destination depend on, but for which of some twins is its origin.
TwinKey twin_key(const Graph& graph, const Destination& destination, const std::vector<Prefix>& ranges) {
  const Node origin = destination.origins.front();
  TwinKey key;
  add_treatment(destination, ranges, key);
  for (const std::uint32_t zone : destination.zones) {
    key.push_back(graph.zones[zone].links[origin] > 0 ? 1 : 0);
  }
  add_neighbours(graph, origin, key);
  return key;
}

/// All that a verdict takes from a switch. Nothing if it is a last resort or serves a bond, which ties it to others.
std::optional<TwinKey> switch_key(const Graph& graph, Node node, const std::vector<Prefix>& ranges) {
  const Switch& self = graph.switches[node];
  if (self.bgp.last_resort) {
    return std::nullopt;
  }
  std::map<TwinKey, std::uint32_t> addresses;
  for (const LinkId link : self.host_links) {
    const EndpointId id = graph.fabric.links[link].endpoint;
    if (graph.fabric.endpoints[id].is_bond()) {
      return std::nullopt;
    }
    TwinKey address{graph.zone_of[id]};
    add_treatment(graph.destinations[graph.destination_of[id]], ranges, address);
    ++addresses[address];
  }
  TwinKey key{static_cast<std::uint32_t>(std::ranges::find(ranges, self.bgp.relayed) - ranges.begin())};
  add_neighbours(graph, node, key);
  for (ArcId id = self.first_arc; id < self.last_arc; ++id) {
    key.push_back(static_cast<std::uint32_t>(graph.arcs[id].links.size()));
  }
  for (const auto& [address, count] : addresses) {
    key.insert(key.end(), address.begin(), address.end());
    key.push_back(count);
  }
  return key;
}

/// Gives each destination the number of the first one that is like it.
void number_twins(const Graph& graph, std::vector<std::uint32_t>& first_alike) {
  const std::vector<Prefix> ranges = policy_ranges(graph);
  std::map<TwinKey, std::uint32_t> known;
  for (std::uint32_t index = 0; index < graph.destinations.size(); ++index) {
    const Destination& destination = graph.destinations[index];
    // Traffic reaches a last resort without a route, so no other switch can take its place.
    if (destination.origins.size() == 1 && !graph.switches[destination.origins.front()].bgp.last_resort) {
      first_alike[index] = known.try_emplace(twin_key(graph, destination, ranges), index).first->second;
    }
  }
}

}  // namespace

std::vector<Prefix> policy_ranges(const Graph& graph) {
  std::vector<Prefix> ranges;
  const auto add = [&](const Prefix& range) {
    if (std::find(ranges.begin(), ranges.end(), range) == ranges.end()) {
      ranges.push_back(range);
    }
  };
  for (const Switch& self : graph.switches) {
    add(self.bgp.relayed);
    if (self.bgp.last_resort) {
      add(self.bgp.last_resort->range);
    }
  }
  return ranges;
}

std::vector<Node> first_twins(const Graph& graph) {
  const std::vector<Prefix> ranges = policy_ranges(graph);
  std::map<TwinKey, Node> known;
  std::vector<Node> firsts(graph.switches.size());
  for (Node node = 0; node < firsts.size(); ++node) {
    std::optional<TwinKey> key = switch_key(graph, node, ranges);
    firsts[node] = key ? known.try_emplace(std::move(*key), node).first->second : node;
  }
  return firsts;
}

std::vector<std::uint32_t> first_twin_destinations(const Graph& graph, const std::vector<Node>& twins) {
  const std::vector<Prefix> ranges = policy_ranges(graph);
  std::map<TwinKey, std::uint32_t> known;
  std::vector<std::uint32_t> firsts(graph.destinations.size());
  for (std::uint32_t index = 0; index < firsts.size(); ++index) {
    const Destination& destination = graph.destinations[index];
    firsts[index] = index;
    if (destination.origins.size() == 1) {
      TwinKey key{twins[destination.origins.front()], static_cast<std::uint32_t>(destination.endpoints.size())};
      add_treatment(destination, ranges, key);
      firsts[index] = known.try_emplace(std::move(key), index).first->second;
    }
  }
  return firsts;
}

std::vector<std::vector<Stop>> destination_runs(const Graph& graph, TwinUse twins) {
  std::vector<std::uint32_t> order(graph.destinations.size());
  std::iota(order.begin(), order.end(), 0U);
  std::vector<std::uint32_t> first_alike = order;
  // Where switches share an ASN, a route depends on which switch it started from.
  if (twins == TwinUse::together && !graph.shares_asns) {
    number_twins(graph, first_alike);
    std::stable_sort(order.begin(), order.end(),
                     [&](std::uint32_t a, std::uint32_t b) { return first_alike[a] < first_alike[b]; });
  }
  std::vector<std::vector<Stop>> runs;
  for (const std::uint32_t index : order) {
    if (runs.empty() || runs.back().size() == kStopsInRun) {
      runs.emplace_back();
    }
    std::vector<Stop>& run = runs.back();
    run.push_back({index, !run.empty() && first_alike[run.back().destination] == first_alike[index]});
  }
  return runs;
}

}  // namespace weft::routes
