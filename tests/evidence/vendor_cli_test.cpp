// Junos's and NX-OS's text. Every sample is synthetic, written after the vendors' manuals and public captures.

#include <algorithm>

#include "evidence/detector.hpp"
#include "tests/support/support.hpp"

namespace weft::test {
namespace {

DeviceFacts shown_by(std::string_view text, const std::string& command = {}) {
  DeviceFacts facts;
  read_evidence(text, "shown.txt", facts, command);
  return facts;
}

/// "10.0.0.0/24 > et-0/0/1 10.0.1.1; 10.9.0.0/16 discard"
std::string table_text(const DeviceFacts& facts) {
  const Strings actions{">", "discard", "local", "elsewhere"};
  const ForwardingTable table = facts.routing.table.value_or(ForwardingTable{});
  Strings routes;
  for (const TableRoute& route : table.routes) {
    Strings parts{route.prefix.text(), actions.at(static_cast<std::size_t>(route.action))};
    for (const NextHop& hop : table.hop_sets.at(route.hops)) {
      parts.push_back(hop.interface + (hop.gateway ? "@" + hop.gateway->text() : "") + (hop.unnumbered ? "@v6" : ""));
    }
    routes.push_back(join(parts, " "));
  }
  return join(routes, "; ");
}

bool has_whole_table(const DeviceFacts& facts) { return facts.routing.table && facts.routing.table->whole; }

/// "swp1 65001 Established"
std::string sessions_text(const DeviceFacts& facts) {
  Strings rows;
  const BgpTable table = facts.network_switch.bgp.value_or(BgpTable{});
  for (const BgpPeer& peer : table.peers) {
    rows.push_back(fmt::format("{} {} {}", peer.name, peer.asn, peer.state));
  }
  return join(rows, "; ") + (table.whole ? "" : "; cut");
}

std::string counts_text(const DeviceFacts& facts, const std::string& port) {
  Strings counts;
  for (const CounterSample& sample : facts.links.counters.at(port)) {
    counts.push_back(fmt::format("{}{} {}", name_of(sample.counter()),
                                 sample.index == kWholePort ? "" : fmt::format("[{}]", sample.index), sample.value));
  }
  return join(counts, ", ");
}

/// PFC, the priorities of DSCP 26 and 48, ECN and the watchdog, with "?" for what is not known.
std::string lossless_text(const PortFacts& port) {
  const auto priority = [&](int dscp) {
    const bool known = port.dscp_priorities && port.dscp_priorities->value.at(dscp);
    return known ? std::to_string(*port.dscp_priorities->value.at(dscp)) : "?";
  };
  return fmt::format("pfc {} 26:{} 48:{} ecn {} watchdog {}", port.pfc ? priorities_text(port.pfc->value) : "?",
                     priority(26), priority(48), port.ecn ? priorities_text(port.ecn->value) : "?",
                     port.watchdog ? fmt::format("{}", port.watchdog->value) : "?");
}

constexpr std::string_view kJunosRoutes = R"(
inet.0: 5 destinations, 7 routes (4 active, 0 holddown, 1 hidden)
10.0.0.1/32        *[Direct/0] 1d 02:03:04
                    >  via lo0.0
10.1.0.0/16        *[Aggregate/130] 1d 02:03:04
                       Reject
10.1.1.0/24        *[Direct/0] 1d 02:03:04
                    >  via irb.10
                    [BGP/170] 1d 02:03:04, localpref 100
                    >  to 10.255.0.9 via et-0/0/9.0
10.2.0.0/24        @[BGP/170] 1d 02:03:04, localpref 100
                    >  to fe80::1 via et-0/0/1.0
                   #[Multipath/255] 1d 02:03:04
                    >  to fe80::1 via et-0/0/1.0
                       to 10.255.0.3 via ae0.0

inet6.0: 1 destinations, 1 routes (1 active, 0 holddown, 0 hidden)
)";

constexpr std::string_view kNxosRoutes = R"(IP Route Table for VRF "default"
10.0.0.1/32, ubest/mbest: 2/0, attached
    *via 10.0.0.1, Lo0, [0/0], 1d02h, local
    *via 10.0.0.1, Lo0, [0/0], 1d02h, direct
10.1.0.0/16, ubest/mbest: 1/0
    *via Null0, [220/0], 1d02h, bgp-65001, discard, tag 65001
10.1.1.0/24, ubest/mbest: 1/0, attached
    *via 10.1.1.1, Vlan10, [0/0], 1d02h, direct
     via 10.255.0.9, [20/0], 1d02h, bgp-65001, external
10.2.0.0/24, ubest/mbest: 2/0
    *via fe80::1%default, Eth1/1, [20/0], 1d02h, bgp-65001, external
    *via 10.255.0.3, [20/0], 1d02h, bgp-65001, external
10.3.0.0/24, ubest/mbest: 1/0
    *via 10.9.9.9%blue, [20/0], 1d02h, bgp-65001, external
IP Route Table for VRF "management"
)";

