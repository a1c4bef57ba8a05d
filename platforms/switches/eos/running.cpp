// What a running EOS prints: its config, its ports and its BGP sessions.

#include <fmt/core.h>

#include "base/pattern.hpp"
#include "platforms/common/switch_reading.hpp"
#include "platforms/switches/eos/eos.hpp"

namespace weft {
namespace {

std::string full_name(std::string_view port) {
  return port.size() > 2 && port.starts_with("Et") && is_digit(port[2]) ? fmt::format("Ethernet{}", port.substr(2))
                                                                        : std::string(port);
}

/// Eight DSCP values to a class, with the first two classes swapped.
int default_class(int dscp) { return dscp < 16 ? 1 - dscp / 8 : dscp / 8; }

/// One spelling for what releases print in several.
std::string respell(std::string setting) {
  static const Pattern kSpeed(R"(^(interface \S+ speed) (?:forced )?(\d+)gfull$)");
  static const Pattern kShorter(
      R"(^(router bgp maximum-paths \d+) ecmp \d+$|^(priority-flow-control .* \d+\.\d*[1-9])0+$|)"
      R"(^(priority-flow-control .* \d+)\.0+$|)"
      R"(^(.* random-detect ecn .*?)(?: max-mark-probability 100)?(?: weight 0)?$|)"
      R"(^(port-channel load-balance .*) mask 0x[fF]{2}$)");
  for (const auto& [from, to] : {std::pair{" uc-tx-queue ", " tx-queue "},
                                 {" min_rx ", " min-rx "},
                                 {" udf eth-type ipv4 ", " udf eth-type IPv4 "},
                                 {"router bgp address-family ipv4 redistribute ", "router bgp redistribute "},
                                 {"router bgp address-family ipv4 network ", "router bgp network "}}) {
    setting = replace_all(std::move(setting), from, to);
  }
  if (const auto speed = setting.ends_with("gfull") ? kSpeed.find(setting) : std::nullopt) {
    const int gbps = parse_number(speed->at(2)).value_or(0);
    return fmt::format("{} {}g{}", speed->at(1), gbps, gbps < 50 ? "" : fmt::format("-{}", gbps / 25));
  }
  if (const auto match = kShorter.find(setting)) {
    return fmt::format("{}{}{}{}{}", match->at(1), match->at(2), match->at(3), match->at(4), match->at(5));
  }
  return setting;
}

/// EOS folds DSCP values and neighbours with the same settings into one line.
void add_statement(ConfigBuilder& config, const Statement& statement) {
  static const Pattern kList(
      R"(^(qos map dscp) ([\d ,-]+) (to traffic-class \d+)$|^(router bgp neighbor interface) (\S+) (.*))");
  const std::string setting = respell(flatten(statement));
  const auto list = kList.find(setting);
  if (!list) {
    config.add(setting, statement.line);
    return;
  }
  const std::size_t at = list->at(1).empty() ? 4 : 1;
  for (const std::string& item : expand_ranges(replace_all(std::string(list->at(at + 1)), " ", ","))) {
    config.add(fmt::format("{} {} {}", list->at(at), full_name(item), list->at(at + 2)), statement.line);
  }
}

/// A text without "end" gets an open section.
RunningConfig parse_config(std::string_view text, const std::string& file, int first_line) {
  ConfigBuilder config(file);
  if (!for_each_statement(text, first_line, [&](const Statement& statement) { add_statement(config, statement); })) {
    config.open_section = "end";
  }
  return std::move(config).finish();
}

bool precedes_planned_port(std::string_view port, const ManagedConfig& managed) {
  constexpr int kLastLane = 8;
  const std::string_view cage = port.substr(0, port.rfind('/') + 1);
  for (int lane = parse_number(port.substr(cage.size())).value_or(kLastLane); lane < kLastLane; ++lane) {
    if (managed.has_port(fmt::format("{}{}", cage, lane + 1))) {
      return true;
    }
  }
  return false;
}

bool has_speed(const Settings& settings, std::string_view port) {
  return settings.has_any_under(fmt::format("interface {} speed", port));
}

/// Of an unused port, weft owns only a speed that splits the cage for a planned one.
bool owns(std::string_view setting, const ManagedConfig& managed, const Settings& rendered) {
  static const Pattern kOwned(
      R"(^(?:hostname |service routing protocols |lldp timer |no lldp run|qos map |priority-flow-control |router bgp |)"
      R"(ip routing ipv6 interfaces$|no ip routing$|ipv6 unicast-routing$|)"
      R"(ip hardware fib load-balance distribution \w+$|)"
      R"(port-channel load-balance trident udf eth-type IPv4 header outer l4 offset 1[345]\b|)"
      R"((?:qos profile|route-map|ip prefix-list|ip as-path access-list|ip community-list) WEFT))");
  static const Pattern kTenants(R"(^router bgp (?:vrf|vlan|vlan-aware-bundle|address-family (?:evpn|rt-membership)) )");
  if (setting.starts_with("interface ")) {
    const auto parts = words(setting);
    if (parts[1] == "Loopback0" || managed.has_port(parts[1])) {
      return true;
    }
    return parts.size() > 2 && parts[2] == "speed" && has_speed(rendered, parts[1]) &&
           precedes_planned_port(parts[1], managed);
  }
  for (const std::string_view start : {"ip route ", "arp "}) {
    if (setting.starts_with(start)) {
      return managed.has_route(setting.substr(start.size()));
    }
  }
  return kOwned.is_in(setting) && !kTenants.is_in(setting);
}

bool is_neutral(std::string_view setting) {
  static const Pattern kMap(R"(^qos map dscp (\d+) to traffic-class (\d)$)");
  static const Pattern kNeutral(
      R"(^interface \S+ (?:no shutdown|mtu 1500|bfd interval 300 min-rx 300 multiplier 3|)"
      R"((?:no )?(?:load-interval|logging event|sflow|snmp trap|queue-monitor)\b.*)$|^lldp timer 30$|)"
      R"(^service routing protocols model multi-agent$|^ip hardware fib load-balance distribution hash$|)"
      R"(^qos profile \S+ (?:tx-queue \d priority strict|priority-flow-control pause watchdog)$|)"
      R"(^router bgp (?:bgp bestpath as-path multipath-relax|bgp log-neighbor-changes|maximum-paths 1|)"
      R"(neighbor \S+ description .*)$)");
  if (const auto map = kMap.find(setting)) {
    return parse_number(map->at(2)) == default_class(parse_number(map->at(1)).value_or(0));
  }
  return kNeutral.is_in(setting);
}

/// The depth at which a `random-detect ecn` statement starts to mark. Nothing for segments, whose size is the chip's.
std::optional<std::int64_t> marking_start(std::string_view statement) {
  static const Pattern kMinimum(R"(minimum-threshold (\d+) ([km]?)bytes)");
  const auto found = kMinimum.find(statement);
  if (!found) {
    return std::nullopt;
  }
  if (found->at(2).empty()) {
    return parse_buffer_bytes(found->at(1));
  }
  return parse_buffer_bytes(found->at(1), found->at(2) == "k" ? 1000 : 1'000'000);
}

/// A port's own QoS statements outrank those of its profile.
void add_qos(const RunningConfig& config, const std::string& interface, PortFacts& port) {
  static const Pattern kPriority(R"(^priority-flow-control priority ([0-7]) (no-drop|drop)$)");
  static const Pattern kMarking(R"(^tx-queue ([0-7]) random-detect ecn minimum-threshold )");
  const auto profile = value_of(config, interface + " service-profile");
  auto statements = values_of(config, fmt::format("qos profile {}", profile ? profile->value : "-"));
  const auto own = values_of(config, interface);
  statements.insert(statements.end(), own.begin(), own.end());

  const Evidence whole = profile ? profile->source : Evidence{config.file, 0, interface + " has no QoS profile"};
  Seen<bool> pfc{false, whole};
  Seen<bool> trust{config.settings.contains(interface + " no switchport"), whole};
  // A timeout starts the watchdog on every port that does not opt out.
  const auto timeout = value_of(config, "priority-flow-control pause watchdog default timeout");
  Seen<bool> watchdog{timeout.has_value(), timeout ? timeout->source : Evidence{config.file, 0, "no watchdog timeout"}};
  Priorities paused;
  Priorities marked;
  for (const auto& [text, source] : statements) {
    if (text == "priority-flow-control on" || text == "priority-flow-control mode on" ||
        text == "no priority-flow-control") {
      pfc = {!text.starts_with("no "), source};
    } else if (text.starts_with("qos trust ") || text == "no qos trust") {
      trust = {text == "qos trust dscp", source};
    } else if (text == "no priority-flow-control pause watchdog" ||
               text.starts_with("priority-flow-control pause watchdog port timer ")) {
      watchdog = {!text.starts_with("no "), source};
    } else if (const auto priority = text.ends_with("drop") ? kPriority.find(text) : std::nullopt) {
      paused[static_cast<std::size_t>(priority->at(1).front() - '0')] = priority->at(2) == "no-drop";
    } else if (const std::string_view queue = kMarking.group(text); !queue.empty()) {
      marked.set(static_cast<std::size_t>(queue.front() - '0'));
      observe(port.queues[queue.front() - '0'].ecn_min, marking_start(text), source);
    }
  }
  assume(port.pfc, {pfc.value ? paused : Priorities()}, pfc.source);
  assume(port.trusts_dscp, {trust.value}, trust.source);
  assume(port.ecn, {marked}, whole);
  assume(port.watchdog, {watchdog.value}, watchdog.source);
}

void add_ports(const RunningConfig& config, DeviceFacts& facts) {
  Seen<DscpMap> classes{{}, {config.file, 0, "the default DSCP map"}};
  for (int dscp = 0; dscp < kDscpValues; ++dscp) {
    classes.value[dscp] = default_class(dscp);
    if (const auto entry = value_of(config, fmt::format("qos map dscp {} to traffic-class", dscp))) {
      classes.value[dscp] = parse_number(entry->value, 7).value_or(default_class(dscp));
      classes.source = classes.value[dscp] != default_class(dscp) ? entry->source : classes.source;
    }
  }
  std::set<std::string> names;
  for (const auto& entry : values_of(config, "interface")) {
    if (entry.value.starts_with("Ethernet")) {
      names.emplace(entry.value.substr(0, entry.value.find(' ')));
    }
  }
  for (const std::string& name : names) {
    const std::string interface = "interface " + name;
    PortFacts& port = facts.ports[name];
    const auto shut = value_of(config, interface + " shutdown");
    assume(port.enabled, {!shut}, shut ? shut->source : Evidence{config.file, 0, interface + " is not shut down"});
    if (const auto mtu = value_of(config, interface + " mtu")) {
      assume(port.mtu, parse_number(mtu->value), mtu->source);
    } else if (const auto routed = value_of(config, interface + " no switchport")) {
      const auto usual = value_of(config, "interface defaults mtu");
      assume(port.mtu, usual ? parse_number(usual->value) : 1500, usual ? usual->source : routed->source);
    }
    if (const auto fec = values_of(config, interface + " error-correction encoding"); fec.size() == 1) {
      assume(port.fec, parse_fec(fec.front().value), fec.front().source);
    } else if (const auto off = value_of(config, interface + " no error-correction encoding")) {
      assume(port.fec, {Fec::none}, off->source);
    }
    assume(port.dscp_priorities, {classes.value}, classes.source);
    add_qos(config, interface, port);
  }
}

void add_status(std::string_view status, std::optional<int> mbps, const Evidence& source, PortFacts& port) {
  if (status == "connected" || status == "notconnect" || status == "disabled" || status == "errdisabled" ||
      status == "inactive") {
    observe(port.up, {status == "connected"}, source);
    observe(port.enabled, {status != "disabled"}, source);
    observe(port.mbps, mbps, source);
  }
}

bool read_json_ports(const Excerpt& excerpt, DeviceFacts& facts) {
  const Json& json = excerpt.json();
  bool found = false;
  for (const auto& [table, key] : {std::pair{"interfaceStatuses", "linkStatus"}, {"interfaces", "interfaceStatus"}}) {
    for (const auto& [name, row] : json[table].members()) {
      const std::string status = row[key].text();
      found = found || !status.empty();
      if (name.starts_with("Ethernet") && !status.empty()) {
        const auto mbps = parse_mbps(fmt::format("{}M", row["bandwidth"].whole() / 1'000'000));
        const Evidence source = excerpt.noting(fmt::format("{}: {}, {} Mb/s", name, status, mbps.value_or(0)));
        add_status(status, mbps, source, facts.ports[name]);
      }
    }
  }
  for (const auto& [name, row] : json["interfaceErrCorrStatuses"].members()) {
    const std::string mode = row["errCorrEncodingStatus"].text();
    observe(facts.ports[name].fec, parse_fec(mode), excerpt.noting(fmt::format("{}: FEC {}", name, mode)));
  }
  return found || json["interfaceErrCorrStatuses"].is_object();
}

/// An unnumbered neighbour is "fe80::1%Et1/1".
std::string peer_name(std::string_view neighbour) { return full_name(neighbour.substr(neighbour.find('%') + 1)); }

bool read_text_sessions(const Excerpt& excerpt, DeviceFacts& facts) {
  static const Pattern kRow(
      R"((?:^|\s)([\da-f]+[.:][\w.:%/]+)\s+(?:m\s+)?(?:4\s+([\d.]+)(?:\s+\d+){4}\s+\S+|([\d.]+))\s+)"
      R"(((?:Estab|Established|Active|Connect|OpenSent|OpenConfirm|Idle)(?:\(\w+\))?)(?:\s+(\d+)|\s|$))");
  // Old releases put the count of prefixes in place of "Estab".
  static const Pattern kOldRow(R"(^([\da-f]+[.:][\w.:%/]+)\s+4\s+([\d.]+)(?:\s+\d+){4}\s+\S+\s+(\d+)$)");
  constexpr std::string_view kTitle = "BGP summary information for VRF ";
  // Nothing marks the end of this table.
  BgpTable table{excerpt.file, {}, false};
  bool wanted = false;
  for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
    if (const std::string_view line = trim(excerpt.lines[i]); line.starts_with(kTitle)) {
      wanted = line.substr(kTitle.size()) == "default";
    } else if (const auto row = wanted ? kRow.find(line) : std::nullopt) {
      table.peers.push_back({peer_name(row->at(1)), std::string(row->at(4)), row->at(4).starts_with("Estab"),
                             parse_asn(row->at(row->at(2).empty() ? 3 : 2)), parse_whole(row->at(5)), excerpt.at(i)});
    } else if (const auto old = wanted ? kOldRow.find(line) : std::nullopt) {
      table.peers.push_back(
          {peer_name(old->at(1)), "Estab", true, parse_asn(old->at(2)), parse_whole(old->at(3)), excerpt.at(i)});
    }
  }
  keep_sessions(facts, std::move(table));
  return true;
}

}  // namespace

