#include <algorithm>
#include <set>

#include "evidence/detector.hpp"
#include "model/event_kinds.hpp"
#include "tests/support/support.hpp"

namespace weft::test {
namespace {

/// One output, the kind of output that it must be read as, and one line of `described` facts that it must give.
struct ReaderCase {
  std::string_view name;
  std::string_view kind;
  std::string_view text;
  std::string_view fact;
  std::string_view command{};
};

constexpr auto kReaderCases = std::to_array<ReaderCase>({
    {"lldpctl", "lldp",
     "lldp.eth2.via=LLDP\nlldp.eth2.chassis.name=leaf1\nlldp.eth2.port.ifname=swp7\nlldp.eth2.port.ttl=120\n",
     "eth2 sees leaf1 swp7"},
    {"sysfs", "kernel-files", "/sys/class/net/eth2/mtu:4200\n", "eth2 mtu 4200"},
    {"lspci", "lspci",
     "3b:00.0 Ethernet controller: Mellanox Technologies MT2910\n\t\tLnkSta:\tSpeed 32GT/s, Width x8\n",
     "0000:3b:00.0 width 8"},
    {"lspci -t", "lspci-tree", "-[0000:00]-+-01.0-[3b]----00.0  Mellanox Technologies ConnectX-7\n",
     "0000:3b:00.0 under 0000:00:01.0"},
    {"ip link", "ip-link", "4: eth2: <BROADCAST,UP,LOWER_UP> mtu 9000 qdisc mq state UP\n", "eth2 mtu 9000"},
    {"ip rule", "ip-routing",
     "0:\tfrom all lookup local\n101:\tfrom 10.0.0.1 lookup 101\n32766:\tfrom all lookup main\n", "3 rules"},
    {"ip route", "ip-routing",
     "10.0.0.0/8 via 10.0.0.0 dev eth2 table 101\nlocal 10.0.0.1 dev eth2 table local proto kernel\n", "1 routes",
     "ip route show table all"},
    {"a switch's ip route", "routing-table", "10.1.0.0/24 dev br0 proto kernel scope link\n", "a table of 1",
     "ip route"},
    {"ip nexthop", "routing-table", "id 3 group 1/2,3\n", "nexthop 3"},
    {"FRR routes", "routing-table",
     "Codes: K - kernel route, C - connected,\nC>* 10.1.0.0/24 is directly connected, br0, 1d\n", "a table of 1"},
    {"EOS routes", "routing-table",
     "Codes: C - connected, S - static, K - kernel,\n C        10.1.0.0/24 is directly connected, Vlan10\n",
     "a table of 1"},
    {"a switch's ip address", "switch-interfaces",
     R"([{"ifname":"br0","addr_info":[{"local":"10.1.0.1","prefixlen":24}]}])", "br0 has 10.1.0.1/24",
     "ip -details -json address show"},
    {"bridge vlan", "switch-interfaces", R"([{"ifname":"eth2","vlans":[{"vlan":10,"flags":["PVID"]}]}])",
     "eth2 untagged 10"},
    {"EOS switchports", "switch-interfaces",
     R"({"switchports":{"Port-Channel1":{"enabled":true,"switchportInfo":{"mode":"access","accessVlanId":10}}}})",
     "Port-Channel1 untagged 10"},
    {"nv show qos roce", "nvue-roce", "                    operational  applied\npfc\n  pfc-priority      2\n",
     "every port pfc 00000100", "nv show qos roce"},
    {"/proc/net/bonding", "bonding", "Slave Interface: eth2\nMII Status: up\nLink Failure Count: 7\n",
     "eth2 Link Failure Count 7"},
    {"rccl.conf", "system", "/etc/rccl.conf:NCCL_IB_TC=106\n", "1 variables"},
    {"a LAG in the log", "mlx5-lag", "mlx5_core 0000:3b:00.0: shared_fdb:0 mode:hash\n", "0000:3b:00.0 picks hash"},
    {"ethtool", "ethtool-settings", "Settings for eth2:\n\tSpeed: 200000Mb/s\n", "eth2 mbps 200000"},
    {"dcb", "dcb", "prio-pfc 0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off\n", "eth2 pfc 00001000",
     "dcb pfc show dev eth2"},
    {"ibv_devinfo", "ibv-devinfo", "hca_id:\tmlx5_2\n\t\tport:\t1\n\t\t\tactive_mtu:\t\t1024 (3)\n", "mlx5_2 mtu 1024"},
    {"ibstat", "ibstat", "CA 'mlx5_2'\n\tPort 1:\n\t\tState: Down\n", "mlx5_2 active false"},
    {"ibdev2netdev", "rdma-devices", "mlx5_2 port 1 ==> eth2 (Up)\n", "mlx5_2 active true"},
    {"nvidia-smi topo", "gpu-topology", "\tGPU0\tNIC0\tCPU Affinity\nGPU0\t X \tPXB\t0-15\nNIC0\tPXB\t X \n",
     "GPU0 to NIC0 PXB"},
    {"NCCL's topology", "nccl-topology",
     "<system version=\"1\">\n<cpu numaid=\"0\">\n<pci busid=\"0000:10:00.0\" class=\"0x060400\">\n"
     "<pci busid=\"0000:12:00.0\" class=\"0x020000\"/>\n</pci>\n</cpu>\n</system>\n",
     "0000:12:00.0 under 0000:10:00.0"},
    {"env", "system", "HOME=/root\n", "0 variables", "env"},
    {"ulimit", "system", "64\n", "memlock 65536", "ulimit -l"},
    {"lsmod", "system", "Module                  Size  Used by\nmlx5_ib               466944  0\n", "module mlx5_ib"},
    {"uname", "system", "Linux gpu1 6.8.0-40-generic #40 SMP x86_64\n", "host kernel 6.8.0-40-generic"},
    {"ethtool -S of mlx5", "ethtool-counters", "NIC statistics:\n     rx_crc_errors_phy: 17\n",
     "eth2 rx_crc_errors_phy 17", "ethtool -S eth2"},
    {"ethtool -S of bnxt", "ethtool-counters", "NIC statistics:\n     rx_fcs_err_frames: 18\n",
     "eth2 rx_fcs_err_frames 18", "ethtool -S eth2"},
    {"ethtool -S of ionic", "ethtool-counters", "NIC statistics:\n     frames_rx_bad_fcs: 19\n",
     "eth2 frames_rx_bad_fcs 19", "ethtool -S eth2"},
    {"hw_counters", "sysfs-counters", "/sys/class/infiniband/mlx5_2/ports/1/hw_counters/out_of_sequence:31\n",
     "mlx5_2 out_of_sequence 31"},
    {"ethtool -S of mlx4", "ethtool-counters", "NIC statistics:\n     tx_pause_duration_prio_3: 20\n",
     "eth2 tx_pause_duration_prio_# 20", "ethtool -S eth2"},
    {"ethtool -S of hns3", "ethtool-counters", "NIC statistics:\n     mac_rx_pfc_pri3_pkt_num: 21\n",
     "eth2 mac_rx_pfc_pri#_pkt_num 21", "ethtool -S eth2"},
    {"hw_counters of irdma", "sysfs-counters", "/sys/class/infiniband/irdma0/ports/1/hw_counters/cnpSent:8\n",
     "irdma0 cnpSent 8"},
    {"a name with blanks", "sysfs-counters", "/sys/class/infiniband/irdma0/ports/1/hw_counters/RNR sent:9\n",
     "irdma0 RNR sent 9"},
    {"hw_counters of a whole device", "sysfs-counters", "/sys/class/infiniband/mana_0/hw_counters/sent_cnps:5\n",
     "mana_0 sent_cnps 5"},
    {"AER counters under their function", "log", "== 0000:3b:00.0\nRxErr 70\nBadTLP 2\nTOTAL_ERR_COR 72\n",
     "0000:3b:00.0 aer_corrected_total 72"},
    {"rdma statistic", "rdma-statistic", "link rxe0/1 sent_pkts 900 rcvd_seq_err 4\n", "rxe0 rcvd_seq_err 4"},
    {"ethtool -m", "ethtool-module", "\tModule temperature : 41.50 degrees C / 106.70 degrees F\n",
     "eth2 temperature 41.5", "ethtool -m eth2"},
    {"perfquery", "infiniband-counters", "# Port counters: Lid 5 port 1\nLinkDownedCounter:.......3\n",
     "Lid 5/1 LinkDownedCounter 3"},
    {"a table of PFC frames", "switch-counters", "Port    RxPfc   TxPfc\nEt1/1   12      0\n", "Et1/1 RxPfc 12"},
    {"ifconfig", "system", "eth2: flags=4163<UP,BROADCAST,RUNNING>  mtu 1500\n", "eth2 mtu 1500"},
    {"nmcli", "system", "GENERAL.DEVICE:   eth2\nGENERAL.MTU:   4200\n", "eth2 mtu 4200"},
    {"ip -brief link", "system", "eth2   DOWN   02:00:00:00:00:01 <NO-CARRIER,BROADCAST,UP>\n", "eth2 up false"},
    {"a line of ibv_devinfo", "system", "active_mtu: 1024 (3)\n", "mlx5_2 mtu 1024",
     "ibv_devinfo -d mlx5_2 | grep active_mtu"},
    {"ibv_devices", "system", "    device          node GUID\n    ------       ----------------\n",
     "RDMA devices listed"},
    {"a counter in prose", "ethtool-counters", "we saw rx_crc_errors_phy: 5 -> 90 overnight\n",
     " rx_crc_errors_phy 90"},
    {"another driver's counter", "ethtool-counters", "Receive CRC errors: 44\n", " CRC errors 44"},
    {"mlnx_qos", "mlnx-qos", "PFC configuration:\n\tpriority 0 1 2 3 4 5 6 7\n\tenabled 0 0 0 1 0 0 0 0\n",
     "eth2 pfc 00001000", "mlnx_qos -i eth2"},
    {"mlxconfig", "mlnx-qos", "    ROCE_CC_PRIO_MASK_P1      8\n", "0000:3b:00.0 ecn 00001000",
     "mlxconfig -d 0000:3b:00.0 q"},
    {"mlxreg", "mlnx-qos", "adaptive_routing_forced_en | 0x00000001\n", "0000:3b:00.0 adaptive true",
     "mlxreg -d 3b:00.0 --reg_name ROCE_ACCL --get"},
    {"mlxlink", "mlxlink", "Raw Physical BER                : 2E-5\n", "mlx5_2 ber 2e-05", "mlxlink -d mlx5_2 -c"},
    {"nicctl", "nicctl", "NIC : card1 (0000:41:00.0)\nClassification type : DSCP\nPFC priority bitmap : 0x8\n",
     "0000:41:00.0 pfc 00001000"},
    {"SONiC's neighbours", "lldp",
     "LocalPort  RemoteDevice  RemotePortID\nEthernet0  spine1        etp3\nTotal entries displayed:  1\n",
     "Ethernet0 sees spine1 etp3"},
    {"SONiC's config", "sonic-config", R"({"DEVICE_METADATA": {}, "PORT": {"Ethernet0": {"mtu": "9100"}}})",
     "Ethernet0 mtu 9100"},
    {"SONiC's ports", "port-status",
     "Interface  Lanes  Speed  MTU  FEC  Oper  Admin\nEthernet0  0,1  400G  9100  rs  down  up\n",
     "Ethernet0 up false"},
    {"SONiC's counters", "sonic-counters", "IFACE  STATE  RX_ERR\n-----  -----  ------\nEthernet0  U  1,200\n",
     "Ethernet0 RX_ERR 1200"},
    {"SONiC's watermarks", "sonic-counters",
     "Ingress headroom per PG:\nPort  PG0  PG3\n----  ---  ---\nEthernet0  0  4096\n", "Ethernet0 headroom PG# 4096"},
    {"SONiC's watchdog", "sonic-watchdog-timers",
     "PORT  ACTION  DETECTION TIME  RESTORATION TIME\n----  ----  ----  ----\nEthernet0  drop  200  400\n",
     "Ethernet0 watchdog drop"},
    {"SONiC's optics", "sonic-transceivers", "Ethernet0: SFP EEPROM detected\n        RX1Power: -2.5dBm\n",
     "Ethernet0 rx_power -2.5"},
    {"Junos's neighbours", "lldp",
     "Local Interface  Parent Interface  Chassis Id  Port info  System Name\n"
     "et-0/0/1  -  02:00:00:00:00:01  swp3  spine1\n",
     "et-0/0/1 sees spine1 swp3"},
    {"Junos's release", "switch-release", "Junos: 23.4R2-S3.11-EVO\n", "release 23.4R2-S3.11-EVO"},
    {"Junos's ports", "port-status", "Physical interface: et-0/0/1, Enabled, Physical link is Down\n",
     "et-0/0/1 up false"},
    {"Junos's terse ports", "port-status", "Interface  Admin Link Proto  Local\net-0/0/1  up  down\n",
     "et-0/0/1 up false"},
    {"Junos's VLANs", "switch-interfaces",
     "VLAN Name: a  State: Active\nTag: 7\n    ae1.0*,untagged,access\nNumber of interfaces: Tagged 0, Untagged 1\n",
     "ae1 untagged 7"},
    {"Junos's optics", "junos-transceivers",
     "Physical interface: et-0/0/1\n  Lane 0\n    Laser receiver power  :  0.5 mW / -3.01 dBm\n",
     "et-0/0/1 rx_power -3.01"},
    {"Junos's sessions", "bgp-summary", "Groups: 1 Peers: 1 Down peers: 1\n10.0.0.1  65001  0  0  0  0  2:05 Active\n",
     "10.0.0.1 AS 65001 Active"},
    {"Junos's routes", "routing-table",
     "inet.0: 1 destinations, 1 routes (1 active, 0 holddown, 0 hidden)\n10.0.0.0/8  *[Static/5] 1d\n  Discard\n",
     "a table of 1"},
    {"Junos's QoS", "junos-qos", "class-of-service {\n interfaces {\n  et-0/0/1 {\n   scheduler-map m;\n  }\n }\n}\n",
     "et-0/0/1 pfc 00000000"},
    {"NX-OS's release", "switch-release", "  NXOS: version 10.4(5)\n", "release 10.4(5)"},
    {"NX-OS's ports", "port-status", "Ethernet1/1 is up\n  MTU 9216 bytes, BW 400000000 Kbit\n",
     "Ethernet1/1 mtu 9216"},
    {"NX-OS's table of ports", "port-status", "Eth1/1  --  connected routed  full  400G  QSFP-DD\n",
     "Ethernet1/1 mbps 400000"},
    {"NX-OS's FEC", "port-status",
     "Name  Ifindex  Admin-fec  Oper-fec  Status  Speed  Type\nEth1/1  0x1a000000  auto  cl74  connected  25G  SFP\n",
     "Ethernet1/1 fec baser"},
    {"NX-OS's VLANs", "switch-interfaces",
     "Name: Ethernet1/1\n  Switchport: Enabled\n  Access Mode VLAN: 7 (a)\n  Trunking VLANs Allowed: 1-4094\n",
     "Ethernet1/1 untagged 7"},
    {"NX-OS's addresses", "switch-interfaces",
     "Vlan7, Interface status: protocol-up/link-up/admin-up\n  IP address: 10.0.0.1, IP subnet: 10.0.0.0/24\n",
     "Vlan7 has 10.0.0.1/24"},
    {"NX-OS's sessions", "bgp-summary",
     "BGP summary information for VRF default, address family IPv4 Unicast\n10.0.0.1 4 65001 0 0 0 0 0 never Idle\n",
     "10.0.0.1 AS 65001 Idle"},
    {"NX-OS's routes", "routing-table",
     "IP Route Table for VRF \"default\"\n10.0.0.0/8, ubest/mbest: 1/0\n    *via Null0, [1/0], 1d02h, static\n",
     "a table of 1"},
    {"NX-OS's QoS", "nxos-qos",
     "!Command: show running-config ipqos\ninterface Ethernet1/1\n  priority-flow-control mode off\n\n",
     "Ethernet1/1 pfc 00000000"},
    {"NX-OS's PFC", "nxos-qos switch-counters",
     "Port  Mode Oper(VL bmap)  RxPPP  TxPPP\nEthernet1/1  On  On  (28)  0  0\n", "Ethernet1/1 pfc 00101000",
     "show interface priority-flow-control"},
    {"NX-OS's queues", "nxos-counters", "Ingress Queuing for Ethernet1/1\nIngress Overflow Drop Pkts  4\n",
     "Ethernet1/1 Ingress Overflow Drop Pkts 4"},
    {"NX-OS's neighbours", "lldp",
     "Device ID  Local Intf  Hold-time  Capability  Port ID\nspine1  Eth1/1  120  BR  swp3\n"
     "Total entries displayed: 1\n",
     "Eth1/1 sees spine1 swp3"},
    {"NX-OS's optics", "nxos-transceivers",
     "Ethernet1/7\n    transceiver is present\n  Rx Power  -3.25 dBm  2.00 dBm  -13.90 dBm  -1.00 dBm  -9.90 dBm\n",
     "Ethernet1/7 rx_power -3.25"},
    {"EOS's neighbours", "lldp", "Port  Neighbor Device ID  Neighbor Port ID  TTL\nEt1/1  spine1  Ethernet3/1  120\n",
     "Et1/1 sees spine1 Ethernet3/1"},
    {"EOS's config", "eos-config", "! Command: show running-config\ninterface Ethernet1/1\n   mtu 9214\nend\n",
     "Ethernet1/1 mtu 9214"},
    {"EOS's ports", "port-status",
     "Port  Name  Status  Vlan  Duplex  Speed  Type\nEt1/1  connected  routed  full  400G  400GBASE-DR4\n",
     "Ethernet1/1 mbps 400000"},
    {"EOS's counters", "eos-counters", R"({"interfaceErrorCounters": {"Ethernet1/1": {"fcsErrors": 6}}})",
     "Ethernet1/1 fcsErrors 6"},
    {"EOS's sessions", "bgp-summary",
     "BGP summary information for VRF default\n  10.0.0.1  4  65001  9  9  0  0  01:00:00  Active\n",
     "10.0.0.1 AS 65001 Active"},
    {"EOS's optics", "eos-transceivers",
     "Port  (Celsius)  (Volts)  (mA)  (dBm)  (dBm)  Last Update\nEt1  33.0  3.3  7.0  -1.0  -4.5  0:00:01 ago\n",
     "Ethernet1 rx_power -4.5"},
    {"NVUE's config", "nvue-config", "nv set interface swp1-2 link mtu 9000\n", "swp2 mtu 9000"},
    {"NVUE's neighbours", "lldp", "Interface  Speed  Remote Host  Remote Port\nswp1       400G   spine1       swp3\n",
     "swp1 sees spine1 swp3"},
    {"NVUE's JSON", "port-status", R"({"swp1": {"link": {"mtu": 9216}}})", "swp1 mtu 9216"},
    {"NVUE's counters", "nvue-counters", "rx-pfc-stats\n  pause-packets  21\n", "swp1 rx-pfc-stats pause-packets 21",
     "nv show interface swp1 qos roce counters"},
    {"NVUE's optics", "nvue-transceivers", "cable-type : Optical module\nch-1-rx-power : 0.5 mW / -3.01 dBm\n",
     "swp1 rx_power -3.01", "nv show platform transceiver swp1"},
    {"FRR's config", "frr-config", "frr version 8.4\nrouter bgp 65001\n bgp router-id 10.0.0.1\nend\n",
     "set router bgp 65001"},
    {"permanent neighbours", "permanent-neighbours", "169.254.0.1 dev swp1 lladdr 02:00:00:00:00:01 PERMANENT\n",
     "swp1 has a permanent neighbour"},
    {"FRR's sessions", "bgp-summary",
     "IPv4 Unicast Summary (VRF default):\nNeighbor V AS MsgRcvd MsgSent TblVer InQ OutQ Up/Down State/PfxRcd\n"
     "swp1 4 65002 9 9 0 0 0 01:00:00 12\nTotal number of neighbors 1\n",
     "swp1 AS 65002 Established"},
});

/// Facts as short lines of text.
struct FactLines {
  std::set<std::string> lines;

