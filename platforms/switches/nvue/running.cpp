// What a running Cumulus Linux prints through NVUE: its config and its ports.

#include <fmt/core.h>

#include <algorithm>

#include "base/pattern.hpp"
#include "base/yaml.hpp"
#include "platforms/common/switch_reading.hpp"
#include "platforms/switches/nvue/nvue.hpp"

namespace weft {
namespace {

constexpr std::size_t kMostWords = 32;

/// Brings the tree and the commands to the same settings: the words of `nv set`, with ranges expanded.
class Flattener {
 public:
  explicit Flattener(const std::string& file) : config(file) {}

  void add_document(const Json& document) {
    for (const Json& part : document.items()) {
      add_tree("", part["set"]);
    }
  }

  void add_command(std::string_view command, int line) {
    const auto parts = words(command);
    if (!parts.empty() && parts.size() <= kMostWords) {
      config.open_section = parts.front();
      add_words("", parts, line);
    }
  }

  void add_tree(const std::string& path, const Json& node) {
    if (node.members().empty()) {
      const std::string value = node.is_object() ? "" : node.text();
      const auto parts = words(value);
      add_words(path, std::span(parts).first(std::min(parts.size(), kMostWords)), 0);
    }
    for (const auto& [key, child] : node.members()) {
      if (path.empty()) {
        config.open_section = key;
      }
      for (const std::string& name : names(path, key)) {
        add_tree(fmt::format("{} {}", path, name), child);
      }
    }
  }

  ConfigBuilder config;

 private:
  /// Also counts the work, since ranges within ranges multiply.
  Strings names(std::string_view path, std::string_view word) {
    if (++steps_ > 2'000'000) {
      throw InputError({config.file}, "the config's ranges expand to too many settings");
    }
    return nvue::names_in(path, word);
  }

  void add_words(const std::string& path, std::span<const std::string_view> rest, int line) {
    if (rest.empty()) {
      config.add(path, line);
      return;
    }
    std::string word(rest.front());
    std::erase_if(word, [](char c) { return c == '\'' || c == '"'; });
    for (const std::string& name : names(path, word)) {
      add_words(fmt::format("{} {}", path, name), rest.subspan(1), line);
    }
  }

  int steps_ = 0;
};

bool owns(std::string_view setting, const ManagedConfig& managed, const Settings& /*rendered*/) {
  static const Pattern kOwned(
      R"(^(?:system hostname |(?:system|service) lldp tx-interval |qos |router bgp |router bfd (?:state|)"
      R"(profile WEFT) |router adaptive-routing (?:enable|state) |)"
      R"(router policy \S+ WEFT|vrf default router bgp |interface swp\d+ link breakout ))");
  constexpr std::string_view kStatic = "vrf default router static ";
  if (setting.starts_with(kStatic)) {
    return managed.has_route(setting.substr(kStatic.size()));
  }
  const auto parts = words(setting);
  return (parts.size() > 2 && parts[0] == "interface" && (parts[1] == "lo" || managed.has_port(parts[1]))) ||
         (kOwned.is_in(setting) && setting.find(" l2vpn-evpn ") == std::string_view::npos);
}

bool is_neutral(std::string_view setting) {
  static const Pattern kNeutral(
      R"(^interface \S+ (?:type (?:swp|loopback)|link (?:state up|mtu 9216|duplex full)|(?:telemetry|sflow) .*)$|)"
      R"( lldp tx-interval 30$|^qos roce mode lossless$|^qos pfc \S+ (?:cable-length 100|[rt]x enabled?)$|)"
      R"(^qos pfc-watchdog (?:polling-interval 100|robustness 3)$|^router policy prefix-list \S+ type ipv4$|)"
      R"(^vrf default router static \S+ address-family ipv4-unicast$|)"
      R"(\brouter adaptive-routing (?:enable off|state disabled)$|)"
      R"(^vrf default router bgp .*(?:multipaths ebgp 64|address-family ipv4-unicast (?:enable on|state enabled))$|)"
      R"(^vrf default router bgp (?:neighbor|peer-group) \S+ description |)"
      R"( bfd (?:profile \S+ )?(?:detect-multiplier 3|min-[rt]x-interval 300)$)");
  return kNeutral.is_in(setting);
}

/// A port's QoS comes from the profile that it names, or else from `default-global` on top of the RoCE mode.
class QosReader {
 public:
  explicit QosReader(const RunningConfig& config) : config_(config) {
    const auto values = values_of(config, "qos roce");
    roce_ = !values.empty() && !says("qos roce enable off") && !says("qos roce state disabled");
    mode_ = roce_ ? values.front().source : Evidence{config.file, 0, "'qos roce' is off"};
  }

