// The prover's survey of the undamaged graph, which every scenario starts from.

#include <algorithm>

#include "analysis/routes/prover.hpp"

namespace weft::routes {

void Prover::retrace(const Destination& destination) {
  for (const std::uint32_t zone : destination.zones) {
    for (Node& node : traced_[zone]) {
      if (node == destination.origins.front()) {
        node = bgp_.former_origin();
      }
      if (!bgp_.is_as_before(node)) {
        for_each_arc(bgp_.next_hops(node), graph_.switches[node].first_arc,
                     [&](ArcId arc) { turns_.add(graph_.zones[zone].lane, arc, bgp_.next_hops(graph_.arcs[arc].to)); });
      }
    }
  }
}

void Prover::survey(const std::vector<Stop>& run, Baseline* baseline) {
  std::uint32_t last = kNone;
  for (const Stop& stop : run) {
    const Destination& destination = graph_.destinations[stop.destination];
    if (stop.follows_twin) {
      bgp_.follow_twin(destination);
    } else {
      bgp_.converge(destination);
    }
    if (bgp_.former_origin() != kNone) {
      retrace(destination);
    } else {
      trace(destination, turns_);
    }
    take_stock(stop.destination, baseline);
    if (baseline != nullptr && baseline->reliance) {
      baseline->reliance->record(graph_, stop.destination, last, bgp_, relayed_);
    }
    last = stop.destination;
  }
}

void Prover::take_stock(std::uint32_t index, Baseline* baseline) {
  const Destination& destination = graph_.destinations[index];
  const std::size_t nodes = graph_.switches.size();
  const std::int64_t targets = std::ssize(destination.endpoints);
  bool irregular = false;
  for (Node node = 0; node < nodes; ++node) {
    const Best route = bgp_.routes()[node];
    if (const int links = senders(destination, node); links > 0) {
      const int switches = crossing(node);
      totals_.path_lengths[switches] += links * targets;
      irregular = irregular || (!route.exists() && (switches > 0 || !stranded(destination, node).empty()));
    }
    if (baseline == nullptr) {
      continue;
    }
    baseline->by_destination[index * nodes + node] = route;
    if (!baseline->reliance) {
      baseline->lengths_by_switch[node * graph_.destinations.size() + index] = route.length;
    }
    if (route.exists()) {
      totals_.tables[node].routes += destination.summarised ? 1 : targets;
    }
    if (route.exists() && !bgp_.is_as_before(node)) {
      add_turns_from(destination, node, possible_turns_, nullptr);
      int links = 0;
      for_each_arc(bgp_.next_hops(node), graph_.switches[node].first_arc,
                   [&](ArcId arc) { links += damage_.links_left(arc); });
      totals_.tables[node].widest = std::max(totals_.tables[node].widest, links);
    }
  }
  for (const EndpointId target : destination.endpoints) {  // No address sends to itself.
    for (const LinkId link : graph_.fabric.endpoints[target].links()) {
      totals_.path_lengths[1] -=
          std::count(destination.zones.begin(), destination.zones.end(), graph_.zone_of[target]) * graph_.live[link];
    }
  }
  if (irregular) {
    irregular_.push_back(index);
  }
}

void Prover::hand_over(Baseline& baseline, Turns& real_turns, RouteProof& proof) {
  baseline.turns.add(possible_turns_);
  baseline.turns.add(turns_);
  baseline.irregular.insert(baseline.irregular.end(), irregular_.begin(), irregular_.end());
  real_turns.add(turns_);
  if (baseline.reliance) {
    baseline.reliance->relayed.insert(baseline.reliance->relayed.end(), relayed_.begin(), relayed_.end());
    relayed_ = {};
  }
  for (const auto& [switches, cases] : totals_.path_lengths) {
    if (switches > 0) {
      proof.path_lengths[switches] += cases;
    }
  }
  proof.tables.resize(graph_.switches.size());
  for (Node node = 0; node < graph_.switches.size(); ++node) {
    TableSize& table = proof.tables[node];
    table = {graph_.switches[node].device, table.routes + totals_.tables[node].routes,
             std::max(table.widest, totals_.tables[node].widest)};
  }
}

void Prover::survey_remnants(Baseline& baseline) {
  if (!baseline.reliance) {
    return;
  }
  Reliance& reliance = *baseline.reliance;
  const std::size_t nodes = graph_.switches.size();
  damage_.set({});
  turns_.clear();
  for (std::size_t index = 0; index < reliance.remnants.size() && !baseline.cyclic; ++index) {
    const Destination& remnant = reliance.remnants[index];
    const auto row = static_cast<std::uint32_t>(graph_.destinations.size() + index);
    bgp_.converge(remnant);
    reliance.record(graph_, row, kNone, bgp_, reliance.relayed);
    bool routed = true;
    for (Node node = 0; node < nodes; ++node) {
      const Best route = bgp_.routes()[node];
      baseline.by_destination[row * nodes + node] = route;
      if (route.exists()) {
        add_turns_from(remnant, node, turns_, &baseline.turns);
      } else if (senders(remnant, node) > 0) {
        routed = false;
      }
    }
    reliance.settled[index] = routed ? 1 : 0;
  }
  // No one failure brings about all these turns. If together they close a cycle, each scenario must find its own.
  if (baseline.cyclic || turns_.find_cycle(&baseline.turns)) {
    std::fill(reliance.settled.begin(), reliance.settled.end(), 0);
  } else {
    baseline.turns.add(turns_);
  }
  // They come in ordered runs, which a merge sort is quick on.
  std::ranges::stable_sort(reliance.relayed, {}, &std::pair<ArcId, std::uint32_t>::first);
}

}  // namespace weft::routes
