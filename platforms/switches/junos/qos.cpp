// What `class-of-service` does to each port, by Juniper's Traffic Management User Guide for QFX ("DSCP-based PFC",
// "PFC Watchdog", "Explicit Congestion Notification") and the configs of its validated designs for AI clusters.

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/pattern.hpp"
#include "base/scan.hpp"
#include "platforms/common/show_reading.hpp"
#include "platforms/common/switch_reading.hpp"
#include "platforms/switches/junos/junos.hpp"
#include "platforms/switches/junos/statements.hpp"

namespace weft::junos {
namespace {

/// No port has this name, so only a wildcard for every fabric port matches it.
constexpr std::string_view kAnyPort = "et-0/0/999";

struct ForwardingClass {
  /// Its `pfc-priority`, or else its queue.
  int priority = 0;
  bool no_loss = false;
};

/// The forwarding class of each DSCP.
using Classifier = std::map<int, std::string>;

/// What a congestion notification profile pauses.
struct PauseProfile {
  Priorities priorities{};
  /// Empty if it goes by 802.1p.
  std::set<int> dscps{};
};

std::optional<int> parse_bits(std::string_view bits, std::size_t width) {
  if (bits.size() != width || bits.find_first_not_of("01") != std::string_view::npos) {
    return std::nullopt;
  }
  return std::stoi(std::string(bits), nullptr, 2);
}

/// Works out a port's facts. A name that the config does not define leaves them unknown: the text may be cut short, or
/// the definition may be in a group.
class QosResolver {
 public:
  QosResolver(const Excerpt& excerpt, const ClassOfService& config) : excerpt_(excerpt), config_(config) {
    for (const Statement& statement : config.under("interfaces")) {
      stanzas_.emplace(statement.text.substr(0, statement.text.find(' ')));
    }
  }

  [[nodiscard]] const std::set<std::string>& stanzas() const { return stanzas_; }

  void resolve(const std::string& name, PortFacts& port) const {
    std::vector<std::string> matching;
    for (const std::string& stanza : stanzas_) {
      if (stanza == "all" || fnmatch(stanza.c_str(), name.c_str(), 0) == 0) {
        matching.push_back(stanza);
      }
    }
    // The port's own stanza first, and then the longest wildcard.
    std::ranges::sort(matching, std::greater{},
                      [&](const std::string& each) { return std::pair(each == name, each.size()); });
    const Binding classifier = bound(matching, R"(^(?:unit \S+ )?classifiers dscp (\S+))");
    const Binding profile = bound(matching, R"(^congestion-notification-profile (\S+))");
    const Binding fixed = bound(matching, R"(^(?:unit \S+ )?forwarding-class (\S+))");
    std::optional<Classifier> classes;
    if (!fixed.names.empty()) {
      classes = same_for_all(fixed.names.front());
    } else if (!classifier.names.empty()) {
      classes = classifier_named(classifier.names.front());
    } else if (classifier.known) {
      observe(port.trusts_dscp, {false}, missing(name, "DSCP classifier"));
    }
    const std::optional<PauseProfile> pauses = pauses_of(profile, classes);
    if (!pauses) {
      return;
    }
    const Evidence source = profile.names.empty() ? missing(name, "congestion-notification-profile") : profile.source;
    observe(port.pfc, {pauses->priorities}, source);
    const bool guarded = !profile.names.empty() &&
                         config_.has("congestion-notification-profile " + profile.names.front() + " pfc-watchdog");
    observe(port.watchdog, {guarded}, source);
    if (classes) {
      const Evidence& classified = fixed.names.empty() ? classifier.source : fixed.source;
      observe(port.trusts_dscp, {true}, classified);
      observe(port.dscp_priorities, {priorities_of(*classes, *pauses)}, classified);
    }
    resolve_ecn(name, matching, pauses->priorities, port);
  }

 private:
  /// What a port's stanza names for one purpose.
  struct Binding {
    Strings names{};
    /// False where an absence proves nothing.
    bool known = true;
    Evidence source{};
  };

  [[nodiscard]] Evidence missing(const std::string& port, const std::string& what) const {
    return excerpt_.noting("class-of-service gives " + (port == kAnyPort ? "the port" : port) + " no " + what);
  }

  /// The manual does not say whether a port with a stanza of its own inherits the rest from a wildcard.
  [[nodiscard]] Binding bound(const Strings& matching, std::string_view expression) const {
    const Pattern& pattern = patterns_.try_emplace(expression, expression).first->second;
    Binding binding{.known = config_.open_stanza != "interfaces"};
    for (const std::string& stanza : matching) {
      for (const Statement& statement : config_.under("interfaces " + stanza)) {
        const std::string_view name = pattern.group(statement.text);
        if (!name.empty() && stanza != matching.front()) {
          return {.known = false};
        }
        if (!name.empty()) {
          binding.names.emplace_back(name);
          binding.source = excerpt_.at(statement.index, stanza);
        }
      }
      if (!binding.names.empty()) {
        break;
      }
    }
    return binding;
  }