  void read(const std::string& name, PortFacts& port) const {
    const auto profile = [&](std::string_view kind) {
      const auto named = value_of(config_, fmt::format("interface {} qos {} profile", name, kind));
      return fmt::format("qos {} {}", kind, named ? named->value : "default-global");
    };
    read_pfc(profile("pfc"), port);
    read_mapping(profile("mapping"), port);
    const std::string control = profile("congestion-control");
    Priorities marked;
    for (std::size_t priority = 0; priority < marked.size(); ++priority) {
      const auto moved = value_of(
          config_, fmt::format("{} switch-priority {} traffic-class", profile("egress-queue-mapping"), priority));
      const int queue = parse_number(moved ? moved->value : "").value_or(static_cast<int>(priority));
      const auto ecn = value_of(config_, fmt::format("{} traffic-class {} ecn", control, queue));
      marked[priority] = ecn ? ecn->value.starts_with("enable")
                             : control.ends_with(" default-global") && (queue == 0 || (roce_ && queue == 3));
      if (const auto least = value_of(config_, fmt::format("{} traffic-class {} min-threshold", control, queue))) {
        assume(port.queues[static_cast<int>(priority)].ecn_min, parse_buffer_bytes(least->value), least->source);
      }
    }
    assume(port.ecn, {marked}, {config_.file, 0, control});
    const auto watchdog = value_of(config_, fmt::format("interface {} qos pfc-watchdog state", name));
    assume(port.watchdog, {watchdog && watchdog->value.starts_with("enable")},
           watchdog ? watchdog->source : Evidence{config_.file, 0, "no pfc-watchdog on " + name});
  }

 private:
  [[nodiscard]] bool says(std::string_view setting) const { return config_.settings.contains(setting); }

  /// "lossy" or "lossy-multi-tc"
  [[nodiscard]] bool is_lossy() const {
    const auto mode = value_of(config_, "qos roce mode");
    return mode && mode->value.starts_with("lossy");
  }

  void read_pfc(const std::string& profile, PortFacts& port) const {
    constexpr int kDefaultCableMetres = 100;
    const auto length = value_of(config_, profile + " cable-length");
    assume(port.cable_metres, length ? parse_number(length->value) : kDefaultCableMetres,
           length ? length->source : Evidence{config_.file, 0, profile + " has the default cable-length"});
    const auto listed = values_of(config_, profile + " switch-priority");
    Priorities paused;
    paused[3] = listed.empty() && roce_ && !is_lossy() && profile.ends_with(" default-global");
    for (const auto& item : listed) {
      if (const auto priority = parse_number(item.value, 7)) {
        paused.set(static_cast<std::size_t>(*priority));
      }
    }
    for (const char* const direction : {" rx", " tx"}) {
      if (const auto state = value_of(config_, profile + direction); state && state->value.starts_with("disable")) {
        assume(port.pfc, {Priorities()}, state->source);
      }
    }
    assume(port.pfc, {paused}, listed.empty() ? mode_ : listed.front().source);
  }

