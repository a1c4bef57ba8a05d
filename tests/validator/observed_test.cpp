#include "evidence/detector.hpp"
#include "tests/support/support.hpp"
#include "validator/judge.hpp"

namespace weft::test {
namespace {

Plan rail_design(std::string_view nic = "ports: 1, speed: 200G") {
  return make_plan(spec_of("kind: roft", hosts_of(8, 4, nic), "ports: 16, speed: 200G"));
}

/// A healthy fabric that shares no value with weft's defaults: numbered BGP, MTU 8000 and DSCP 40 on priority 5.
struct OthersFabric {
  Plan plan;
  Fabric& fabric = plan.fabric;
  Table<DeviceId, DeviceFacts> facts;

  explicit OthersFabric(Plan made = rail_design()) : plan(std::move(made)), facts(plan.fabric.devices.size()) {
    for (const DeviceId id : fabric.devices.ids()) {
      fabric.devices[id].observed = true;
      facts[id].kinds = {"test"};
      if (fabric.devices[id].is_host()) {
        facts[id].host.environment = HostFacts::Settings{{"NCCL_IB_TC", {"162", {}}}};
      } else {
        facts[id].network_switch.bgp = BgpTable{"bgp.json", {}, true};
      }
    }
    for (const PortId id : fabric.ports.ids()) {
      add_port(id);
    }
  }