  template <typename... Words>
  void add(const Words&... words) {
    lines.insert(join({fmt::format("{}", words)...}, " "));
  }

  template <typename T>
  void add_known(std::string_view subject, std::string_view name, const Fact<T>& fact) {
    if (!fact) {
      return;
    }
    if constexpr (std::is_same_v<T, Priorities>) {
      add(subject, name, fact->value.to_string());
    } else {
      add(subject, name, fact->value);
    }
  }

  void add_host(const HostFacts& host) {
    for (const auto& [address, function] : host.pci.functions) {
      add_known(address, "width", function.width);
      add(address, "under", function.parent);
      add_known(address, "picks", function.logged_port_selection);
      add_known(address, "adaptive", function.out_of_order);
    }
    for (const auto& [name, port] : host.rdma) {
      add_known(name, "mtu", port.mtu);
      add_known(name, "active", port.active);
    }
    for (const GpuRow& row : host.gpu_rows) {
      for (const auto& [nic, distance] : row.nics) {
        add(row.gpu, "to", nic, name_of(distance));
      }
    }
    for (const MemoryLimit& limit : host.memlock) {
      add("memlock", limit.bytes.value_or(-1));
    }
    for (const auto& module : host.modules) {
      add("module", module.first);
    }
    if (host.environment) {
      add(host.environment->size(), "variables");
    }
    if (host.source_rules) {
      add(host.source_rules->value.size(), "rules");
    }
    if (host.routes) {
      add(host.routes->value.size(), "routes");
    }
    if (host.rdma_listed) {
      add("RDMA devices listed");
    }
    add_known("host", "kernel", host.kernel);
  }

