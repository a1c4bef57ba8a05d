#pragma once

// Two switches are twins if they have the same neighbours, with the same policy towards each. The routes to one are
// then nearly those to the other, which spares a tree a search of all its links for every leaf. And the failure of
// one has the verdict of the failure of the other.

#include "analysis/routes/graph.hpp"

namespace weft::routes {

/// One place in an order of a graph's destinations.
struct Stop {
  std::uint32_t destination = 0;
  /// It differs from the one before only in that its one origin is a twin of that one's: see `Bgp::follow_twin`.
  bool follows_twin = false;
};

enum class TwinUse : std::uint8_t { together, ignored };

/// Every destination once, in runs that threads can take apart from each other.
std::vector<std::vector<Stop>> destination_runs(const Graph& graph, TwinUse twins);

/// For each switch, the first one that it could change places with, hosts and all, and leave the graph as it is but for
/// router ids.
std::vector<Node> first_twins(const Graph& graph);

/// For each destination, the first that an exchange of such switches turns it into.
std::vector<std::uint32_t> first_twin_destinations(const Graph& graph, const std::vector<Node>& twins);

/// Every range that `Bgp` compares an address with.
std::vector<Prefix> policy_ranges(const Graph& graph);

}  // namespace weft::routes
