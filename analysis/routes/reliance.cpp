#include "analysis/routes/reliance.hpp"

#include <algorithm>
#include <limits>

#include "analysis/routes/twins.hpp"

namespace weft::routes {

Reliance::Reliance(const Graph& graph)
    : remnant_of(graph.fabric.links.size(), kNone), originated(graph.switches.size()) {
  const std::vector<Prefix> ranges = policy_ranges(graph);
  std::map<std::vector<std::uint32_t>, std::uint32_t> classes;
  for (const EndpointId id : graph.fabric.endpoints.ids()) {
    const std::vector<LinkId> links = graph.live_links(id, kNone);
    if (links.size() < 2) {
      continue;
    }
    const Ipv4 address = graph.fabric.endpoints[id].address.address;
    const std::vector<std::uint32_t>& zones = graph.destinations[graph.destination_of[id]].zones;
    for (const LinkId link : links) {
      std::vector<std::uint32_t> key{graph.switch_of(link)};
      for (const Prefix& range : ranges) {
        key.push_back(range.contains(address) ? 1 : 0);
      }
      key.insert(key.end(), zones.begin(), zones.end());
      const auto [entry, fresh] = classes.try_emplace(std::move(key), static_cast<std::uint32_t>(remnants.size()));
      if (fresh) {
        remnants.push_back({{address, 32}, false, {graph.switch_of(link)}, {id}, zones});
      }
      remnant_of[link] = entry->second;
    }
  }
  settled.resize(remnants.size());
  const std::size_t whole = graph.destinations.size();
  for (std::uint32_t row = 0; row < whole + remnants.size(); ++row) {
    for (const Node origin : (row < whole ? graph.destinations[row] : remnants[row - whole]).origins) {
      originated[origin].push_back(row);
    }
  }
  supports.resize((whole + remnants.size()) * graph.switches.size());
}

void Reliance::record(const Graph& graph, std::uint32_t row, std::uint32_t last_row, Bgp& bgp,
                      std::vector<std::pair<ArcId, std::uint32_t>>& found) {
  const std::span<const Best> routes = bgp.routes();
  for (Node node = 0; node < routes.size(); ++node) {
    const Best route = routes[node];
    if (!route.exists()) {
      continue;
    }
    if (bgp.is_as_before(node) && supports[last_row * routes.size() + node] >= 2) {
      supports[row * routes.size() + node] = supports[last_row * routes.size() + node];
      continue;
    }
    const ArcSet hops = bgp.next_hops(node);
    const int support = bgp.has_tie(node) ? 0 : std::min<int>(size_of(hops), std::numeric_limits<std::uint8_t>::max());
    supports[row * routes.size() + node] = static_cast<std::uint8_t>(support);
    if (support < 2 && route.length > 1) {
      for_each_arc(hops, graph.switches[node].first_arc, [&](ArcId id) { found.emplace_back(id, row); });
    }
  }
}

std::vector<Shaken> Reliance::shaken_by(const Graph& graph, const Failures& failure, const Damage& damage) const {
  const Node failed = failure.switches.empty() ? kNone : graph.node_of[failure.switches.front()];
  std::vector<Shaken> shaken;
  for (const ArcId id : damage.lost_arcs()) {
    const Arc& arc = graph.arcs[id];
    if (arc.from == failed) {
      continue;  // Nothing reaches it any more, so its routes do not matter.
    }
    if (arc.to != failed) {
      for (const std::uint32_t row : originated[arc.to]) {
        shaken.emplace_back(row, arc.from);
      }
    }
    for (auto entry = std::lower_bound(relayed.begin(), relayed.end(), std::pair<ArcId, std::uint32_t>{id, 0});
         entry != relayed.end() && entry->first == id; ++entry) {
      shaken.emplace_back(entry->second, arc.from);
    }
  }
  return shaken;
}

std::uint32_t Reliance::row_of(const Graph& graph, const Destination& remnant) const {
  for (const LinkId link : graph.fabric.endpoints[remnant.endpoints.front()].links()) {
    const std::uint32_t index = remnant_of[link];
    if (index != kNone && graph.switch_of(link) == remnant.origins.front() && settled[index] != 0) {
      return static_cast<std::uint32_t>(graph.destinations.size()) + index;
    }
  }
  return kNone;
}

}  // namespace weft::routes