  [[nodiscard]] std::optional<ForwardingClass> class_named(const std::string& name) const {
    static const Pattern kQueue(R"(\bqueue-num (\d+))");
    static const Pattern kPriority(R"(\bpfc-priority (\d))");
    static const std::map<std::string, ForwardingClass> kDefaults{
        {"best-effort", {0, false}}, {"fcoe", {3, true}}, {"no-loss", {4, true}}, {"network-control", {7, false}}};
    std::string settings;
    for (const Statement& statement : config_.under("forwarding-classes class " + name)) {
      settings += " " + statement.text;
    }
    if (settings.empty()) {
      return kDefaults.contains(name) ? std::optional(kDefaults.at(name)) : std::nullopt;
    }
    const auto priority =
        parse_number(kPriority.is_in(settings) ? kPriority.group(settings) : kQueue.group(settings), 7);
    return priority ? std::optional(ForwardingClass{*priority, contains(settings, " no-loss")}) : std::nullopt;
  }

  [[nodiscard]] std::optional<int> dscp_named(const std::string& name) const {
    const std::string alias = config_.value("code-point-aliases dscp " + name);
    if (const auto bits = parse_bits(alias.empty() ? name : alias, 6)) {
      return bits;
    }
    if (name == "nc1" || name == "nc2") {
      return parse_dscp_name(name == "nc1" ? "cs6" : "cs7");
    }
    return parse_dscp_name(name);
  }

  static Classifier same_for_all(const std::string& forwarding_class) {
    Classifier classes;
    for (int dscp = 0; dscp < kDscpValues; ++dscp) {
      classes[dscp] = forwarding_class;
    }
    return classes;
  }

  /// A DSCP that a classifier does not list is best effort, unless it imports another's entries.
  [[nodiscard]] std::optional<Classifier> classifier_named(const std::string& name) const {
    static const Pattern kEntry(R"(^forwarding-class (\S+) loss-priority \S+ code-points (\S+))");
    const std::vector<Statement> statements = config_.under("classifiers dscp " + name);
    if (statements.empty()) {
      return std::nullopt;
    }
    Classifier classes =
        config_.has("classifiers dscp " + name + " import") ? Classifier{} : same_for_all("best-effort");
    for (const Statement& statement : statements) {
      if (const auto entry = kEntry.find(statement.text)) {
        const auto dscp = dscp_named(std::string(entry->at(2)));
        if (!dscp) {
          return std::nullopt;
        }
        classes[*dscp] = entry->at(1);
      }
    }
    return classes;
  }

  /// A DSCP is paused if the profile lists it and its class is `no-loss`. The class gives the priority.
  [[nodiscard]] std::optional<PauseProfile> pauses_of(const Binding& profile,
                                                      const std::optional<Classifier>& classes) const {
    static const Pattern kPaused(R"(^input (dscp|ieee-802\.1) code-point (\S+) pfc$)");
    if (profile.names.empty()) {
      return profile.known ? std::optional(PauseProfile{}) : std::nullopt;
    }
    const std::vector<Statement> statements = config_.under("congestion-notification-profile " + profile.names.front());
    if (statements.empty()) {
      return std::nullopt;
    }
    PauseProfile pauses;
    for (const Statement& statement : statements) {
      const auto paused = kPaused.find(statement.text);
      if (!paused) {
        continue;
      }
      if (const auto priority = parse_bits(paused->at(2), 3)) {
        pauses.priorities.set(static_cast<std::size_t>(*priority));
        continue;
      }
      const auto dscp = paused->at(1) == "dscp" ? dscp_named(std::string(paused->at(2))) : std::nullopt;
      const auto target = dscp && classes && classes->contains(*dscp) ? class_named(classes->at(*dscp)) : std::nullopt;
      if (!target) {
        return std::nullopt;
      }
      pauses.dscps.insert(*dscp);
      if (target->no_loss) {
        pauses.priorities.set(static_cast<std::size_t>(target->priority));
      }
    }
    return pauses;
  }

