#pragma once

#include <bit>

#include "analysis/routes/damage.hpp"

namespace weft::routes {

/// A switch's best route to one destination.
struct Best {
  static constexpr std::uint8_t kAbsent = 127;

  /// Of the AS path; 0 where the route originates.
  std::uint8_t length : 7 = kAbsent;
  bool marked : 1 = false;

  [[nodiscard]] bool exists() const { return length != kAbsent; }
  bool operator==(const Best&) const = default;
};

/// The arcs along which a switch may pass on a route that it has learned.
inline const std::vector<ArcId>& audience(const Switch& self, Best route) {
  return route.marked || !route.exists() ? self.listeners_to_all : self.listeners;
}

/// Whether a switch that relays the routes inside `range` passes this one on.
inline bool is_relayed(const Prefix& route, const Prefix& range) {
  return route.length > range.length && (route.address.bits ^ range.address.bits) < range.size();
}

/// A set of one switch's arcs, as bits from its first.
using ArcSet = std::span<const std::uint64_t>;

inline int size_of(ArcSet set) {
  int size = 0;
  for (const std::uint64_t word : set) {
    size += std::popcount(word);
  }
  return size;
}

/// Counts from 0, and so does the result, from the switch's first arc.
inline ArcId nth_arc(ArcSet set, std::size_t n) {
  std::size_t word = 0;
  for (; n >= static_cast<std::size_t>(std::popcount(set[word])); ++word) {
    n -= std::popcount(set[word]);
  }
  std::uint64_t bits = set[word];
  for (; n > 0; --n) {
    bits &= bits - 1;
  }
  return static_cast<ArcId>(word * 64 + std::countr_zero(bits));
}

template <typename Visit>
void for_each_arc(ArcSet set, ArcId first, Visit visit) {
  for (std::size_t word = 0; word < set.size(); ++word) {
    for (std::uint64_t bits = set[word]; bits != 0; bits &= bits - 1) {
      visit(first + static_cast<ArcId>(word * 64) + static_cast<ArcId>(std::countr_zero(bits)));
    }
  }
}

/// The routes that BGP converges on for one destination at a time. A switch prefers the shortest AS path, then
/// the lowest router id; passes on only that one, as its policy allows; drops paths that hold its own ASN; and
/// forwards over every offer of the shortest length.
class Bgp {
 public:
  Bgp(const Graph& graph, const Damage& damage);

  void converge(const Destination& destination);
  /// The same, straight after the destination that a `Stop` follows. It exchanges the routes of the two origins, unless
  /// the new one relayed a route: then their router ids may have broken a tie.
  void follow_twin(const Destination& destination);
  /// The origin that `follow_twin` moved from; `kNone` if the routes were worked out afresh.
  [[nodiscard]] Node former_origin() const { return former_origin_; }
  /// Whether `follow_twin` left alone a switch's route, its next hops, and theirs.
  [[nodiscard]] bool is_as_before(Node node) const {
    return former_origin_ != kNone && node != former_origin_ && routes_[node].exists() && routes_[node].length > 2;
  }
  /// Starts from the routes before the damage, of which only those of `shaken` can have lost their support.
  /// Returns false, with nothing settled, if too much changes for this to be the quicker way.
  /// After a single failure, the destination's row of `Reliance::supports` spares it work.
  bool repair(const Destination& destination, std::span<const Best> before, std::span<const Node> shaken,
              std::span<const std::uint8_t> supports = {});
  /// After `repair`, the switches whose route changed or gained a next hop.
  [[nodiscard]] const std::vector<Node>& touched() const { return touched_; }

  [[nodiscard]] std::span<const Best> routes() const { return routes_; }
  /// Where a switch forwards: by its route or, without one, by the last resort. Empty at an origin.
  ArcSet next_hops(Node node);
  /// Whether router ids decide if a switch's route is marked: its next hops differ in that.
  bool has_tie(Node node);
  /// Whether an arc is a next hop of a switch that has a route.
  [[nodiscard]] bool carries(ArcId id) const;
  /// The arcs of a switch's last resort for an address; none if it has none, or discards.
  [[nodiscard]] std::vector<ArcId> last_resort(Node node, Ipv4 address) const;

 private:
  void begin(const Destination& destination);
  /// Whether the far end of an arc announces a route like `route` along it.
  [[nodiscard]] bool passes(ArcId id, Best route) const;
  [[nodiscard]] bool holds_own_asn(const Arc& arc) const;
  /// Visits the offers of neighbours that are origins or, if there are none, of those that relay. Stops on true.
  template <typename Visit>
  void each_offer(Node node, Visit visit) const;
  [[nodiscard]] Best choose(Node node) const;
  [[nodiscard]] bool still_holds(Node node) const;
  void touch(Node node);
  /// Counts an offer that a switch has lost. True if it surely has another left that gives it the same route.
  bool can_spare_offer(Node node, std::span<const std::uint8_t> supports);

  const Graph& graph_;
  const Damage& damage_;
  const Destination* destination_ = nullptr;
  /// Either the caller's `before`, or `own_`.
  std::span<const Best> routes_;
  std::vector<Best> own_;
  std::vector<Node> parent_;
  std::vector<Node> queue_;
  std::vector<Node> touched_;
  std::vector<std::uint64_t> hops_;
  std::vector<int> losses_;
  /// Each holds `round_` for the switches that it is true of.
  std::vector<std::uint64_t> has_hops_;
  std::vector<std::uint64_t> is_touched_;
  std::vector<std::uint64_t> is_queued_;
  std::vector<std::uint64_t> has_losses_;
  std::uint64_t round_ = 0;
  Node former_origin_ = kNone;
};

}  // namespace weft::routes