  void read_mapping(const std::string& profile, PortFacts& port) const {
    const bool by_mode = roce_ && profile.ends_with(" default-global");
    const auto trust = value_of(config_, profile + " trust");
    assume(port.trusts_dscp, {trust ? trust->value == "l3" || trust->value == "both" : by_mode},
           trust ? trust->source : mode_);
    DscpMap priorities;
    for (int dscp = 0; by_mode && dscp < 64; ++dscp) {
      priorities[dscp] = dscp / 8;
    }
    for (const auto& entry : values_of(config_, profile + " dscp")) {
      const auto parts = words(entry.value);
      if (parts.size() == 3 && parse_number(parts[0], 63) && parse_number(parts[2], 7)) {
        priorities[parse_number(parts[0]).value_or(0)] = parse_number(parts[2]).value_or(0);
      }
    }
    assume(port.dscp_priorities, {priorities}, {config_.file, 0, profile});
  }

  const RunningConfig& config_;
  bool roce_ = false;
  Evidence mode_;
};

void add_ports(const RunningConfig& config, DeviceFacts& facts) {
  const QosReader qos(config);
  std::set<std::string> names;
  for (const auto& entry : values_of(config, "interface")) {
    if (entry.value.starts_with("swp")) {
      names.emplace(entry.value.substr(0, entry.value.find(' ')));
    }
  }
  for (const std::string& name : names) {
    const auto link = [&](std::string_view key) {
      return value_of(config, fmt::format("interface {} link {}", name, key));
    };
    if (const auto breakout = link("breakout"); breakout && !breakout->value.starts_with("1x")) {
      continue;
    }
    PortFacts& port = facts.ports[name];
    if (const auto state = link("state")) {
      assume(port.enabled, parse_up(state->value), state->source);
    }
    if (const auto fec = link("fec")) {
      assume(port.fec, parse_fec(fec->value), fec->source);
    }
    if (const auto mtu = link("mtu")) {
      assume(port.mtu, parse_number(mtu->value), mtu->source);
    }
    // What a cut text does not say is not known to be off.
    if (config.open_section.empty() || config.open_section == "vrf") {
      qos.read(name, port);
    }
  }
}

void read_json_port(const std::string& name, const Json& link, const Excerpt& excerpt, PortFacts& port) {
  const auto note = [&](std::string_view key, const std::string& value) {
    return excerpt.noting(fmt::format("{} link {} {}", name, key, value));
  };
  std::string oper = link["oper-status"].text();
  if (oper.empty() && !link["state"].members().empty()) {
    oper = link["state"].members().front().first;
  }
  oper = oper == "lowerlayerdown" ? "down" : oper;
  const auto field = [&](auto& fact, std::string_view key, auto parse) {
    observe(fact, parse(link[key].text()), note(key, link[key].text()));
  };
  observe(port.up, parse_up(oper), note("state", oper));
  field(port.enabled, "admin-status", parse_up);
  field(port.mbps, "speed", parse_mbps);
  field(port.fec, "fec", parse_fec);
  field(port.mtu, "mtu", [](std::string_view word) { return parse_number(word); });
}

/// Cells may be empty, so each is found under its heading.
void read_text_port(const Excerpt& excerpt, std::size_t index, std::string_view header, DeviceFacts& facts) {
  static const Pattern kName(R"(^[\s+]*(swp\d+(?:s\d+)?)\s)");
  const std::string_view line = excerpt.lines[index];
  const auto cell = [&](std::string_view column) -> std::string_view {
    const std::size_t at = header.find(column);
    if (at == 0 || at >= line.size() || line[at - 1] != ' ') {
      return {};
    }
    return line.substr(at, line.find(' ', at) - at);
  };
  const std::string_view name = kName.group(line);
  if (name.empty() || cell("Type").empty()) {
    return;
  }
  PortFacts& port = facts.ports[std::string(name)];
  const Evidence source = excerpt.at(index);
  observe(port.enabled, parse_up(cell("Admin Status")), source);
  observe(port.up, parse_up(cell("Oper Status").empty() ? cell("State") : cell("Oper Status")), source);
  observe(port.mbps, parse_mbps(cell("Speed")), source);
  observe(port.mtu, parse_number(cell("MTU")), source);
}

/// The YAML document in an excerpt, with blank lines in place of what comes before it.
std::optional<std::string> yaml_in(const Excerpt& excerpt) {
  if (!excerpt.has("- set:") ||
      std::find(excerpt.lines.begin(), excerpt.lines.end(), "- set:") == excerpt.lines.end()) {
    return std::nullopt;
  }
  std::string text(static_cast<std::size_t>(excerpt.line_number(0) - 1), '\n');
  bool inside = false;
  for (const std::string_view line : excerpt.lines) {
    inside = line == "- set:" || (inside && (line.empty() || line.front() == ' '));
    text.append(inside ? line : "").append("\n");
  }
  return text;
}

}  // namespace

Strings nvue::names_in(std::string_view path, std::string_view key) {
  const std::string_view last = path.substr(path.rfind(' ') + 1);
  const bool listed = last == "interface" || last == "neighbor" || last == "switch-priority" ||
                      last == "traffic-class" || last == "dscp";
  return listed ? expand_ranges(key) : Strings{std::string(key)};
}

Settings nvue::settings_of(const std::string& path, const Json& tree) {
  Flattener flat("the config");
  flat.add_tree(path, tree);
  return std::move(flat.config).finish().settings;
}

bool nvue::is_owned(std::string_view setting, const ManagedConfig& managed) { return owns(setting, managed, {}); }

bool read_nvue_config(const Excerpt& excerpt, DeviceFacts& facts) {
  const Json::Array& parts = excerpt.json().items();
  Flattener flat(excerpt.file);
  if (std::any_of(parts.begin(), parts.end(), [](const Json& part) { return part["set"].is_object(); })) {
    flat.add_document(excerpt.json());
    flat.config.open_section.clear();
  } else if (const auto yaml = yaml_in(excerpt)) {
    flat.add_document(to_json(parse_yaml(*yaml, excerpt.file)));
  } else if (excerpt.has("nv set ")) {
    for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
      if (const std::string_view line = trim(excerpt.lines[i]); line.starts_with("nv set ")) {
        flat.add_command(line.substr(7), excerpt.line_number(i));
      }
    }
  }
  RunningConfig config = std::move(flat.config).finish();
  if (config.settings.empty() || excerpt.command.starts_with("nv config diff")) {
    return false;
  }
  add_ports(config, facts);
  keep_config(facts, kNvueDialect, std::move(config));
  nvue::prefer_roce_state(facts);
  return true;
}

