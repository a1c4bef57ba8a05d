#pragma once

#include "analysis/routes/bgp.hpp"

namespace weft::routes {

/// Arcs that wait on each other in a circle, in one lossless class.
struct Cycle {
  int priority = 0;
  std::vector<ArcId> arcs;
};

/// How the arcs of a graph follow each other.
struct Junctions {
  /// The priority of each lossless class.
  std::vector<int> lanes;
  /// For each arc, the first of the arcs that leave the switch at its end.
  std::vector<ArcId> first_onward;
  /// 64-bit words that hold a bit for each arc of any one switch.
  std::size_t words = 1;
};

/// The buffer dependency graph: for each lossless class and arc, the arcs that its traffic goes on to. PFC can
/// deadlock only if this has a cycle.
class Turns {
 public:
  explicit Turns(Junctions junctions);
  explicit Turns(const Graph& graph);

  /// Records only what `known` lacks, if that is given.
  void add(std::uint32_t lane, ArcId arc, ArcSet onward, const Turns* known = nullptr);
  void add(const Turns& other);
  void clear();
  [[nodiscard]] bool empty() const { return used_.empty(); }
  bool operator==(const Turns& other) const { return bits_ == other.bits_; }

  /// A shortest cycle through one of its arcs, among these turns and those of `known`, which must have none itself.
  std::optional<Cycle> find_cycle(const Turns* known = nullptr);

 private:
  [[nodiscard]] std::size_t arcs() const { return junctions_.first_onward.size(); }
  [[nodiscard]] ArcSet row(std::size_t vertex) const {
    return {bits_.data() + vertex * junctions_.words, junctions_.words};
  }
  template <typename Visit>
  void each_successor(std::size_t vertex, const Turns* known, Visit visit) const;
  [[nodiscard]] Cycle shortest_through(std::size_t start, const Turns* known) const;

  Junctions junctions_;
  /// A vertex is an arc in a lane.
  std::vector<std::uint64_t> bits_;
  std::vector<std::size_t> used_;
  std::vector<bool> is_used_;
  std::vector<std::uint64_t> visits_;
  std::uint64_t round_ = 0;
};

}  // namespace weft::routes
