// What the QoS policies do to each port, by Cisco's Nexus 9000 QoS guide and its blueprint for AI/ML networks.

#include <algorithm>
#include <set>

#include "base/pattern.hpp"
#include "base/scan.hpp"
#include "platforms/common/show_reading.hpp"
#include "platforms/common/switch_reading.hpp"
#include "platforms/switches/nxos/nxos.hpp"

namespace weft::nxos {
namespace {

constexpr std::string_view kInputPolicy = "service-policy type qos input ";
constexpr std::string_view kQueuingPolicy = "service-policy type queuing output ";
constexpr std::string_view kWatchdogOn = "priority-flow-control watch-dog-interval on";

/// A line of the config that is not indented, with the lines below it.
struct Stanza {
  std::size_t index = 0;
  Strings lines{};
  /// The text ends in it, so it may lack lines.
  bool open = false;

  /// The word after `start`; empty if no line has it.
  [[nodiscard]] std::string value(std::string_view start) const {
    const auto line = std::ranges::find_if(lines, [&](const std::string& each) { return each.starts_with(start); });
    if (line == lines.end()) {
      return {};
    }
    const std::string rest = line->substr(start.size());
    return rest.substr(0, rest.find(' '));
  }
  [[nodiscard]] bool has(std::string_view start) const {
    return std::ranges::any_of(lines, [&](const std::string& each) { return each.starts_with(start); });
  }
};

/// By their first lines, of which a class-map's loses "match-all" or "match-any" to its body.
using Stanzas = std::map<std::string, Stanza, std::less<>>;

Stanzas parse_stanzas(const Excerpt& excerpt) {
  static const Pattern kWanted(
      R"(^(?:class-map|policy-map|system qos|interface|vlan configuration|priority-flow-control))");
  static const Pattern kClassMap(R"(^class-map type qos (match-\w+) (\S+))");
  Stanzas stanzas;
  Stanza* last = nullptr;
  bool ends_blank = false;
  for (std::size_t i = 0; i < finished_lines(excerpt); ++i) {
    const std::string line = single_spaced(excerpt.lines[i]);
    ends_blank = line.empty();
    if (line.empty()) {
      continue;
    }
    if (excerpt.lines[i].starts_with(' ')) {
      if (last != nullptr) {
        last->lines.push_back(line);
      }
    } else if (const auto named = kClassMap.find(line)) {
      last = &stanzas["class " + std::string(named->at(2))];
      *last = {.index = i, .lines = {std::string(named->at(1))}};
    } else if (kWanted.is_in(line)) {
      last = &stanzas.try_emplace(line, Stanza{.index = i}).first->second;
    } else {
      last = nullptr;
    }
  }
  if (last != nullptr) {
    last->open = !ends_blank && !excerpt.closed;
  }
  return stanzas;
}

/// One class of a policy-map, with its actions.
struct PolicyClass {
  std::string name;
  Stanza actions{};
};

std::vector<PolicyClass> classes_of(const Stanza& policy) {
  std::vector<PolicyClass> classes;
  for (const std::string& line : policy.lines) {
    if (line.starts_with("class ")) {
      classes.push_back({.name = line.substr(line.rfind(' ') + 1)});
    } else if (!classes.empty()) {
      classes.back().actions.lines.push_back(line);
    }
  }
  return classes;
}

/// The qos-group of a built-in class: 3 for c-out-8q-q3 and c-8q-nq3, and 0 for c-out-8q-q-default.
std::optional<int> group_of(std::string_view name) {
  static const Pattern kBuiltIn(R"(^c-.*q([0-7])$)");
  return name.ends_with("q-default") ? 0 : parse_number(kBuiltIn.group(name));
}

/// The values that a class-map matches; nothing if it also looks at anything else.
std::optional<std::set<int>> dscps_of(const Stanza& class_map) {
  std::set<int> dscps;
  int matches = 0;
  for (const std::string& line : class_map.lines) {
    if (!line.starts_with("match ")) {
      continue;
    }
    if (!line.starts_with("match dscp ") || (++matches > 1 && !class_map.has("match-any"))) {
      return std::nullopt;
    }
    for (const std::string_view item : split(words(line).back(), ',')) {
      const auto named = parse_dscp_name(item);
      const std::vector<int> values = named ? std::vector{*named} : number_list(item, kDscpValues - 1);
      dscps.insert(values.begin(), values.end());
    }
  }
  return dscps;
}

/// Works out a port's facts. A policy that the text does not define leaves them unknown.
class PolicyResolver {
 public:
  explicit PolicyResolver(const Excerpt& excerpt) : excerpt_(excerpt), stanzas_(parse_stanzas(excerpt)) {
    const Stanza* system = find("system qos");
    const std::string name = system == nullptr ? "" : system->value("service-policy type network-qos ");
    const Stanza* policy = find("policy-map type network-qos " + name);
    // A built-in policy is not printed, and only those for FCoE pause.
    pauses_known_ = policy != nullptr || !contains(name, "fcoe");
    for (const PolicyClass& each : policy == nullptr ? std::vector<PolicyClass>{} : classes_of(*policy)) {
      static const Pattern kPause(R"(\bpause .*?pfc-cos ([0-7]))");
      const auto priority = parse_number(kPause.group(join(each.actions.lines, " ")));
      if (const auto group = group_of(each.name); group && priority) {
        paused_groups_[*group] = *priority;
        pfc_.set(static_cast<std::size_t>(*priority));
      } else if (priority) {
        pauses_known_ = false;
      }
    }
    pauses_known_ = pauses_known_ && (name.empty() || policy != nullptr || name.starts_with("default-"));
  }