bool read_nvue_ports(const Excerpt& excerpt, DeviceFacts& facts) {
  static const Pattern kHeader(R"(^\s*Interface\s+(?:Admin Status\s+Oper Status|State|MTU)\s+Speed\s.*\bType\b)");
  bool found = false;
  for (const auto& [name, interface] : excerpt.json().members()) {
    if (name.starts_with("swp") && interface["link"].is_object()) {
      read_json_port(name, interface["link"], excerpt, facts.ports[name]);
      found = true;
    }
  }
  if (found || !excerpt.has("Interface  ")) {
    return found;
  }
  std::string_view header;
  for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
    if (trim(excerpt.lines[i]).starts_with("Interface")) {
      header = kHeader.is_in(excerpt.lines[i]) ? excerpt.lines[i] : "";
      found = found || !header.empty();
    } else if (!header.empty()) {
      read_text_port(excerpt, i, header, facts);
    }
  }
  return found;
}

Drift nvue_drift(const SwitchConfig& config, const std::vector<FileText>& rendered, const SwitchFacts& running) {
  const std::string name = "startup.yaml";
  Flattener flat(name);
  flat.add_document(to_json(parse_yaml(rendered_text(rendered, name), name)));
  Drift drift;
  compare_settings(std::move(flat.config).finish().settings, running, config,
                   {kNvueDialect, "the running config", owns, is_neutral}, drift);
  return drift;
}

}  // namespace weft
