#pragma once

#include <map>

#include "base/address.hpp"
#include "model/port_facts.hpp"
#include "model/seen.hpp"
#include "model/settings.hpp"

namespace weft {

/// The name of a running config's language, a constant in its OS's folder. SONiC has two: its config DB, and FRR's.
using Dialect = std::string_view;

/// A config as a switch printed it, less its secrets.
struct RunningConfig {
  std::string file;
  Settings settings;
  /// Where the text has no end mark and so may be cut short: the first word of its last statement.
  std::string open_section;
};

/// One row of a BGP summary.
struct BgpPeer {
  /// The port of an unnumbered session, or else the neighbour's address.
  std::string name;
  /// As the device puts it.
  std::string state;
  bool established = false;
  /// 0 if not known.
  std::uint32_t asn = 0;
  std::optional<std::int64_t> prefixes;
  Evidence source;
  /// Of a numbered session: the local interface, and the host name that the neighbour sent. Each is empty if not shown.
  std::string interface {};
  std::string hostname{};
};

/// The IPv4 sessions of the default VRF.
struct BgpTable {
  std::string file;
  std::vector<BgpPeer> peers;
  /// The output is known to be complete, so a session that it does not list does not exist.
  bool whole = true;
};

/// The permanent IPv4 neighbours that a switch's kernel has.
struct PermanentNeighbours {
  /// Where `collect` saves them, on an OS that shows them.
  static constexpr std::string_view kFile = "neighbours.txt";

  std::string file;
  /// By port and address.
  std::map<std::pair<std::string, Ipv4>, Seen<Mac>> macs{};
  /// The output is known to be complete, so an entry that it does not list does not exist.
  bool whole = false;
};

/// What was observed of a switch, apart from its ports.
struct SwitchFacts {
  std::map<Dialect, RunningConfig> configs;
  std::optional<BgpTable> bgp;
  /// QoS that is set for the whole switch. It holds for each port that shows no value of its own.
  PortFacts every_port{};
  /// Of its OS, such as "4.32.1F".
  Fact<std::string> release{};
  std::optional<PermanentNeighbours> neighbours{};
  /// In bytes: the pool that lossless traffic shares, and the headroom that its ports share, if they do.
  Fact<std::int64_t> pool{};
  Fact<std::int64_t> shared_headroom{};
};

}  // namespace weft
