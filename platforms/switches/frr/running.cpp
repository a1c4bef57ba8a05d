// What a running FRR prints: its config and its BGP sessions.

#include "base/pattern.hpp"
#include "platforms/common/switch_reading.hpp"
#include "platforms/lab_rendering.hpp"
#include "platforms/switches/frr/frr.hpp"

namespace weft {
namespace {

RunningConfig parse_config(std::string_view text, const std::string& file, int first_line) {
  ConfigBuilder config(file);
  const bool ended = for_each_statement(text, first_line, [&](const Statement& statement) {
    std::string setting = flatten(statement);
    if (setting.starts_with("ip route ")) {
      setting = replace_all(std::move(setting), " Null0", " blackhole");
    }
    config.add(setting, statement.line);
    config.open_section = setting.empty() ? config.open_section : setting.substr(0, setting.find(' '));
  });
  if (ended) {
    config.open_section.clear();
  }
  return std::move(config).finish();
}

bool read_json_sessions(const Excerpt& excerpt, DeviceFacts& facts) {
  const Json& all = excerpt.json();
  const Json& vrf = all["default"].is_object() ? all["default"] : all;
  const Json& family = vrf["ipv4Unicast"].is_object() ? vrf["ipv4Unicast"] : vrf;
  const bool no_sessions = all.members().empty() && excerpt.command.find("show bgp summary") != std::string::npos;
  const std::string vrf_name = family["vrfName"].text();
  if (!no_sessions && (family["routerId"].is_null() || !family["peers"].is_object() || family["as"].is_null() ||
                       (!vrf_name.empty() && fold(vrf_name) != "default"))) {
    return false;
  }
  BgpTable table{excerpt.file,
                 {},
                 family["displayedPeers"].is_null() || family["totalPeers"].is_null() ||
                     family["displayedPeers"].whole() == family["totalPeers"].whole()};
  for (const auto& [name, peer] : family["peers"].members()) {
    const std::string state = peer["state"].text();
    if (state.empty()) {
      table.whole = false;
      continue;
    }
    table.peers.push_back({name, state, state == "Established", parse_asn(peer["remoteAs"].text()),
                           parse_whole(peer["pfxRcd"].text()), excerpt.noting(join({name, state}, ": "))});
    table.peers.back().hostname = peer["hostname"].text();
  }
  keep_sessions(facts, std::move(table));
  return true;
}

/// A row has a prefix count where a session that is down has its state.
std::optional<BgpPeer> parse_row(const Excerpt& excerpt, std::size_t index, std::string_view wrapped_name) {
  static const Pattern kRow(
      R"(^\s*\*?(\S+)?\s+4\s+([\d.]+)(?:\s+\d+){5}\s+\S+\s+(\d+|\(Policy\)|[A-Z]\w+(?: \(\w+\))?))");
  static const Pattern kPortOfHost(R"(\(([^()]+)\)$)");
  const auto row = kRow.find(excerpt.lines[index]);
  if (!row) {
    return std::nullopt;
  }
  const std::string_view name = row->at(1).empty() ? wrapped_name : row->at(1);
  const std::string_view port = kPortOfHost.group(name);
  const bool established = !is_letter(row->at(3).front());
  return BgpPeer{std::string(port.empty() ? name : port),
                 std::string(established ? "Established" : row->at(3)),
                 established,
                 parse_asn(row->at(2)),
                 parse_whole(row->at(3)),
                 excerpt.at(index)};
}

bool read_text_sessions(const Excerpt& excerpt, DeviceFacts& facts) {
  static const Pattern kTitle(R"(^\s*(\S.*?) Summary(?: \(VRF (\S+)\))?:)");
  std::optional<BgpTable> table;
  bool wanted = true;
  std::size_t header = 0;
  for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
    const std::string_view line = trim(excerpt.lines[i]);
    if (table && line.starts_with("Total number of neighbors")) {
      table->whole = parse_whole(words(line).back()) == std::ssize(table->peers);
      keep_sessions(facts, std::move(*table));
      return true;
    }
    if (table) {
      if (auto peer = parse_row(excerpt, i, trim(excerpt.lines[i - 1]))) {
        table->peers.push_back(std::move(*peer));
      }
    } else if (const auto title = kTitle.find(line)) {
      wanted = title->at(1) == "IPv4 Unicast" && (title->at(2).empty() || title->at(2) == "default");
    } else if (wanted && line.starts_with("Neighb") && line.find("State/PfxRcd") != std::string_view::npos) {
      table = BgpTable{excerpt.file, {}, false};
      header = i;
    }
  }
  if (table) {
    excerpt.refuse(header, "the BGP summary is cut short: its total is missing");
  }
  return false;
}

}  // namespace