  bool resolve(DeviceFacts& facts) const {
    bool found = find("system qos") != nullptr;
    for (const auto& [heading, stanza] : stanzas_) {
      static const Pattern kPort(R"(^interface (Ethernet[\d/]+)$)");
      if (const std::string port(kPort.group(heading)); !port.empty() && !stanza.open) {
        resolve_port(port, stanza, facts);
        found = true;
      }
    }
    return found;
  }

 private:
  [[nodiscard]] const Stanza* find(std::string_view heading) const {
    const auto found = stanzas_.find(heading);
    return found == stanzas_.end() ? nullptr : &found->second;
  }

  [[nodiscard]] int priority_of(int group) const {
    return paused_groups_.contains(group) ? paused_groups_.at(group) : lossy_priority(group, pfc_);
  }

  /// The policy of the port, or else of its port channel, or else of the system; empty for none. Nothing if the port
  /// may have one through a port channel or a VLAN that it is not known to be in.
  [[nodiscard]] std::optional<std::string> policy_of(const std::string& port, const Stanza& own, std::string_view kind,
                                                     const DeviceFacts& facts) const {
    if (own.has(kind)) {
      return own.value(kind);
    }
    const auto known = facts.routing.interfaces.find(port);
    const bool is_known = known != facts.routing.interfaces.end();
    std::string lag = is_known ? known->second.master : "";
    if (own.has("channel-group ")) {
      lag = "port-channel" + own.value("channel-group ");
    }
    if (const Stanza* channel = find("interface " + lag); channel != nullptr && channel->has(kind)) {
      return channel->value(kind);
    }
    for (const auto& [heading, stanza] : stanzas_) {
      const bool may_apply = heading.starts_with("vlan ") || heading.starts_with("interface " + port + ".") ||
                             (heading.starts_with("interface port-channel") && !is_known && lag.empty());
      if (may_apply && stanza.has(kind)) {
        return std::nullopt;
      }
    }
    const Stanza* system = find("system qos");
    return system == nullptr ? "" : system->value(kind);
  }

  /// The first class that matches decides. With no policy, all traffic is in qos-group 0.
  [[nodiscard]] std::optional<DscpMap> classify(const std::string& name) const {
    const Stanza* policy = find("policy-map type qos " + name);
    if (policy == nullptr && !name.empty()) {
      return std::nullopt;
    }
    DscpMap priorities;
    int default_group = 0;
    for (const PolicyClass& each : policy == nullptr ? std::vector<PolicyClass>{} : classes_of(*policy)) {
      const int group = parse_number(each.actions.value("set qos-group "), 7).value_or(0);
      if (each.name == "class-default") {
        default_group = group;
        continue;
      }
      const Stanza* class_map = find("class " + each.name);
      const auto dscps = class_map == nullptr ? std::nullopt : dscps_of(*class_map);
      if (!dscps) {
        return priorities;
      }
      for (const int dscp : *dscps) {
        priorities[dscp] = priorities[dscp].value_or(priority_of(group));
      }
    }
    for (int dscp = 0; dscp < kDscpValues; ++dscp) {
      priorities[dscp] = priorities[dscp].value_or(priority_of(default_group));
    }
    return priorities;
  }

