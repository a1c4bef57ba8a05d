#include "analysis/routes/prover.hpp"

#include <algorithm>

namespace weft::routes {
namespace {

constexpr std::size_t kMostExamples = 8;
constexpr std::size_t kMostLossCounts = 4096;

/// The entries of one row, in a list that is in order.
std::span<const Shaken> shaken_in_row(std::span<const Shaken> shaken, std::uint32_t row) {
  return {std::lower_bound(shaken.begin(), shaken.end(), Shaken{row, 0}),
          std::upper_bound(shaken.begin(), shaken.end(), Shaken{row, kNone})};
}

}  // namespace

Prover::Prover(const Graph& graph)
    : graph_(graph),
      damage_(graph),
      bgp_(graph, damage_),
      turns_(graph),
      possible_turns_(graph),
      traced_(graph.zones.size()) {
  totals_.tables.resize(graph.switches.size());
}

int Prover::senders(const Destination& destination, Node node) const {
  int links = 0;
  for (const std::uint32_t zone : destination.zones) {
    links += damage_.senders(zone, node);
  }
  return links;
}

int Prover::crossing(Node node) {
  const std::span<const Best> routes = bgp_.routes();
  if (routes[node].exists()) {
    return routes[node].length + 1;  // Each next hop has a shorter route, down to an origin.
  }
  int longest = 0;
  bool dropped = false;
  for_each_arc(bgp_.next_hops(node), graph_.switches[node].first_arc, [&](ArcId arc) {
    const Best onward = routes[graph_.arcs[arc].to];
    dropped = dropped || !onward.exists();
    longest = std::max(longest, onward.length + 2);
  });
  return dropped ? 0 : longest;
}

std::vector<EndpointId> Prover::stranded(const Destination& destination, Node node) {
  std::vector<EndpointId> sources;
  for (const LinkId link : graph_.switches[node].host_links) {
    const EndpointId source = graph_.fabric.links[link].endpoint;

    if (damage_.is_up(link) &&
        std::count(destination.zones.begin(), destination.zones.end(), graph_.zone_of[source]) > 0 &&
        damage_.is_connected(source, destination.origins)) {
      sources.push_back(source);
    }
  }
  return sources;
}

void Prover::add_turns_from(const Destination& destination, Node node, Turns& turns, const Turns* known) {
  if (bgp_.routes()[node].length <= 1) {
    return;  // Its traffic leaves the fabric at the next switch.
  }
  for_each_arc(bgp_.next_hops(node), graph_.switches[node].first_arc, [&](ArcId arc) {
    for (const std::uint32_t zone : destination.zones) {
      turns.add(graph_.zones[zone].lane, arc, bgp_.next_hops(graph_.arcs[arc].to), known);
    }
  });
}

void Prover::trace(const Destination& destination, Turns& turns) {
  for (const std::uint32_t zone : destination.zones) {
    std::vector<bool> reached(graph_.switches.size());
    std::vector<Node>& queue = traced_[zone];
    queue.clear();
    const auto reach = [&](Node node) {
      if (bgp_.routes()[node].length > 1 && !reached[node]) {
        reached[node] = true;
        queue.push_back(node);
      }
    };
    for (Node node = 0; node < reached.size(); ++node) {
      if (damage_.senders(zone, node) > 0) {
        reach(node);
      }
    }
    for (std::size_t next = 0; next < queue.size(); ++next) {
      for_each_arc(bgp_.next_hops(queue[next]), graph_.switches[queue[next]].first_arc, [&](ArcId arc) {
        turns.add(graph_.zones[zone].lane, arc, bgp_.next_hops(graph_.arcs[arc].to));
        reach(graph_.arcs[arc].to);
      });
    }
  }
}

std::map<EndpointId, Node> Prover::lost_sources(const Destination& destination, std::span<const Node> entries) {
  std::map<EndpointId, Node> sources;
  for (const Node node : entries) {
    Node at = node;
    for_each_arc(bgp_.next_hops(node), graph_.switches[node].first_arc, [&](ArcId arc) { at = graph_.arcs[arc].to; });
    for (const EndpointId source : stranded(destination, node)) {
      sources.emplace(source, at);
    }
  }
  return sources;
}

void Prover::count_losses(const Destination& destination, LossCounts& known, RouteFaults& faults) {
  std::vector<Node> entries;
  for (Node node = 0; node < graph_.switches.size(); ++node) {
    if (senders(destination, node) > 0 && crossing(node) == 0) {
      entries.push_back(node);
    }
  }
  if (entries.empty()) {
    return;
  }
  std::vector<Node> islands = destination.origins;
  for (Node& node : islands) {
    node = damage_.island_of(node);
  }
  if (known.size() == kMostLossCounts) {
    known.clear();
  }
  const auto [count, is_new] = known.try_emplace({entries, destination.zones, islands});
  std::map<EndpointId, Node> sources;
  if (is_new || (count->second > 0 && faults.examples.size() < kMostExamples)) {
    sources = lost_sources(destination, entries);
    count->second = std::ssize(sources);
  }
  for (auto target = destination.endpoints.begin(); target != destination.endpoints.end(); ++target) {
    const auto links = graph_.fabric.endpoints[*target].links();
    // Those that have lost a link are destinations of their own, or gone.
    if (destination.endpoints.size() > 1 && std::any_of(links.begin(), links.end(), [&](LinkId link) {
          return graph_.live[link] != 0 && !damage_.is_up(link);
        })) {
      continue;
    }
    faults.unreachable += count->second;
    for (auto source = sources.begin(); source != sources.end() && faults.examples.size() < kMostExamples; ++source) {
      faults.examples.push_back({source->first, *target, graph_.switches[source->second].device});
    }
  }
}

void Prover::screen_node(const Destination& destination, Node node, const Baseline& baseline, Verdict& verdict) {
  verdict.met_tie = verdict.met_tie || bgp_.has_tie(node);
  const bool sends = senders(destination, node) > 0;
  if (sends || bgp_.routes()[node].exists()) {
    add_turns_from(destination, node, turns_, &baseline.turns);
  }
  if (sends) {
    const int switches = crossing(node);
    verdict.max_switches = std::max(verdict.max_switches, switches);
    verdict.unreachable = verdict.unreachable || (switches == 0 && !stranded(destination, node).empty());
  }
}

void Prover::screen_whole(const Destination& destination, const Baseline& baseline, Verdict& verdict) {
  bgp_.converge(destination);
  for (Node node = 0; node < graph_.switches.size(); ++node) {
    screen_node(destination, node, baseline, verdict);
  }
}

template <typename Done>
void Prover::trace_all(Done done) {
  turns_.clear();
  const std::vector<Destination>& remnants = damage_.remnants();
  for (std::size_t i = 0; i < remnants.size() + graph_.destinations.size(); ++i) {
    const auto index = static_cast<std::uint32_t>(i - remnants.size());
    if (i < remnants.size() || !damage_.is_void(index)) {
      const Destination& destination = i < remnants.size() ? remnants[i] : graph_.destinations[index];
      bgp_.converge(destination);
      trace(destination, turns_);
      if (done(destination)) {
        return;
      }
    }
  }
}

bool Prover::screen_changes(const Destination& destination, std::uint32_t row, std::span<const Shaken> shaken,
                            const Baseline& baseline, Verdict& verdict) {
  shaken_nodes_.clear();
  for (const Shaken& route : shaken) {
    shaken_nodes_.push_back(route.second);
  }
  const std::size_t nodes = graph_.switches.size();
  std::span<const std::uint8_t> supports;
  if (baseline.reliance) {
    supports = std::span(baseline.reliance->supports).subspan(row * nodes, nodes);
  }
  if (!bgp_.repair(destination, std::span(baseline.by_destination).subspan(row * nodes, nodes), shaken_nodes_,
                   supports)) {
    return false;
  }
  for (const Node node : bgp_.touched()) {
    screen_node(destination, node, baseline, verdict);
    if (!bgp_.routes()[node].exists()) {
      continue;  // It is nobody's next hop.
    }
    for (const ArcId arc : audience(graph_.switches[node], bgp_.routes()[node])) {
      if (bgp_.carries(arc)) {
        add_turns_from(destination, graph_.arcs[arc].from, turns_, &baseline.turns);
      }
    }
  }
  return true;
}

void Prover::screen_remnant(const Destination& remnant, std::span<const Shaken> shaken, const Baseline& baseline,
                            Verdict& verdict) {
  const std::uint32_t row = baseline.reliance ? baseline.reliance->row_of(graph_, remnant) : kNone;
  if (row == kNone || !screen_changes(remnant, row, shaken_in_row(shaken, row), baseline, verdict)) {
    screen_whole(remnant, baseline, verdict);
    return;
  }
  // The healthy fabric has none of these paths, so those that did not change count too.
  const std::span<const Best> routes = bgp_.routes();
  for (Node node = 0; node < routes.size(); ++node) {
    if (routes[node].length >= verdict.max_switches && routes[node].exists() && senders(remnant, node) > 0) {
      verdict.max_switches = routes[node].length + 1;
    }
  }
}

std::vector<Shaken> Prover::over_lost_arcs(const Baseline& baseline) const {
  const std::size_t count = graph_.destinations.size();
  std::vector<Shaken> shaken;
  for (const ArcId id : damage_.lost_arcs()) {
    const std::uint8_t* near = baseline.lengths_by_switch.data() + graph_.arcs[id].from * count;
    const std::uint8_t* far = baseline.lengths_by_switch.data() + graph_.arcs[id].to * count;
    for (std::uint32_t index = 0; index < count; ++index) {
      if (near[index] == far[index] + 1) {
        shaken.emplace_back(index, graph_.arcs[id].from);
      }
    }
  }
  return shaken;
}

Verdict Prover::screen(const Baseline& baseline, const Failures& failures) {
  damage_.set(failures);
  turns_.clear();
  std::vector<Shaken> shaken =
      baseline.reliance ? baseline.reliance->shaken_by(graph_, failures, damage_) : over_lost_arcs(baseline);
  for (const std::uint32_t index : baseline.irregular) {
    shaken.emplace_back(index, kNone);
  }
  std::sort(shaken.begin(), shaken.end());

  Verdict verdict;
  for (const Destination& remnant : damage_.remnants()) {
    screen_remnant(remnant, shaken, baseline, verdict);
  }
  // Exchanging two twins that are left keeps a switch's failure as it is. So where the routes to one take no new turn,
  // those to the next add nothing to the verdict.
  const bool has_twins = !baseline.first_twin.empty() && failures.links.empty();
  std::uint32_t harmless = kNone;
  for (auto next = shaken.begin(); next != shaken.end() && next->first < graph_.destinations.size();) {
    const std::uint32_t index = next->first;
    const auto first = next;
    next = std::find_if(first, shaken.end(), [&](const Shaken& route) { return route.first != index; });
    const std::span<const Shaken> routes(first, next);
    const Destination& destination = graph_.destinations[index];
    if (damage_.is_void(index) || (has_twins && baseline.first_twin[index] == harmless)) {
      continue;
    }
    if (routes.back().second == kNone || !screen_changes(destination, index, routes, baseline, verdict)) {
      screen_whole(destination, baseline, verdict);
    }
    if (has_twins && turns_.empty() && !verdict.met_tie) {
      harmless = baseline.first_twin[index];
    }
  }

  // So far turns were only added, and some may carry no traffic. A cycle among them has to be confirmed.
  if (baseline.cyclic || turns_.find_cycle(&baseline.turns)) {
    unsigned traced = 0;
    trace_all([&](const Destination& /*destination*/) { return std::has_single_bit(++traced) && turns_.find_cycle(); });
    verdict.deadlock = turns_.find_cycle().has_value();
  }
  return verdict;
}

std::vector<Hop> Prover::hops_of(const std::vector<ArcId>& arcs) const {
  std::vector<Hop> hops;
  for (const ArcId id : arcs) {
    const Arc& arc = graph_.arcs[id];
    hops.push_back({graph_.switches[arc.from].device, graph_.switches[arc.to].device, arc.links});
    std::erase_if(hops.back().links, [&](LinkId link) { return !damage_.is_up(link); });
  }
  return hops;
}

RouteFaults Prover::examine(const Failures& failures) {
  damage_.set(failures);
  RouteFaults faults;
  faults.failed_switches = failures.switches;
  faults.failed_links = failures.links;
  LossCounts known;
  trace_all([&](const Destination& destination) {
    count_losses(destination, known, faults);
    return false;
  });
  if (const std::optional<Cycle> cycle = turns_.find_cycle()) {
    faults.cycle = hops_of(cycle->arcs);
    faults.cycle_priority = cycle->priority;
  }
  return faults;
}

}  // namespace weft::routes