  void add_links(const LinkFacts& links) {
    for (const SamplesByName* counters : {&links.counters, &links.rdma_counters}) {
      for (const auto& [port, samples] : *counters) {
        for (const CounterSample& sample : samples) {
          add(port, sample.name->pattern, sample.value);
        }
      }
    }
    for (const auto& [port, module] : links.modules) {
      for (const Level& level : module.levels) {
        add(port, name_of(level.quantity), level.value);
      }
    }
    for (const auto& [port, signal] : links.signals) {
      add_known(port, "ber", signal.before_fec);
    }
    for (const auto& [port, timers] : links.watchdogs) {
      add(port, "watchdog", timers.action);
    }
  }
};

std::set<std::string> described(const DeviceFacts& facts) {
  FactLines out;
  for (const Neighbour& row : facts.neighbours.value_or(std::vector<Neighbour>{})) {
    out.add(row.local_port, "sees", row.remote_system, row.remote_port);
  }
  for (const auto& [name, port] : facts.ports) {
    out.add_known(name, "up", port.up);
    out.add_known(name, "mtu", port.mtu);
    out.add_known(name, "mbps", port.mbps);
    out.add_known(name, "pfc", port.pfc);
    out.add_known(name, "ecn", port.ecn);
    if (port.fec) {
      out.add(name, "fec", name_of(port.fec->value));
    }
  }
  if (facts.network_switch.release) {
    out.add("release", facts.network_switch.release->value);
  }
  out.add_known("every port", "pfc", facts.network_switch.every_port.pfc);
  for (const auto& object : facts.routing.nexthop_objects) {
    out.add("nexthop", object.first);
  }
  if (facts.routing.table) {
    out.add("a table of", facts.routing.table->routes.size());
  }
  for (const auto& [name, entry] : facts.routing.interfaces) {
    out.add(name, "untagged", entry.untagged);
    for (const Prefix& address : entry.addresses) {
      out.add(name, "has", address.text());
    }
  }
  for (const BgpPeer& peer : facts.network_switch.bgp.value_or(BgpTable{}).peers) {
    out.add(peer.name, "AS", peer.asn, peer.state);
  }
  for (const auto& config : facts.network_switch.configs) {
    for (const auto& setting : config.second.settings) {
      out.add("set", setting.text);
    }
  }
  for (const auto& event : facts.logs.events) {
    out.add(event.first.pci, name_of(event.first.kind), event.first.number(EventField::count));
  }
  if (facts.network_switch.neighbours) {
    for (const auto& entry : facts.network_switch.neighbours->macs) {
      out.add(entry.first.first, "has a permanent neighbour");
    }
  }
  out.add_host(facts.host);
  out.add_links(facts.links);
  return out.lines;
}

DeviceFacts facts_in(std::string_view text, std::string_view command = {}) {
  DeviceFacts facts;
  CHECK(read_evidence(text, "output.txt", facts, std::string(command)));
  settle(facts);
  return facts;
}

/// The readers that get a case: by their marks or, for JSON, each that has a mark in it and reads it.
std::vector<const Reader*> readers_of(const ReaderCase& each) {
  Excerpt excerpt(each.text, "output.txt");
  excerpt.command = each.command;
  std::vector<const Reader*> readers;
  if (!excerpt.is_json()) {
    for (const Piece& piece : detect_pieces(excerpt)) {
      readers.push_back(piece.reader);
    }
    return readers;
  }
  for (const Reader& reader : all_readers()) {
    DeviceFacts facts;
    const auto is_there = [&](std::string_view mark) { return excerpt.has(mark); };
    if (std::ranges::any_of(reader.json, is_there) && read_with(reader, excerpt, facts)) {
      readers.push_back(&reader);
    }
  }
  return readers;
}

TEST_CASE("each output goes to one reader, which gives its facts") {
  for (const ReaderCase& each : kReaderCases) {
    const DeviceFacts facts = facts_in(each.text, each.command);
    const std::set<std::string> lines = described(facts);
    INFO(each.name, " gave: ", join({lines.begin(), lines.end()}, "; "));
    CHECK(readers_of(each).size() == 1);
    CHECK(join(facts.kinds, " ") == each.kind);
    CHECK(lines.contains(std::string(each.fact)));
    CHECK(facts.problems.empty());
  }
}

TEST_CASE("every reader has a case") {
  std::set<const Reader*> tried;
  for (const ReaderCase& each : kReaderCases) {
    const std::vector<const Reader*> readers = readers_of(each);
    tried.insert(readers.begin(), readers.end());
  }
  for (const Reader& reader : all_readers()) {
    INFO(reader.parts.front().kind, ": ", reader.heading, reader.line, reader.command);
    CHECK(tried.contains(&reader));
  }
}

TEST_CASE("each output of a paste is read with the command above it") {
  const DeviceFacts facts = facts_in(
      "root@gpu1:~# ethtool -S eth2\nNIC statistics:\n     rx_crc_errors_phy: 17\n"
      "root@gpu1:~# ethtool -S eth3\nNIC statistics:\n     rx_crc_errors_phy: 0\n"
      "root@gpu1:~# ulimit -l\n64\n"
      "root@gpu1:~# ibdev2netdev\nmlx5_2 port 1 ==> eth2 (Down)\n");
  CHECK(described(facts) == std::set<std::string>{"eth2 rx_crc_errors_phy 17", "eth3 rx_crc_errors_phy 0",
                                                  "memlock 65536", "mlx5_2 active false"});
}

TEST_CASE("no line of two outputs in a row goes to two readers, or to none") {
  for (const ReaderCase& first : kReaderCases) {
    for (const ReaderCase& second : kReaderCases) {
      const std::string text = fmt::format("{}{}", first.text, second.text);
      const Excerpt excerpt(text, "output.txt");
      if (!first.command.empty() || excerpt.is_json()) {
        continue;
      }
      std::vector<int> owners(excerpt.lines.size());
      for (const Piece& piece : detect_pieces(excerpt)) {
        for (const std::size_t line : piece.lines) {
          ++owners.at(line);
        }
      }
      INFO(first.name, ", then ", second.name);
      CHECK(std::ranges::count(owners, 1) == std::ssize(owners));
    }
  }
}

}  // namespace
}  // namespace weft::test
