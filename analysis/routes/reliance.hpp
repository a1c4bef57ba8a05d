#pragma once

#include "analysis/routes/bgp.hpp"

namespace weft::routes {

/// A route that may have lost its support: the row of its destination, and its switch.
using Shaken = std::pair<std::uint32_t, Node>;

/// Which routes rely on which arcs, so that a single failure is worked out only where it can change a route.
///
/// One failure takes at most one arc from any switch that survives it. A switch with two or more next hops that
/// all give it the same route keeps that route, whichever wins the tie, and its traffic takes no new turn. That
/// does not hold where switches share an ASN, since a route there depends on its whole path.
///
/// The rows are the graph's destinations and then `remnants`.
struct Reliance {
  explicit Reliance(const Graph& graph);

  /// Records the routes that `bgp` has converged on, and adds to `found` those that belong in `relayed`.
  /// `last_row` has the routes that it had before, if it followed a twin.
  void record(const Graph& graph, std::uint32_t row, std::uint32_t last_row, Bgp& bgp,
              std::vector<std::pair<ArcId, std::uint32_t>>& found);
  /// The routes that one failure can change directly. It leaves out destinations that lose an origin.
  [[nodiscard]] std::vector<Shaken> shaken_by(const Graph& graph, const Failures& failure, const Damage& damage) const;
  /// The row of one of `Damage::remnants`, or `kNone` if it has to be worked out afresh.
  [[nodiscard]] std::uint32_t row_of(const Graph& graph, const Destination& remnant) const;

  /// One of each class of address that has lost one of its two links. The members of a class have the same switch
  /// left, the same senders, and lie in the same ranges of the policy, which is all that their routes depend on.
  std::vector<Destination> remnants;
  /// For each of `remnants`, 1 once it is known that every sender has a route and the baseline has its turns.
  std::vector<std::uint8_t> settled;
  /// The class of the address that has only this link left.
  Table<LinkId, std::uint32_t> remnant_of;
  /// The rows that each switch is an origin of.
  std::vector<std::vector<std::uint32_t>> originated;
  /// For each row and switch, its next hops up to 255, or 0 if they do not all give it the same route.
  std::vector<std::uint8_t> supports;
  /// In order of arc: those that bring a relayed route with fewer than two `supports`, each with the row.
  std::vector<std::pair<ArcId, std::uint32_t>> relayed;
};

}  // namespace weft::routes