Settings eos::settings_of(const Statement& statement) {
  ConfigBuilder config;
  add_statement(config, statement);
  return std::move(config).finish().settings;
}

bool eos::is_owned(std::string_view setting, const ManagedConfig& managed) {
  return owns(setting, managed, Settings(std::string(setting) + "\n", {0}));
}

bool read_eos_config(const Excerpt& excerpt, DeviceFacts& facts) {
  static const Pattern kStart(R"((?m)^\s*(?:! Command: show running-config(?: sanitized)?(?: *\|.*)?$|! device: .*EOS|)"
                              R"(service routing protocols model ))");
  if (!kStart.is_in(excerpt.text)) {
    return false;
  }
  RunningConfig config = parse_config(excerpt.text, excerpt.file, excerpt.line_number(0));
  if (!config.open_section.empty()) {
    excerpt.refuse(excerpt.lines.size() - 1, "the running config is cut short: it has no 'end'");
  }
  add_ports(config, facts);
  keep_config(facts, kEosDialect, std::move(config));
  return true;
}

bool read_eos_ports(const Excerpt& excerpt, DeviceFacts& facts) {
  static const Pattern kHeader(R"(Port +Name +Status +Vlan +Duplex +Speed)");
  static const Pattern kRow(R"(^\s*(Et\d[\d/]*)\s(?:.*\s)?(connected|notconnect|disabled|errdisabled|)"
                            R"(inactive)\s+(?:in )?\S+\s+\S+\s+(?:a-)?(\S+)\s)");
  if (excerpt.json().is_object()) {
    return read_json_ports(excerpt, facts);
  }
  if (!kHeader.is_in(excerpt.text)) {
    return false;
  }
  bool found = false;
  for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
    if (const auto row = kRow.find(excerpt.lines[i])) {
      add_status(row->at(2), parse_mbps(row->at(3)), excerpt.at(i), facts.ports[full_name(row->at(1))]);
      found = true;
    }
  }
  return found;
}

