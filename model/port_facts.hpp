#pragma once

#include <array>
#include <bitset>
#include <map>

#include "base/address.hpp"
#include "model/seen.hpp"

namespace weft {

enum class Fec : std::uint8_t { none, baser, rs };
template <>
inline constexpr std::string_view kNames<Fec> = "none baser rs";

using Priorities = std::bitset<8>;
/// "3,4" or "none"
std::string priorities_text(Priorities priorities);

inline constexpr int kDscpValues = 64;
/// The priority of each DSCP value, where it is known.
using DscpMap = std::array<std::optional<std::uint8_t>, kDscpValues>;
/// Nothing, too, for a number that is no DSCP value.
std::optional<int> priority_in(const DscpMap& map, int dscp);

/// The buffer settings of one priority of a switch's port. Sizes are in bytes, and mean what model/buffers.hpp says.
struct QueueFacts {
  Fact<std::int64_t> headroom{};
  /// What the switch sets aside for it, outside the pool.
  Fact<std::int64_t> set_aside{};
  /// It pauses at `alpha` times the pool's free space, or else at a fixed depth.
  Fact<double> alpha{};
  Fact<std::int64_t> fixed_threshold{};
  /// The depth at which ECN marks start.
  Fact<std::int64_t> ecn_min{};
};

/// The state and settings of a port, of a switch or of a host.
struct PortFacts {
  /// Set up by its operator.
  Fact<bool> enabled;
  /// Has a link.
  Fact<bool> up;
  Fact<int> mbps;
  /// The mode in use.
  Fact<Fec> fec;
  /// The largest IP packet. A reader takes off the Ethernet header where its OS counts that in.
  Fact<int> mtu;
  Fact<Mac> mac;
  /// Those with PFC on.
  Fact<Priorities> pfc;
  /// Link-wide pause, in either direction.
  Fact<bool> global_pause;
  Fact<bool> trusts_dscp;
  Fact<DscpMap> dscp_priorities;
  /// The priorities on which a switch marks ECN, or on which a NIC answers marks and slows down.
  Fact<Priorities> ecn;
  /// Of the congestion notifications that a NIC sends.
  Fact<int> cnp_dscp;
  /// A switch's PFC watchdog guards the port.
  Fact<bool> watchdog{};
  /// The length of cable for which a switch works out the port's headroom.
  Fact<int> cable_metres{};
  /// By priority.
  std::map<int, QueueFacts> queues{};
};

}  // namespace weft