  /// The built-in policies mark nothing.
  [[nodiscard]] std::optional<Priorities> marked_by(const std::string& name) const {
    static const Pattern kMarks(R"((?m)^(?:random-detect|afd) .*\becn\b)");
    const Stanza* policy = find("policy-map type queuing " + name);
    Priorities marked;
    if (policy == nullptr) {
      return name.empty() || name.starts_with("default-") ? std::optional(marked) : std::nullopt;
    }
    for (const PolicyClass& each : classes_of(*policy)) {
      if (const auto group = group_of(each.name); group && kMarks.is_in(join(each.actions.lines, "\n"))) {
        marked.set(static_cast<std::size_t>(priority_of(*group)));
      }
    }
    return marked;
  }

  void resolve_port(const std::string& name, const Stanza& stanza, DeviceFacts& facts) const {
    const Evidence source = excerpt_.at(stanza.index);
    // One port's config alone does not show the policies.
    if (!pauses_known_ || (find("system qos") == nullptr && !excerpt_.has("running-config ipqos"))) {
      return;
    }
    PortFacts& port = facts.ports[name];
    // In "auto", DCBX decides, and only `show interface priority-flow-control` tells.
    if (const std::string mode = stanza.value("priority-flow-control mode "); mode == "on" || mode == "off") {
      assume(port.pfc, {mode == "on" ? pfc_ : Priorities{}}, source);
    }
    // The guide asks for it both globally and on the port.
    if (const bool on = stanza.has(kWatchdogOn); on == (find(kWatchdogOn) != nullptr)) {
      assume(port.watchdog, {on}, source);
    }
    if (const auto policy = policy_of(name, stanza, kInputPolicy, facts)) {
      if (auto priorities = classify(*policy); priorities && *priorities != DscpMap{}) {
        observe(port.trusts_dscp, {true}, source);
        observe(port.dscp_priorities, priorities, source);
      }
    }
    if (const auto policy = policy_of(name, stanza, kQueuingPolicy, facts)) {
      observe(port.ecn, marked_by(*policy), source);
    }
  }

  const Excerpt& excerpt_;
  Stanzas stanzas_;
  /// The priority of each qos-group that the network-qos policy pauses.
  std::map<int, int> paused_groups_;
  Priorities pfc_;
  bool pauses_known_ = false;
};

}  // namespace

bool read_qos(const Excerpt& excerpt, DeviceFacts& facts) {
  return !drops_lines(excerpt.command) && PolicyResolver(excerpt).resolve(facts);
}

bool read_pfc(const Excerpt& excerpt, DeviceFacts& facts) {
  // The bitmap is in hex, with a bit for each priority.
  static const Pattern kRow(R"(^\s*(Eth\S+) +(?i:On|Off|Auto) +(?:Off|On *\(([\da-f]{1,2})\)) +\d)");
  bool found = false;
  for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
    if (const auto row = kRow.find(excerpt.lines[i])) {
      const auto bits = static_cast<unsigned>(parse_hex(row->at(2)).value_or(0));
      observe(facts.ports[full_name(row->at(1))].pfc, {Priorities(bits)}, excerpt.at(i));
      found = true;
    }
  }
  return found;
}

bool read_watchdog(const Excerpt& excerpt, DeviceFacts& facts) {
  static const Pattern kRow(R"(^[\s|]*(Eth\S+) +(?:Interface PFC watchdog: \[)?(Enabled|Disabled)\b)");
  const bool off_everywhere = excerpt.has("Global watch-dog interval [Disabled]");
  bool found = excerpt.has("Global watch-dog interval [");
  for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
    if (const auto row = kRow.find(excerpt.lines[i])) {
      observe(facts.ports[full_name(row->at(1))].watchdog, {row->at(2) == "Enabled" && !off_everywhere}, excerpt.at(i));
      found = true;
    }
  }
  if (off_everywhere) {
    observe(facts.network_switch.every_port.watchdog, {false}, excerpt.noting("Global watch-dog interval [Disabled]"));
  }
  return found;
}

}  // namespace weft::nxos