bool read_eos_sessions(const Excerpt& excerpt, DeviceFacts& facts) {
  const Json& peers = excerpt.json()["vrfs"]["default"]["peers"];
  if (!peers.is_object()) {
    return excerpt.has("BGP summary information for VRF default") && read_text_sessions(excerpt, facts);
  }
  BgpTable table{excerpt.file, {}, true};
  for (const auto& [name, peer] : peers.members()) {
    std::string state = peer["peerState"].text();
    if (state.empty()) {
      return false;
    }
    const bool established = state == "Established";
    if (const std::string reason = peer["peerStateIdleReason"].text(); !established && !reason.empty()) {
      state += fmt::format(" ({})", reason);
    }
    table.peers.push_back({peer_name(name), state, established,
                           parse_asn(peer[peer["asn"].is_null() ? "peerAsn" : "asn"].text()),
                           parse_whole(peer["prefixReceived"].text()), excerpt.noting(join({name, state}, ": "))});
  }
  keep_sessions(facts, std::move(table));
  return true;
}

Drift eos_drift(const SwitchConfig& config, const std::vector<FileText>& rendered, const SwitchFacts& running) {
  Drift drift;
  compare_settings(parse_config(rendered_text(rendered, "startup-config"), "startup-config", 1).settings, running,
                   config, {kEosDialect, "the running config", owns, is_neutral}, drift);
  return drift;
}

}  // namespace weft