TEST_CASE("vendor CLI: only the routes in use are read") {
  const DeviceFacts junos = shown_by(kJunosRoutes);
  CHECK(table_text(junos) ==
        "10.0.0.1/32 local; 10.1.0.0/16 discard; 10.1.1.0/24 > irb.10; 10.2.0.0/24 > ae0@10.255.0.3 et-0/0/1@v6");
  CHECK(has_whole_table(junos));
  const DeviceFacts nxos = shown_by(kNxosRoutes);
  CHECK(table_text(nxos) ==
        "10.0.0.1/32 local; 10.1.0.0/16 discard; 10.1.1.0/24 > Vlan10; 10.2.0.0/24 > @10.255.0.3 Ethernet1/1@v6; "
        "10.3.0.0/24 elsewhere");
  CHECK(has_whole_table(nxos));
  CHECK_FALSE(
      has_whole_table(shown_by(replace_all(std::string(kJunosRoutes), "(4 active", "(5 active") + "me@leaf1> \n")));
  CHECK_FALSE(has_whole_table(shown_by(kNxosRoutes, "show ip route bgp vrf all")));
}

TEST_CASE("vendor CLI: a routing table that is cut at any byte is never whole") {
  for (std::size_t size = 0; size < kNxosRoutes.size(); ++size) {
    CHECK_FALSE(has_whole_table(shown_by(kNxosRoutes.substr(0, size))));
  }
  for (std::size_t size = 0; size < kJunosRoutes.size(); ++size) {
    CHECK_FALSE(has_whole_table(shown_by(kJunosRoutes.substr(0, size))));
  }
}

TEST_CASE("vendor CLI: VRFs and EVPN are noted, and management is not") {
  const DeviceFacts junos = shown_by(
      "blue.inet.0: 2 destinations, 2 routes (2 active, 0 holddown, 0 hidden)\n"
      "mgmt_junos.inet.0: 3 destinations, 3 routes (3 active, 0 holddown, 0 hidden)\n"
      "bgp.evpn.0: 9 destinations, 9 routes (9 active, 0 holddown, 0 hidden)\n");
  CHECK(junos.routing.vrfs.size() == 1);
  CHECK(junos.routing.vrfs.contains("blue"));
  CHECK(junos.routing.overlay);
  const std::string route = "0.0.0.0/0, ubest/mbest: 1/0\n    *via 10.9.0.1, [1/0], 1d02h, static\n";
  const DeviceFacts nxos = shown_by(fmt::format("{}{}IP Route Table for VRF \"blue\"\n{}", kNxosRoutes, route, route));
  CHECK(nxos.routing.vrfs.size() == 1);
  CHECK(nxos.routing.vrfs.contains("blue"));
}

TEST_CASE("vendor CLI: sessions") {
  const std::string junos =
      "Groups: 2 Peers: 4 Down peers: 1\n"
      "Peer   AS   InPkt   OutPkt   OutQ   Flaps Last Up/Dwn State|#Active/Received/Accepted/Damped...\n"
      "10.0.0.9  65000  9  9  0  0  7:50 Establ\n  bgp.evpn.0: 0/7/7/0\n"
      "10.255.0.1  4200000001  9  9  0  0  3w2d 4:19:15 1/2/2/0  0/0/0/0\n"
      "fe80::1%et-0/0/1.0  65002  9  9  0  0  9 Establ\n  inet.0: 1/1/1/0\n";
  CHECK(sessions_text(shown_by(junos)) == "10.255.0.1 4200000001 Established; et-0/0/1 65002 Established; cut");
  CHECK(sessions_text(shown_by(junos + "10.255.0.3  65003  0  0  0  1  2:05 Active\n")).ends_with("65003 Active"));
  const std::string nxos =
      "BGP summary information for VRF default, address family IPv4 Unicast\n"
      "BGP table version is 5, IPv4 Unicast config peers 2, capable peers 1\n"
      "Neighbor        V    AS MsgRcvd MsgSent   TblVer  InQ OutQ Up/Down  State/PfxRcd\n"
      "10.255.0.1      4 4200000001\n                  9       9        5    0    0    1d02h 12\n";
  CHECK(sessions_text(shown_by(nxos)) == "10.255.0.1 4200000001 Established; cut");
  CHECK(sessions_text(shown_by(nxos + "10.255.0.3 4 65003 0 0 0 0 0 never Shut (Admin)\n"))
            .ends_with("65003 Shut (Admin)"));
}

