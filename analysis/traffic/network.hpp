#pragma once

// A fabric as resources with capacities, and the way of a queue pair through them.

#include <deque>

#include "analysis/routes/bgp.hpp"
#include "analysis/traffic/sharing.hpp"
#include "model/traffic.hpp"

namespace weft::traffic {

/// A port that a NIC can send from, and the address of the target that it sends to.
struct Lane {
  LinkId link{};
  EndpointId target{};
};

/// Each port's sending side is a resource, and so is each direction of each NIC. The graph must outlive it.
class Network {
 public:
  explicit Network(const routes::Graph& routed);

  [[nodiscard]] static Resource sending(PortId port) { return index_of(port); }
  [[nodiscard]] Resource sending(NicId nic) const { return fabric.ports.size() + 2 * index_of(nic); }
  [[nodiscard]] Resource receiving(NicId nic) const { return sending(nic) + 1; }
  [[nodiscard]] bool is_port(Resource resource) const { return resource < fabric.ports.size(); }
  /// The end of one of its links that an arc leaves by.
  [[nodiscard]] PortId port_of(const routes::Arc& arc, LinkId link) const;

  /// The NIC that a transfer leaves its host by: its own if that shares a network with the target, or else, with
  /// `relay`, the next of its host that does.
  [[nodiscard]] NicId exit_for(const Transfer& transfer, bool relay) const;
  /// Those with carrier at both ends.
  void find_lanes(NicId source, NicId target, std::vector<Lane>& lanes) const;
  /// Adds the cards at both ends, where they are slower than their ports.
  void add_cards(NicId source, NicId target, std::vector<Use>& uses) const;
  /// The live links from a switch to an address.
  [[nodiscard]] std::pair<std::array<LinkId, 2>, std::size_t> last_links(routes::Node node, EndpointId target) const;
  [[nodiscard]] std::span<const routes::Best> routes_to(std::uint32_t destination) const;

  const routes::Graph& graph;
  const Fabric& fabric;
  const routes::Damage intact;
  /// In Gb/s. A NIC has what its live ports and its card allow.
  std::vector<double> capacities;
  /// The same, but each NIC has all its ports.
  std::vector<double> rated;
  /// For each switch, how many links each of its arcs has; 0 if they differ.
  std::vector<std::size_t> links_per_arc;

 private:
  [[nodiscard]] bool joins(const Endpoint& source, const Endpoint& target) const;
  /// The address of `target` that `source` talks to, or `kNo`.
  [[nodiscard]] EndpointId partner(EndpointId source, NicId target) const;

  std::vector<routes::Best> routes_;
  /// For each switch, the lowest of those that it is cabled to, whatever has failed.
  std::vector<std::uint32_t> islands_;
  Table<NicId, std::uint8_t> card_binds_;
};

/// One thread's view of the routes. It is quickest with transfers in order of target.
class Walker {
 public:
  explicit Walker(const Network& network) : network_(network) {}

  /// The routes to a destination. Each `slot` remembers its last.
  routes::Bgp& towards(std::uint32_t destination, std::size_t slot = 0);

  /// Adds what a transfer uses when each queue pair keeps to one path. `key` stands for its UDP ports, and `turn`
  /// counts the queue pairs that the NIC has already. False if any queue pair is dropped.
  bool hash(NicId source, NicId target, const Settings& settings, std::uint64_t key, std::size_t turn,
            std::vector<Use>& uses);

 private:
  bool follow(const Lane& lane, Balance balance, std::uint64_t key, double share, std::vector<Use>& uses);
  /// Puts a queue pair on the link of `hops` that has the fewest so far, and returns that link's place among them.
  std::uint64_t take_least_loaded(const routes::ArcSet& hops, routes::Node node, std::uint64_t key);

  const Network& network_;
  std::deque<routes::Bgp> views_;
  std::vector<std::uint32_t> shown_;
  std::vector<Lane> lanes_;
  /// Under `Balance::flowlet`, the queue pairs that each port sends.
  std::vector<std::uint32_t> placed_;
};

/// What `settings` ask for, or else what the fabric is set to. A fabric without pinned links cannot be modelled with
/// them.
Balance balance_in(const Fabric& fabric, const Settings& settings);

/// The lane of a transfer's queue pair.
std::size_t lane_of(const Settings& settings, std::uint64_t key, std::size_t turn, int pair, std::size_t lanes);

}  // namespace weft::traffic
