#pragma once

#include "analysis/routes/graph.hpp"

namespace weft::routes {

/// A graph under some failures. Moving from one set to the next costs only what the two sets touch.
class Damage {
 public:
  explicit Damage(const Graph& graph);

  void set(const Failures& failures);

  [[nodiscard]] bool is_up(ArcId arc) const { return links_left_[arc] > 0; }
  [[nodiscard]] bool is_up(LinkId link) const { return live_[link] != 0; }
  [[nodiscard]] int links_left(ArcId arc) const { return links_left_[arc]; }
  /// The arcs that have lost their last link.
  [[nodiscard]] const std::vector<ArcId>& lost_arcs() const { return lost_arcs_; }
  /// The live links by which a zone's senders enter a switch.
  [[nodiscard]] int senders(std::uint32_t zone, Node node) const { return senders_[zone][node]; }

  /// The graph's destinations that have no address left with all its links.
  [[nodiscard]] bool is_void(std::uint32_t destination) const { return intact_[destination] == 0; }
  /// What is left of the addresses that have lost a link, but not all.
  [[nodiscard]] const std::vector<Destination>& remnants() const { return remnants_; }

  /// The lowest of the switches that cables join to this one.
  Node island_of(Node node);
  /// Whether cables join an address to any of some switches, whatever routing makes of them.
  bool is_connected(EndpointId endpoint, const std::vector<Node>& nodes);

 private:
  void change(LinkId link, int by);
  void find_remnants();

  const Graph& graph_;
  Table<LinkId, std::uint8_t> live_;
  std::vector<int> links_left_;
  std::vector<std::vector<int>> senders_;
  std::vector<int> intact_;
  std::vector<LinkId> lost_links_;
  std::vector<ArcId> lost_arcs_;
  std::vector<EndpointId> hurt_;
  std::vector<Destination> remnants_;
  /// Worked out when first needed.
  std::optional<Partition> components_;
};

}  // namespace weft::routes