TEST_CASE("vendor CLI: Junos's ports and counters") {
  const DeviceFacts facts = shown_by(R"(Physical interface: et-0/0/1:2, Enabled, Physical link is Up
  Description: MTU: 1500, Speed: 1Gbps
  Link-level type: Ethernet, MTU: 9216, LAN-PHY mode, Speed: 200Gbps, BPDU Error: None,
  Input errors:
    Errors: 5, Drops: 6, Framing errors: 0,
  Output errors:
    Carrier transitions: 3, Collisions: 0
  Queue counters:       Queued packets  Transmitted packets      Dropped packets
    4                              100                   93                    7
    8                              100                   98                    2
  Ethernet FEC Mode  :                 FEC119
  Ethernet FEC statistics              Errors
    FEC Uncorrected Errors                  8
    FEC Uncorrected Errors Rate             1
  MAC statistics:                      Receive         Transmit
    CRC/Align errors                         4                0
  MAC Priority Flow Control Statistics:
    Priority :  3                            11               12
  Logical interface et-0/0/1:2.0 (Index 70) (SNMP ifIndex 520)
    Protocol aenet, AE bundle: ae3.0
Physical interface: et-0/0/2, Administratively down, Physical link is Down
  Link-level type: Ethernet, MTU: 1514, Speed: 800Gbps,
Queue: 4, Forwarding classes: RDMA
  Queued:
    Packets              :                    99                     0 pps
  Transmitted:
    Packets              :                    90                     0 pps
    ECN-CE packets       :                    13                     0 pps
)");
  const PortFacts& port = facts.ports.at("et-0/0/1:2");
  CHECK(port.mtu.value().value == 9202);
  CHECK(port.mbps.value().value == 200'000);
  CHECK(port.fec.value().value == Fec::rs);
  CHECK(facts.routing.interfaces.at("et-0/0/1:2").master == "ae3");
  CHECK_FALSE(facts.ports.at("et-0/0/2").enabled.value().value);
  CHECK_FALSE(facts.ports.at("et-0/0/2").mbps);
  CHECK(counts_text(facts, "et-0/0/1:2") ==
        "rx_errors 5, rx_drops 6, link_changes 3, queue_drops[4] 7, fec_uncorrected 8, crc_errors 4, "
        "rx_pfc_frames[3] 11, tx_pfc_frames[3] 12");
  CHECK(counts_text(facts, "et-0/0/2") == "queue_packets[4] 90, ecn_marks[4] 13");
  const std::string cut =
      "Physical interface: et-0/0/2, Enabled, Physical link is Up\n  Link-level type: Ethernet, MTU: 92";
  CHECK_FALSE(shown_by(cut).ports.at("et-0/0/2").mtu);
}

TEST_CASE("vendor CLI: NX-OS's queues") {
  const DeviceFacts facts = shown_by(R"(Egress Queuing for Ethernet1/5 [System]
|                              QOS GROUP 3                    |
|                   Tx Pkts |             900|               1|
| WRED/AFD & Tail Drop Pkts |               7|               0|
|                  ECN Pkts |              13|               0|
|                      CONTROL QOS GROUP                      |
|                   Tx Pkts |              55|               0|
Ingress Queuing for Ethernet1/5
Per Port Ingress Statistics
Ingress Overflow Drop Pkts                           2
Per Slice Ingress Statistics
Ingress Overflow Drop Pkts                          70
PFC_COS QOS_Group   TxPause             TxCount   RxPause             RxCount
      3         3  Inactive                  12    Active                  11
)");
  CHECK(
      counts_text(facts, "Ethernet1/5") ==
      "queue_packets[3] 900, queue_drops[3] 7, ecn_marks[3] 13, rx_drops 2, tx_pfc_frames[3] 12, rx_pfc_frames[3] 11");
}

TEST_CASE("vendor CLI: Junos's class of service") {
  std::string config;
  for (const std::string_view line : {
           "classifiers dscp c forwarding-class CNP loss-priority low code-points cs6",
           "classifiers dscp c forwarding-class RDMA loss-priority low code-points [ 011000 af31 ]",
           "forwarding-classes class CNP queue-num 3",
           "forwarding-classes class RDMA queue-num 4",
           "forwarding-classes class RDMA no-loss",
           "forwarding-classes class RDMA pfc-priority 3",
           "congestion-notification-profile p pfc-watchdog",
           "congestion-notification-profile p input dscp code-point 011010 pfc",
           "interfaces et-* congestion-notification-profile p",
           "interfaces et-* scheduler-map m",
           "interfaces et-* unit * classifiers dscp c",
           "scheduler-maps m forwarding-class RDMA scheduler s",
           "schedulers s drop-profile-map loss-priority any protocol any drop-profile d",
           "schedulers s explicit-congestion-notification",
       }) {
    config += fmt::format("set class-of-service {}\n", line);
  }
  const auto everywhere = [](const std::string& text) {
    return lossless_text(shown_by(text).network_switch.every_port);
  };
  // The lossy class in queue 3 is not taken for priority 3.
  CHECK(everywhere(config) == "pfc 3 26:3 48:0 ecn 3 watchdog true");
  CHECK(everywhere(replace_all(config, "RDMA no-loss", "RDMA queue-num 4")).starts_with("pfc none"));
  CHECK(everywhere(replace_all(config, "011010 pfc", "011000 pfc")).starts_with("pfc 3 26:0"));
  CHECK(everywhere(config + "deactivate class-of-service interfaces et-* congestion-notification-profile\n")
            .starts_with("pfc none"));
  for (std::size_t size = 0; size < config.size(); ++size) {
    const std::string known = everywhere(config.substr(0, size));
    CHECK_MESSAGE((known.find("none") == std::string::npos && known.find("false") == std::string::npos), size);
  }
  const DeviceFacts open =
      shown_by("class-of-service {\n    interfaces {\n        et-* {\n            scheduler-map m;\n");
  CHECK(open.problems.size() == 1);
  CHECK_FALSE(open.network_switch.every_port.pfc);
}

TEST_CASE("vendor CLI: NX-OS's policies") {
  const std::string config = R"(!Command: show running-config ipqos
class-map type qos match-any RDMA
  match dscp 24-26
class-map type qos match-all CNP
  match dscp cs6
policy-map type qos IN
  class RDMA
    set qos-group 2
  class CNP
    set qos-group 7
policy-map type queuing OUT
  class type queuing c-out-8q-q2
    random-detect minimum-threshold 150 kbytes maximum-threshold 3000 kbytes drop-probability 7 weight 0 ecn
policy-map type network-qos NQ
  class type network-qos c-8q-nq2
    pause pfc-cos 3
system qos
  service-policy type network-qos NQ
  service-policy type queuing output OUT

interface Ethernet1/1
  priority-flow-control mode on
  service-policy type qos input IN

)";
  const auto first_port = [](const std::string& text) { return lossless_text(shown_by(text).ports["Ethernet1/1"]); };
  CHECK(first_port(config) == "pfc 3 26:3 48:7 ecn 3 watchdog false");
  CHECK(first_port(replace_all(config, "\n", "\n\n")) == first_port(config));
  CHECK(first_port(replace_all(config, " ecn", "")) == "pfc 3 26:3 48:7 ecn none watchdog false");
  CHECK(first_port(replace_all(config, "  service-policy type qos input IN\n", "")).starts_with("pfc 3 26:0 48:0"));
  CHECK(first_port(replace_all(config, "dscp 24-26", "access-group name ROCE")).starts_with("pfc 3 26:? 48:?"));
  CHECK(first_port(config.substr(0, config.rfind("  service-policy"))) == "pfc ? 26:? 48:? ecn ? watchdog ?");
}

}  // namespace
}  // namespace weft::test