  /// Queues and priorities are numbered apart: a lossy class may use queue 3 while another pauses priority 3.
  [[nodiscard]] DscpMap priorities_of(const Classifier& classes, const PauseProfile& pauses) const {
    DscpMap priorities;
    std::map<std::string, std::optional<ForwardingClass>> targets;
    for (const auto& [dscp, name] : classes) {
      if (!targets.contains(name)) {
        targets[name] = class_named(name);
      }
      if (const auto& target = targets[name]) {
        const bool paused = target->no_loss && (pauses.dscps.empty() || pauses.dscps.contains(dscp));
        priorities[dscp] = paused ? target->priority : lossy_priority(target->priority, pauses.priorities);
      }
    }
    return priorities;
  }

  /// A queue marks if its scheduler has ECN and a drop profile. Nothing if a name is not defined.
  [[nodiscard]] std::optional<Priorities> marked_by(const std::string& map, Priorities pfc) const {
    static const Pattern kEntry(R"(^forwarding-class (\S+) scheduler (\S+))");
    const std::vector<Statement> statements = config_.under("scheduler-maps " + map);
    Priorities marked;
    for (const Statement& statement : statements) {
      const auto entry = kEntry.find(statement.text);
      const std::string scheduler = entry ? "schedulers " + std::string(entry->at(2)) : "";
      if (!entry || !config_.has(scheduler)) {
        return std::nullopt;
      }
      const auto target = class_named(std::string(entry->at(1)));
      if (target && config_.has(scheduler + " explicit-congestion-notification") &&
          config_.has(scheduler + " drop-profile-map")) {
        marked.set(
            static_cast<std::size_t>(target->no_loss ? target->priority : lossy_priority(target->priority, pfc)));
      }
    }
    const bool maybe_cut = config_.open_stanza.starts_with("scheduler") && (marked & pfc) != pfc;
    return statements.empty() || maybe_cut ? std::nullopt : std::optional(marked);
  }

  void resolve_ecn(const std::string& name, const Strings& matching, Priorities pfc, PortFacts& port) const {
    Binding maps = bound(matching, R"(^scheduler-map (\S+))");
    const Binding profiles = bound(matching, R"(\boutput-traffic-control-profile (\S+))");
    for (const std::string& profile : profiles.names) {
      maps.names.push_back(config_.value("traffic-control-profiles " + profile + " scheduler-map"));
      maps.source = profiles.source;
    }
    if (maps.names.empty() && !(maps.known && profiles.known)) {
      return;
    }
    Priorities marked;
    for (const std::string& map : maps.names) {
      const auto more = marked_by(map, pfc);
      if (!more) {
        return;
      }
      marked |= *more;
    }
    observe(port.ecn, {marked}, maps.names.empty() ? missing(name, "scheduler-map") : maps.source);
  }

  const Excerpt& excerpt_;
  const ClassOfService& config_;
  std::set<std::string> stanzas_;
  mutable std::map<std::string_view, Pattern> patterns_;
};

/// Whether a port that no stanza names is sure to be like every other.
bool covers_the_rest(const std::set<std::string>& stanzas) {
  return std::ranges::none_of(stanzas, [](const std::string& stanza) {
    const bool is_narrow = stanza.starts_with("et") && contains(stanza, "*") &&
                           fnmatch(stanza.c_str(), std::string(kAnyPort).c_str(), 0) != 0;
    return is_narrow || stanza.starts_with("ae");
  });
}

}  // namespace

bool read_qos(const Excerpt& excerpt, DeviceFacts& facts) {
  const ClassOfService config = parse_class_of_service(excerpt);
  const bool is_unset = trim(excerpt.text).empty() && contains(excerpt.command, "display inheritance");
  if ((!config.has("interfaces") && !is_unset) || drops_lines(excerpt.command)) {
    return false;
  }
  const QosResolver resolver(excerpt, config);
  std::set<std::string> ports = resolver.stanzas();
  for (const auto& known : facts.ports) {
    ports.insert(known.first);
  }
  // Groups may add to any port, unless the command has expanded them.
  const bool has_groups = excerpt.has("apply-groups");
  for (const std::string& port : ports) {
    if (!is_front_port(port) || (has_groups && !resolver.stanzas().contains(port))) {
      continue;
    }
    // A member of a LAG follows the LAG's stanza, unless it has its own.
    const auto interface = facts.routing.interfaces.find(port);
    const bool follows = interface != facts.routing.interfaces.end() && !interface->second.master.empty() &&
                         !resolver.stanzas().contains(port) &&
                         (resolver.stanzas().contains(interface->second.master) || resolver.stanzas().contains("ae*"));
    resolver.resolve(follows ? interface->second.master : port, facts.ports[port]);
  }
  if (!has_groups && covers_the_rest(resolver.stanzas())) {
    resolver.resolve(std::string(kAnyPort), facts.network_switch.every_port);
  }
  return true;
}

}  // namespace weft::junos