bool frr_owns(std::string_view setting, const ManagedConfig& managed) {
  static const Pattern kOwned(
      R"(^(?:hostname |frr defaults |no zebra nexthop kernel enable|no ip forwarding|router bgp |ip protocol bgp |)"
      R"((?:route-map|ip prefix-list|bgp as-path access-list|bgp community-list \w+|bfd profile) WEFT))");
  if (setting.starts_with("interface ")) {
    const auto parts = words(setting);
    return parts[1] == "lo" || managed.has_port(parts[1]);
  }
  if (setting.starts_with("ip route ")) {
    return setting.find(" vrf ") == std::string_view::npos && managed.has_route(setting.substr(9));
  }
  return kOwned.is_in(setting) && !setting.starts_with("router bgp address-family l2vpn");
}

/// What FRR prints unasked comes from `bgp_config_write` and the FRR_CFG_DEFAULTs of its bgpd/bgp_vty.c.
bool frr_is_neutral(std::string_view setting) {
  // `maximum-paths` is printed only below the most that FRR was built for, which is 64, 128 or 256.
  static const Pattern kNeutral(
      R"(^router bgp (?:no bgp ebgp-requires-policy|(?:no )?bgp (?:log-neighbor-changes|default show-\S+)|)"
      R"(neighbor \S+ (?:description .*|capability extended-nexthop)|)"
      R"(address-family ipv4 unicast (?:maximum-paths (?:64|128|256)|neighbor \S+ (?:activate|)"
      R"(soft-reconfiguration inbound)))$|)"
      R"(^bfd profile \S+(?: detect-multiplier 3| (?:receive|transmit)-interval 300)?$|)"
      R"(^ip protocol bgp route-map RM_SET_SRC$|)"  // SONiC adds it.
      R"(^interface \S+ (?:no shutdown|no ipv6 nd suppress-ra|ipv6 nd ra-interval \d+)$)");
  // From 10.4, each unnumbered neighbour can have `no ... capability link-local`. The other capabilities show where a
  // neighbour, or the instance, is older than the profile or the release that made them the default.
  static const Pattern kCapability(
      R"(^router bgp (?:no neighbor \S+ capability link-local|)"
      R"((?:no )?neighbor \S+ capability (?:dynamic|software-version)|)"
      R"((?:no )?bgp default (?:dynamic|software-version)-capability|no bgp default link-local-capability)$)");
  // A config that an older release saved keeps that release's defaults, which the newer one then prints.
  static const Pattern kOlderDefault(
      R"(^router bgp no (?:bgp (?:enforce-first-as|suppress-duplicates|hard-administrative-reset|)"
      R"(graceful-restart notification)|neighbor \S+ enforce-first-as)$)");
  return kNeutral.is_in(setting) || kCapability.is_in(setting) || kOlderDefault.is_in(setting);
}

bool read_frr_config(const Excerpt& excerpt, DeviceFacts& facts) {
  static const Pattern kStart(R"((?m)^\s*frr (?:version \d|defaults \w))");
  static const Pattern kOneDaemon(R"(\brun\S* (?:zebra|[a-z0-9]+d)\b)");
  if (!kStart.is_in(excerpt.text) || kOneDaemon.is_in(excerpt.command)) {
    return false;
  }
  RunningConfig config = parse_config(excerpt.text, excerpt.file, excerpt.line_number(0));
  if (!config.open_section.empty() && excerpt.has("Current configuration:")) {
    excerpt.refuse(excerpt.lines.size() - 1, "the running config is cut short: it has no 'end'");
  }
  keep_config(facts, kFrrDialect, std::move(config));
  return true;
}

bool read_frr_sessions(const Excerpt& excerpt, DeviceFacts& facts) {
  if (excerpt.json().is_object()) {
    return read_json_sessions(excerpt, facts);
  }
  return read_text_sessions(excerpt, facts);
}

Drift frr_drift(const SwitchConfig& config, const std::vector<FileText>& rendered, const SwitchFacts& running) {
  const auto owns = [](std::string_view setting, const ManagedConfig& managed, const Settings& /*rendered*/) {
    return frr_owns(setting, managed);
  };
  Drift drift;
  compare_settings(parse_config(rendered_text(rendered, "frr.conf"), "frr.conf", 1).settings, running, config,
                   {kFrrDialect, "the running config of FRR", owns, frr_is_neutral}, drift);
  // After a rename, each daemon goes on printing the name that it started under, beside the machine's own.
  std::erase_if(drift.changes, [](const SettingChange& change) {
    return change.expected.empty() && change.observed.starts_with("hostname ");
  });
  return drift;
}

Drift lab_drift(const SwitchConfig& config, const SwitchFacts& running) {
  static const TemplateSet kTemplates;
  SwitchConfig in_lab = config;
  std::map<std::string, std::string> planned_names;
  for (PortConfig& port : in_lab.ports) {
    const std::string planned = std::exchange(port.name, netdev_name(port.name));
    planned_names[port.name] = planned;
  }
  Drift drift = frr_drift(in_lab, render_frr_routing(in_lab, kTemplates, ""), running);
  for (SettingChange& change : drift.changes) {
    change.port = planned_names[change.port];
  }
  return drift;
}

}  // namespace weft
