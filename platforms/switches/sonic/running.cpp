// What a running SONiC prints: its config DB and its ports.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/pattern.hpp"
#include "base/scan.hpp"
#include "platforms/common/drift.hpp"
#include "platforms/common/switch_reading.hpp"
#include "platforms/switches/frr/frr.hpp"
#include "platforms/switches/sonic/sonic.hpp"

namespace weft {

const std::string_view kSonicTables =
    "DEVICE_METADATA PORT LLDP INTERFACE LOOPBACK_INTERFACE NEIGH VLAN_MEMBER PORTCHANNEL_MEMBER DSCP_TO_TC_MAP "
    "TC_TO_QUEUE_MAP TC_TO_PRIORITY_GROUP_MAP MAP_PFC_PRIORITY_TO_QUEUE SCHEDULER WRED_PROFILE PORT_QOS_MAP QUEUE "
    "PFC_WD FLEX_COUNTER_TABLE BUFFER_POOL BUFFER_PROFILE BUFFER_PG BUFFER_QUEUE CABLE_LENGTH";

/// "Ethernet0,Ethernet4|3-4" stands for four rows. The member tables get their port first, as the others have it.
Strings sonic::rows_of(std::string_view table, const std::string& key) {
  if (!contains(key, ",") && !contains(key, "-") && !table.ends_with("_MEMBER")) {
    return {key};
  }
  const auto parts = split(key, '|');
  if (table.ends_with("_MEMBER") && parts.size() == 2) {
    return {fmt::format("{}|{}", parts[1], parts[0])};
  }
  if (table == "PORT_QOS_MAP") {
    return expand_ranges(key);
  }
  if (parts.size() != 2 || parts[1].size() > 5 || (!table.ends_with("QUEUE") && table != "BUFFER_PG")) {
    return {key};
  }
  Strings rows;
  for (const std::string& port : expand_ranges(parts[0])) {
    for (const std::string& number : expand_ranges(parts[1])) {
      rows.push_back(fmt::format("{}|{}", port, number));
    }
  }
  return rows;
}

namespace {

std::string field_text(std::string_view name, const Json& value) {
  std::string text = value.text();
  for (const Json& item : value.items()) {
    text.append(text.empty() ? "" : ",").append(item.text());
  }
  // Releases before 202111 write a reference as "[TABLE|name]".
  if (text.starts_with('[') && text.ends_with(']') && text.find('|') != std::string::npos) {
    text.pop_back();
    return text.substr(text.find('|') + 1);
  }
  if (name == "pfc_enable" || name == "pfcwd_sw_enable") {
    Strings priorities = expand_ranges(text);
    std::sort(priorities.begin(), priorities.end());
    text = join(priorities, ",");
  }
  return text.empty() ? "\"\"" : text;
}

RunningConfig parse_config(const Json& db, const std::string& file) {
  ConfigBuilder config(file);
  std::string setting;
  for (const std::string_view table : words(kSonicTables)) {
    for (const auto& [key, fields] : db[table].members()) {
      for (const std::string& row : sonic::rows_of(table, key)) {
        setting.assign(table).append(" ").append(row);
        const std::size_t row_size = setting.size();
        if (table.ends_with("INTERFACE") || fields.members().empty()) {
          config.add(setting, 0);
        }
        for (const auto& [name, value] : fields.members()) {
          if (name != "NULL") {
            setting.resize(row_size);
            config.add(setting.append(" ").append(name).append(" ").append(field_text(name, value)), 0);
          }
        }
      }
    }
  }
  return std::move(config).finish();
}

bool owns(std::string_view setting, const ManagedConfig& managed, const Settings& rendered) {
  static const Pattern kShared(R"(^(?:DEVICE_METADATA localhost (?:hostname|bgp_asn|buffer_model|)"
                               R"(docker_routing_config_mode|type)|)"
                               R"(LLDP GLOBAL (?:enabled|hello_time)) )");
  const auto parts = words(setting);
  if (parts.size() < 2 || parts[0] == "DEVICE_METADATA" || parts[0] == "LLDP") {
    return kShared.is_in(setting);
  }
  if (parts[0] == "FLEX_COUNTER_TABLE") {  // The image turns on many groups by itself.
    return parts.size() > 2 && parts[2] == "FLEX_COUNTER_STATUS" &&
           rendered.contains(fmt::format("FLEX_COUNTER_TABLE {} FLEX_COUNTER_STATUS enable", parts[1]));
  }
  const std::string_view port = parts[1].substr(0, parts[1].find('|'));
  // Whether a shut port of the plan keeps its headroom is up to buffermgrd, and depends on the chip.
  if (parts[0] == "BUFFER_PG" && parts.back().starts_with(sonic::kLosslessProfile) &&
      rendered.contains(fmt::format("PORT {} admin_status down", port)) &&
      rendered.contains(fmt::format("PORT_QOS_MAP {} tc_to_pg_map ROCE", port))) {
    return false;
  }
  if (parts[0] == "CABLE_LENGTH") {
    return parts.size() > 2 && managed.has_port(parts[2]);
  }
  if (parts[0] == "LOOPBACK_INTERFACE" && parts[1].starts_with("Loopback0|") && parts[1].ends_with("/32")) {
    return true;
  }
  return managed.has_port(port) || rendered.has_any_under(fmt::format("{} {}", parts[0], parts[1]));
}

bool is_neutral(std::string_view setting) {
  static const Pattern kNeutral(
      R"(^PORT \S+ (?:tpid 0x8100|(?:autoneg|pfc_asym|link_training) off|mode routed|role Ext|subport 0|mtu 9100|)"
      R"(admin_status down|description ""|(?:dhcp_rate_limit|dom_polling) \S+)$|)"
      R"(^INTERFACE \S+ (?:ipv6_use_link_local_only disable|mpls disable|nat_zone 0|scope global|family IPv4)$|)"
      R"(^WRED_PROFILE \S+ (?:wred_(?:yellow|red)_enable false|(?:yellow|red)_drop_probability 100)$|)"
      R"(^LLDP GLOBAL (?:enabled true|hello_time 30)$|^PFC_WD \S+ pfc_stat_history \S+$)");
  return kNeutral.is_in(setting);
}

DscpMap read_dscp_map(const RunningConfig& config, std::string_view name) {
  DscpMap priorities;
  for (const auto& entry : values_of(config, fmt::format("DSCP_TO_TC_MAP {}", name))) {
    const auto pair = words(entry.value);
    if (pair.size() == 2 && parse_number(pair[0], 63) && parse_number(pair[1], 15)) {
      priorities[parse_number(pair[0]).value_or(0)] = parse_number(pair[1]).value_or(0);
    }
  }
  return priorities;
}

/// The maps from DSCP to priority that have been read, by name. Most ports share one.
using DscpMaps = std::map<std::string_view, DscpMap>;

/// `start` is a table, a row and a field.
Fact<std::int64_t> bytes_of(const RunningConfig& config, const std::string& start) {
  Fact<std::int64_t> bytes;
  if (const auto value = value_of(config, start)) {
    observe(bytes, parse_buffer_bytes(value->value), value->source);
  }
  return bytes;
}

/// A profile of the dynamic model has no sizes here: the switch works them out from the cable's length.
void read_buffer_profile(const RunningConfig& config, std::string_view name, QueueFacts& queue, SwitchFacts& whole) {
  constexpr int kLargestThreshold = 8;
  const std::string row = fmt::format("BUFFER_PROFILE {} ", name);
  queue.set_aside = bytes_of(config, row + "size");
  queue.headroom = bytes_of(config, row + "xoff");
  if (queue.set_aside && !value_of(config, row + "xoff")) {
    queue.headroom = {0, {config.file, 0, row + "has no xoff"}};
  }
  queue.fixed_threshold = bytes_of(config, row + "static_th");
  if (const auto threshold = value_of(config, row + "dynamic_th")) {
    const bool is_negative = threshold->value.starts_with('-');
    if (const auto power = parse_number(threshold->value.substr(is_negative ? 1 : 0), kLargestThreshold)) {
      queue.alpha = {std::ldexp(1.0, is_negative ? -*power : *power), threshold->source};
    }
  }
  if (const auto pool = value_of(config, row + "pool"); pool && !whole.pool) {
    whole.pool = bytes_of(config, fmt::format("BUFFER_POOL {} size", pool->value));
    whole.shared_headroom = bytes_of(config, fmt::format("BUFFER_POOL {} xoff", pool->value));
  }
}

/// For the priorities with PFC.
void read_buffers(const RunningConfig& config, const std::string& name, PortFacts& port, SwitchFacts& whole) {
  const auto groups = value_of(config, fmt::format("PORT_QOS_MAP {} tc_to_pg_map", name));
  for (int priority = 0; port.pfc && priority < static_cast<int>(Priorities().size()); ++priority) {
    if (!port.pfc->value[static_cast<std::size_t>(priority)]) {
      continue;
    }
    const auto moved = groups ? value_of(config, fmt::format("TC_TO_PRIORITY_GROUP_MAP {} {}", groups->value, priority))
                              : std::nullopt;
    const std::string group = moved ? std::string(moved->value) : std::to_string(priority);
    if (const auto profile = value_of(config, fmt::format("BUFFER_PG {}|{} profile", name, group))) {
      read_buffer_profile(config, profile->value, port.queues[priority], whole);
    }
  }
}

/// The table has one row, of any name, with a field such as "40m" for each port.
void add_cable_lengths(const RunningConfig& config, DeviceFacts& facts) {
  for (const auto& entry : values_of(config, "CABLE_LENGTH")) {
    const auto parts = words(entry.value);
    const auto port = parts.size() == 3 && parts[2].ends_with('m') ? facts.ports.find(parts[1]) : facts.ports.end();
    if (port != facts.ports.end()) {
      assume(port->second.cable_metres, parse_number(parts[2].substr(0, parts[2].size() - 1)), entry.source);
    }
  }
}

void add_qos(const RunningConfig& config, const std::string& name, DscpMaps& dscp_maps, PortFacts& port) {
  const auto pfc = value_of(config, fmt::format("PORT_QOS_MAP {} pfc_enable", name));
  Priorities paused;
  for (const std::string_view item : split(pfc ? pfc->value : "", ',')) {
    if (const auto priority = parse_number(item, 7)) {
      paused.set(static_cast<std::size_t>(*priority));
    }
  }
  assume(port.pfc, {paused}, pfc ? pfc->source : Evidence{config.file, 0, "no pfc_enable for " + name});

  auto map = value_of(config, fmt::format("PORT_QOS_MAP {} dscp_to_tc_map", name));
  if (!map) {
    map = value_of(config, "PORT_QOS_MAP global dscp_to_tc_map");
  }
  assume(port.trusts_dscp, {map.has_value()}, map ? map->source : Evidence{config.file, 0, "no DSCP map for " + name});
  Priorities marked;
  const auto queues = value_of(config, fmt::format("PORT_QOS_MAP {} tc_to_queue_map", name));
  for (std::size_t priority = 0; priority < marked.size(); ++priority) {
    const auto moved =
        queues ? value_of(config, fmt::format("TC_TO_QUEUE_MAP {} {}", queues->value, priority)) : std::nullopt;
    const std::string queue = moved ? std::string(moved->value) : std::to_string(priority);
    const auto profile = value_of(config, fmt::format("QUEUE {}|{} wred_profile", name, queue));
    const auto ecn = profile ? value_of(config, fmt::format("WRED_PROFILE {} ecn", profile->value)) : std::nullopt;
    marked[priority] = ecn && ecn->value != "ecn_none";
    if (profile && marked[priority]) {
      port.queues[static_cast<int>(priority)].ecn_min =
          bytes_of(config, fmt::format("WRED_PROFILE {} green_min_threshold", profile->value));
    }
  }
  assume(port.ecn, {marked}, {config.file, 0, "the WRED profiles of " + name});
  const auto watchdog = value_of(config, fmt::format("PFC_WD {} detection_time", name));
  assume(port.watchdog, {watchdog.has_value()},
         watchdog ? watchdog->source : Evidence{config.file, 0, "no PFC_WD for " + name});
  if (map) {
    auto [known, is_new] = dscp_maps.try_emplace(map->value);
    if (is_new) {
      known->second = read_dscp_map(config, map->value);
    }
    assume(port.dscp_priorities, {known->second}, map->source);
  }
}

/// Every cell up to `Admin` is one word, so rows read the same however a paste has shifted them.
void read_row(const Excerpt& excerpt, std::size_t index, const std::vector<std::string_view>& header,
              DeviceFacts& facts) {
  const auto cells = words(excerpt.lines[index]);
  const auto cell = [&](std::string_view column) {
    const auto at = static_cast<std::size_t>(std::find(header.begin(), header.end(), column) - header.begin());
    return at < header.size() && at < cells.size() ? cells[at] : "";
  };
  if (!cell("Interface").starts_with("Ethernet")) {
    return;
  }
  if (header[1] == "FEC") {
    if (cells.size() == 3) {
      observe(facts.ports[std::string(cells[0])].fec, parse_fec(cells[1]), excerpt.at(index));
    }
  } else if (parse_up(cell("Admin"))) {
    PortFacts& port = facts.ports[std::string(cells[0])];
    const Evidence source = excerpt.at(index);
    observe(port.enabled, parse_up(cell("Admin")), source);
    observe(port.up, parse_up(cell("Oper")), source);
    observe(port.mbps, parse_mbps(cell("Speed")), source);
    observe(port.mtu, parse_number(cell("MTU")), source);
    assume(port.fec, parse_fec(cell("FEC")), source);
  }
}

}  // namespace

bool read_sonic_config(const Excerpt& excerpt, DeviceFacts& facts) {
  const Json& db = excerpt.json();
  if (!db["PORT"].is_object() || !db["DEVICE_METADATA"].is_object()) {
    return false;
  }
  RunningConfig config = parse_config(db, excerpt.file);
  DscpMaps dscp_maps;
  for (const auto& entry : db["PORT"].members()) {
    const std::string& name = entry.first;
    PortFacts& port = facts.ports[name];
    const auto field = [&](auto& fact, std::string_view key, auto parse) {
      if (const auto value = value_of(config, fmt::format("PORT {} {}", name, key))) {
        assume(fact, parse(value->value), value->source);
      }
    };
    field(port.enabled, "admin_status", parse_up);
    field(port.fec, "fec", parse_fec);
    field(port.mtu, "mtu", [](std::string_view word) { return parse_number(word); });
    add_qos(config, name, dscp_maps, port);
    read_buffers(config, name, port, facts.network_switch);
  }
  add_cable_lengths(config, facts);
  keep_config(facts, kConfigDbDialect, std::move(config));
  return true;
}

bool read_sonic_ports(const Excerpt& excerpt, DeviceFacts& facts) {
  static const Pattern kHeader(R"(^\s*Interface\s+(?:Lanes\s+Speed\s+MTU\s.*\sOper\s+Admin|FEC Oper\s+FEC Admin))");
  bool found = false;
  std::vector<std::string_view> header;
  for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
    const std::string_view line = trim(excerpt.lines[i]);
    if (kHeader.is_in(line)) {
      header = words(line);
      found = true;
    } else if (line.starts_with("Ethernet") && !header.empty()) {
      read_row(excerpt, i, header, facts);
    } else if (!line.empty() && is_letter(line.front()) && !line.starts_with("PortChannel")) {
      header.clear();
    }
  }
  return found;
}

Drift sonic_drift(const SwitchConfig& config, const std::vector<FileText>& rendered, const SwitchFacts& running) {
  const std::string name = "config_db.json";
  Drift drift = frr_drift(config, rendered, running);
  compare_settings(parse_config(parse_json(rendered_text(rendered, name), name), name).settings, running, config,
                   {kConfigDbDialect, "the config DB", owns, is_neutral}, drift);
  return drift;
}

}  // namespace weft