  [[nodiscard]] Ipv4 address(PortId id) const {
    return Ipv4{0xac10'0000} + static_cast<std::uint32_t>(2 * index_of(fabric.ports[id].link)) +
           static_cast<std::uint32_t>(id == fabric.link_of(id).b);
  }

  void add_port(PortId id) {
    PortFacts& own = port(id);
    own.up = own.trusts_dscp = own.watchdog = Seen<bool>{true, {}};
    own.mtu = {fabric.device_of(id).is_host() ? 8000 : 9216, {}};
    own.mbps = {100'000, {}};
    own.fec = {Fec::baser, {}};
    own.pfc = own.ecn = Seen<Priorities>{Priorities(1 << 5), {}};
    DscpMap& priorities = own.dscp_priorities.emplace().value;
    priorities[0] = 0;
    priorities[26] = 3;
    priorities[40] = 5;
    if (!fabric.link_of(id).is_host_link()) {
      device(id).routing.interfaces[fabric.port_name(id)].addresses = {{address(id), 31}};
      peers(id).push_back({address(fabric.far_end(id)).text(), "Established", true, 7, 4, {}});
      peers(id).back().hostname = fabric.devices[fabric.peer(id)].name;
    }
  }

  DeviceFacts& device(PortId id) { return facts[fabric.ports[id].device]; }
  PortFacts& port(PortId id) { return device(id).ports[fabric.port_name(id)]; }
  std::vector<BgpPeer>& peers(PortId id) { return device(id).network_switch.bgp->peers; }
  BgpPeer& session(PortId id) {
    return *std::ranges::find(peers(id), address(fabric.far_end(id)).text(), &BgpPeer::name);
  }
  void remove_session(PortId id) { peers(id).erase(peers(id).begin() + (&session(id) - peers(id).data())); }
  [[nodiscard]] const Link& host_link() const {
    return *std::find_if(fabric.links.begin(), fabric.links.end(), std::mem_fn(&Link::is_host_link));
  }
  [[nodiscard]] const Link& uplink() const {
    return *std::find_if_not(fabric.links.begin(), fabric.links.end(), std::mem_fn(&Link::is_host_link));
  }
  /// Exchanges the switch ends of a host's first two cables.
  void cross_cables() {
    const PortId first = host_link().a;
    Link& one = fabric.links[fabric.ports[first].link];
    Link& two = fabric.links[fabric.ports[static_cast<PortId>(index_of(first) + 1)].link];
    std::swap(fabric.ports[one.b].link, fabric.ports[two.b].link);
    std::swap(one.b, two.b);
  }

  [[nodiscard]] Verdict judge() const {
    const Intent intent{&fabric, plan.configs(), {}, {}};
    const std::unique_ptr<Judge> rules = switch_judge(intent);
    for (const DeviceId id : fabric.devices.ids()) {
      rules->observe({index_of(id), id, facts[id]});
    }
    return rules->finish();
  }

  /// "id severity device port" of each finding, none of which may send the owner to weft's own config.
  [[nodiscard]] std::string found() const {
    Strings lines;
    for (const Finding& finding : judge().findings) {
      for (const char* word : {"plan", "render", "deploy"}) {
        CHECK((finding.summary + finding.fix).find(word) == std::string::npos);
      }
      lines.emplace_back(trim(
          fmt::format("{} {} {} {}", name_of(finding.id), name_of(finding.severity), finding.device, finding.port)));
    }
    return join(lines, "; ");
  }
  [[nodiscard]] std::string at(std::string_view what, PortId id) const {
    return fmt::format("{} {}", what, fabric.describe(id));
  }
};

TEST_CASE("observed: a healthy fabric of any design is clean, whatever its values") {
  for (const auto make :
       {+[] { return rail_design(); }, +[] { return rail_design("ports: 2, speed: 200G"); },
        +[] { return zcube(16, 4, 8); },
        +[] { return make_plan(spec_of("kind: zcube", hosts_of(9, 4), "ports: 16, speed: 200G")); }}) {
    const OthersFabric other(make());
    CHECK(other.found() == "");
    Verdict verdict = other.judge();
    for (const char* check : {"mtu", "speed", "fec", "pfc", "dscp", "switch-ecn", "pfc-watchdog"}) {
      CHECK(verdict.tally(check).passed == static_cast<int>(other.fabric.links.size()));
    }
    CHECK(verdict.tally("bgp-session").passed > 0);
    CHECK_FALSE(verdict.checks.contains("config"));
  }
}

TEST_CASE("observed: a numbered session is placed on its link") {
  OthersFabric other;
  const Link& link = other.uplink();
  SUBCASE("down") {
    other.session(link.b).established = false;
    CHECK(other.found() == other.at("bgp-session-down error", link.b));
  }
  SUBCASE("configured at neither end") {
    other.remove_session(link.a);
    other.remove_session(link.b);
    CHECK(other.found() == other.at("bgp-session-down error", link.a));
  }
  SUBCASE("no link has one") {
    for (const PortId id : other.fabric.ports.ids()) {
      other.device(id).network_switch.bgp = BgpTable{"bgp.json", {}, true};
    }
    CHECK(other.found() == "");
  }
  SUBCASE("through a LAG") {
    auto& interfaces = other.device(link.a).routing.interfaces;
    interfaces["po1"] = std::exchange(interfaces[other.fabric.port_name(link.a)], {.master = "po1"});
    other.session(link.a).established = false;
    CHECK(other.found() == other.at("bgp-session-down error", link.a));
  }
  SUBCASE("by host name, also on a managed switch") {
    const int sessions = other.judge().tally("bgp-session").passed;
    for (const DeviceId id : other.fabric.devices.ids()) {
      other.facts[id].routing.interfaces.clear();
      other.fabric.devices[id].observed = false;
    }
    CHECK(other.judge().tally("bgp-session").passed == sessions);
  }
  SUBCASE("on no link") {
    other.peers(link.a).push_back({"192.0.2.1", "Idle (Admin)", false, 7, {}, {}});
    CHECK(other.found() == "");
    other.peers(link.a).back().state = "Active";
    CHECK(other.found() == "bgp-session-down warning " + other.fabric.device_of(link.a).name);
  }
}

TEST_CASE("observed: the MTU must carry what hosts send") {
  OthersFabric other;
  const Link& host = other.host_link();
  const PortId up = other.uplink().b;
  SUBCASE("a narrow hop") {
    other.port(up).mtu->value = 7999;
    CHECK(other.found() == other.at("mtu-mismatch error", up));
  }
  SUBCASE("a port that is odd, but wide enough") {
    other.port(up).mtu->value = 9000;
    CHECK(other.found() == other.at("mtu-mismatch warning", up));
  }
  SUBCASE("another way of counting") {
    other.port(up).mtu->value = 9214;
    other.port(host.b).mtu->value = 8000;
    CHECK(other.found() == "");
  }
  SUBCASE("an odd host") {
    other.port(host.a).mtu->value = 1500;
    CHECK(other.found() == other.at("mtu-mismatch error", host.a));
  }
  SUBCASE("a narrow VLAN interface") {
    DeviceFacts& leaf = other.device(host.b);
    leaf.routing.interfaces[other.fabric.port_name(host.b)].untagged = 10;
    leaf.routing.interfaces["Vlan10"] = {.kind = InterfaceKind::vlan, .addresses = {{{1}, 24}}, .vlan = 10};
    leaf.ports["Vlan10"].mtu = {1500, {}};
    CHECK(other.found() == other.at("mtu-mismatch error", host.b));
  }
}

TEST_CASE("observed: speed and FEC are held against the other end and like links") {
  OthersFabric other;
  const Link& link = other.uplink();
  other.port(link.a).mbps->value = other.port(link.b).mbps->value = 50'000;
  other.port(link.b).fec->value = Fec::none;
  CHECK(other.found() == other.at("speed-mismatch warning", link.a) + "; " + other.at("fec-mismatch error", link.b));
}

TEST_CASE("observed: the DSCP that hosts send is lossless at every hop") {
  OthersFabric other;
  const PortId up = other.uplink().b;
  const std::string name = other.fabric.device_of(up).name;
  SUBCASE("PFC") {
    other.port(up).pfc->value = 1 << 3;
    CHECK(other.found() == other.at("pfc-mismatch error", up));
  }
  SUBCASE("the map") {
    other.port(up).dscp_priorities->value[40] = 1;
    CHECK(other.found() == other.at("dscp-mismatch error", up));
  }
  SUBCASE("trust") {
    other.port(up).trusts_dscp->value = false;
    CHECK(other.found() == other.at("dscp-mismatch error", up));
  }
  SUBCASE("ECN and the watchdog") {
    other.port(up).ecn->value = 1 << 3;
    other.port(up).watchdog->value = false;
    CHECK(other.found() == other.at("ecn-off warning", up) + "; " + other.at("pfc-watchdog-off warning", up));
  }
  SUBCASE("what is not shown is unknown, unless the whole switch shows it") {
    other.port(up).ecn.reset();
    CHECK(other.found() == "evidence-missing unknown " + name);
    other.device(up).network_switch.every_port.ecn = {Priorities(1 << 5), {}};
    CHECK(other.found() == "");
  }
  SUBCASE("one host sends another DSCP") {
    const PortId host = other.host_link().a;
    other.device(host).host.environment->at("NCCL_IB_TC").value = "106";
    const std::vector<Finding> findings = other.judge().findings;
    REQUIRE(findings.size() == 4);
    CHECK(findings[3].device == other.fabric.device_of(host).name);
    CHECK(findings[3].expected == "DSCP 40");
  }
  SUBCASE("no host shows its DSCP") {
    for (const DeviceId id : other.fabric.devices.ids()) {
      other.facts[id].host.environment.reset();
    }
    Verdict verdict = other.judge();
    CHECK(verdict.tally("dscp").passed == 0);
    CHECK(other.found() == "evidence-missing unknown");
  }
}

TEST_CASE("observed: a NIC on another rail's leaf is named, and a bond's crossed ports are not") {
  OthersFabric rails;
  rails.cross_cables();
  CHECK(rails.found() == rails.at("rail-wrong error", rails.host_link().a));
  CHECK(rails.judge().tally("rail").failed == 2);

  OthersFabric bonded(make_plan(spec_of("kind: zcube, nics_per_switch: 4", hosts_of(4, 4), "ports: 8, speed: 200G")));
  bonded.cross_cables();
  CHECK(bonded.found() == "");
}

TEST_CASE("observed: the odd switch is named") {
  OthersFabric other;
  for (const DeviceId id : other.fabric.devices.ids()) {
    other.facts[id].network_switch.release = {"4.32.1F", {}};
  }
  const PortId leaf = other.host_link().b;
  other.device(leaf).network_switch.release->value = "4.28.0F";
  CHECK(other.found() == "odd-one-out warning " + other.fabric.device_of(leaf).name);
}

TEST_CASE("observed: a link may have one managed end") {
  OthersFabric other;
  const Link& link = other.host_link();
  other.fabric.devices[other.fabric.ports[link.a].device].observed = false;
  other.port(link.a).mtu->value = other.fabric.roce.mtu;
  CHECK(other.judge().tally("mtu").failed == 3);
  other.port(link.b).mtu->value = 8500;
  CHECK(other.judge().tally("mtu").failed == 4);
}

TEST_CASE("observed: a host is not held to weft's files") {
  OthersFabric other;
  const PortId port = other.host_link().a;
  other.device(port).in_lab = true;
  const auto judged = [&] {
    const DeviceId id = other.fabric.ports[port].device;
    std::vector<bool> selected(other.fabric.devices.size());
    selected[index_of(id)] = true;
    const Intent intent{&other.fabric, {}, {}, selected};
    const std::unique_ptr<Judge> rules = host_judge(intent);
    rules->observe({0, id, other.facts[id]});
    std::vector<Finding> findings = rules->finish().findings;
    std::erase_if(findings, [](const Finding& finding) { return finding.severity == Severity::info; });
    return findings;
  };
  CHECK(judged().empty());
  other.port(port).up->value = false;
  REQUIRE(judged().size() == 1);
  CHECK(judged().front().links == Strings{link_at(other.fabric, port)});
}

TEST_CASE("observed: what Cumulus shows of RoCE outranks its config, in either order") {
  const std::string config =
      "nv set interface swp1 qos pfc-watchdog state enable\nnv set interface swp2 qos pfc profile own\n"
      "nv set qos roce mode lossless\nnv set vrf default router bgp enable on\n";
  std::string state =
      "                    operational  applied\n------------------  -----------  --------\n"
      "mode                lossless     lossless\npfc\n  pfc-priority      2\n  rx-enabled        enabled\n"
      "congestion-control\n  enabled-tc        3\ntrust\n  trust-mode        pcp,dscp\n"
      "RoCE PCP/DSCP->SP mapping configurations\n====\n       pcp  dscp   switch-prio\n    2  2    16,26  2\n"
      "RoCE SP->TC mapping and ETS configurations\n====\n       switch-prio  traffic-class  scheduler-weight\n";
  for (int priority = 0; priority < 8; ++priority) {
    state += fmt::format("    {0}  {0}            {1}              DWRR-50%\n", priority, priority == 2 ? 3 : 0);
  }
  for (const bool config_first : {true, false}) {
    DeviceFacts facts;
    for (const bool is_config : {config_first, !config_first}) {
      read_evidence(is_config ? config : state, "file.txt", facts, is_config ? "" : "nv show qos roce");
    }
    const PortFacts& port = facts.ports.at("swp1");
    CHECK(priorities_text(port.pfc.value().value) == "2");
    CHECK(priorities_text(port.ecn.value().value) == "2");
    CHECK(port.dscp_priorities.value().value.at(26) == 2);
    CHECK(port.watchdog.value().value);
    CHECK(facts.ports.at("swp2").pfc.value().value.none());
    CHECK_FALSE(facts.ports.at("swp2").watchdog.value().value);
  }
}

TEST_CASE("observed: the watchdog is read from the configs of EOS and SONiC") {
  const auto watchdogs = [](const std::string& text) {
    DeviceFacts facts;
    read_evidence(text, "config.txt", facts, "");
    std::string shown;
    for (const auto& entry : facts.ports) {
      shown += entry.second.watchdog.value().value ? '+' : '-';
    }
    return shown;
  };
  const std::string eos =
      "! Command: show running-config\ninterface Ethernet1\n   mtu 9214\ninterface Ethernet2\n"
      "   no priority-flow-control pause watchdog\n";
  CHECK(watchdogs(eos + "end\n") == "--");
  CHECK(watchdogs(eos + "priority-flow-control pause watchdog default timeout 0.20\nend\n") == "+-");
  CHECK(watchdogs(R"({"DEVICE_METADATA": {}, "PORT": {"Ethernet0": {}, "Ethernet8": {}},
                      "PFC_WD": {"Ethernet8": {"detection_time": "200"}}})") == "-+");
}

}  // namespace
}  // namespace weft::test
