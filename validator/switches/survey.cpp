#include "validator/switches/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/pattern.hpp"
#include "platforms/lab_rendering.hpp"
#include "platforms/switch_platform.hpp"
#include "validator/switches/agreement.hpp"
#include "validator/switches/buffers.hpp"
#include "validator/switches/sessions.hpp"

namespace weft {
namespace {

constexpr std::size_t kMostChangesShown = 40;
/// For each device and topic. More ports than this fold into one finding anyway.
constexpr int kMostLinesKept = 8;

Fec planned_fec(Speed speed) { return has_rs_fec(speed) ? Fec::rs : Fec::none; }

std::string map_text(const std::vector<TrafficClass>& classes) {
  Strings pairs;
  for (const TrafficClass& traffic : classes) {
    pairs.push_back(fmt::format("{}:{}", traffic.dscp, traffic.priority));
  }
  return join(pairs, " ");
}

/// The faults that a changed setting could bring about.
Topics topics_of(const SettingChange& change) {
  static const Pattern kPhysical(
      R"((?i)^(?:interface|port) .*(shutdown|admin_status|link state|speed|fec|error-corr|lanes))");
  static const std::array kTopicPatterns{
      kPhysical,
      Pattern(R"(^(?:router|vrf default router) bgp (?:\d|autonomous|.*(?:neighbor|peer-group|shutdown|enable|state))|)"
              R"(bfd|ipv6)"),
      Pattern("remote-as"),
      kPhysical,
      kPhysical,
      Pattern(" mtu "),
      Pattern("pfc|priority-flow|service-profile|qos roce"),
      Pattern("(?i)dscp|trust|service-profile|qos roce"),
      Pattern("^NEIGH|lladdr")};
  Topics topics;
  const std::string& setting = change.expected.empty() ? change.observed : change.expected;
  for (std::size_t i = 0; i < kTopicPatterns.size() && setting.find(" description ") == std::string::npos; ++i) {
    topics[i] = kTopicPatterns[i].is_in(setting);
  }
  return topics;
}

/// What a setting that names no planned port can affect.
Topics switch_wide() {
  Topics topics;
  for (const Topic topic : {Topic::session, Topic::peer, Topic::pfc, Topic::dscp}) {
    topics.set(static_cast<std::size_t>(topic));
  }
  return topics;
}

Finding drift_finding(const Device& device, const std::vector<SettingChange>& changes) {
  const auto is_label = [](const SettingChange& change) {
    return (change.expected + change.observed).find(" description ") != std::string::npos;
  };
  const auto grave = std::ranges::find_if_not(changes, is_label);
  const SettingChange& first = grave == changes.end() ? changes.front() : *grave;
  Finding finding{
      .id = FindingId::config_drift,
      .severity = grave == changes.end() || device.state != State::active ? Severity::warning : Severity::error,
      .device = device.name,
      .fix = std::string(kind_of(FindingId::config_drift).fix),
      .expected = first.expected.empty() ? "absent" : first.expected,
      .observed = first.observed.empty() ? "absent" : first.observed,
      .gist = fmt::format("differs from its rendered config in {} ({}{})", count_of(std::ssize(changes), "setting"),
                          first.text(), changes.size() > 1 ? "; and more" : "")};
  finding.summary = fmt::format("{} {}", device.name, finding.gist);
  for (const SettingChange& change : std::span(changes).first(std::min(changes.size(), kMostChangesShown))) {
    finding.evidence.push_back({change.file, change.line, change.text()});
  }
  return finding;
}

/// Sets the device's `drift`, and what it may explain at each of its ports.
void note_drift(SwitchSurvey& survey, DeviceId id, const SwitchConfig& config,
                const std::vector<SettingChange>& changes) {
  if (changes.empty()) {
    return;
  }
  const Fabric& fabric = *survey.intent.fabric;
  std::map<std::string_view, Topics> by_port;
  for (const SettingChange& change : changes) {
    by_port[change.port] |= topics_of(change);
  }
  auto drift = std::make_unique<Finding>(drift_finding(fabric.devices[id], changes));
  const Topics shared = by_port.contains("") ? by_port[""] & switch_wide() : Topics();
  for (const PortConfig& port : config.ports) {
    const auto own = by_port.find(port.name);
    survey.ends[port.id].drifted = own == by_port.end() ? shared : shared | own->second;
    if (own != by_port.end()) {
      drift->links.push_back(link_at(fabric, port.id));
    }
  }
  drift->port = by_port.size() == 1 ? by_port.begin()->first : "";
  survey.devices[index_of(id)].drift = std::move(drift);
}

/// Compares one device with the plan, and writes the outcome into the survey.
class DeviceReader {
 public:
  DeviceReader(SwitchSurvey& survey, DeviceId id, const DeviceFacts& facts)
      : survey_(survey),
        fabric_(*survey.intent.fabric),
        id_(id),
        device_(fabric_.devices[id]),
        facts_(facts),
        self_(survey.devices[index_of(id)]) {}

  void run() {
    const SwitchFacts& running = facts_.network_switch;
    self_.seen = true;
    self_.in_lab = facts_.in_lab;
    self_.answered = !facts_.ports.empty() || !running.configs.empty() || running.bgp;
    self_.problems = facts_.problems;
    for (const PortId port : device_.ports) {
      read_port(port);
    }
    keep_observed_ends(survey_, id_, facts_);
    if (device_.is_host()) {
      return;
    }
    if (survey_.is_due(id_) && !facts_.in_lab) {
      self_.buffer = judge_running_buffer(fabric_, id_, survey_.paused, facts_);
    }
    if (device_.observed) {
      self_.release = running.release;
      if (!self_.release && !facts_.login.release.empty()) {
        self_.release = {facts_.login.release, {}};
      }
      read_observed_sessions();
      return;
    }
    const auto config = std::get<SwitchConfig>(survey_.intent.configs(id_));
    read_sessions(config);
    read_neighbours(config);
    if (survey_.intent.expects(id_)) {
      read_drift(config);
    }
  }

 private:
  void mark(PortId port, Topic topic, EndResult result) {
    survey_.ends[port].results[static_cast<std::size_t>(topic)] =
        result == EndResult::unknown && !survey_.is_due(id_) ? EndResult::skipped : result;
  }

  void fault(PortId port, Topic topic, std::string observed, const Evidence& source, bool mild = false) {
    mark(port, topic, EndResult::bad);
    const bool keep = topic <= Topic::peer || ++lines_kept_[static_cast<std::size_t>(topic)] <= kMostLinesKept;
    survey_.ends[port].deviations.push_back({topic, mild, std::move(observed), keep ? source : Evidence{}});
  }

  template <typename T, typename Show>
  void compare(PortId port, Topic topic, const Fact<T>& fact, const T& planned, Show show, bool mild = false) {
    mark(port, topic, fact ? EndResult::good : EndResult::unknown);
    if (fact && fact->value != planned) {
      fault(port, topic, show(fact->value), fact->source, mild);
    }
  }

  [[nodiscard]] std::string own_name(PortId port) const {
    return name_on_device(fabric_.port_name(port), facts_.in_lab);
  }

  void read_port(PortId id) {
    static const PortFacts kNothing;
    const auto found = facts_.ports.find(own_name(id));
    const PortFacts& port = found == facts_.ports.end() ? kNothing : found->second;
    mark(id, Topic::link, port.up ? EndResult::good : EndResult::unknown);
    if (is_off(port.enabled) && !(port.up && port.up->value)) {
      fault(id, Topic::link, "shut down", port.enabled->source);
      survey_.ends[id].shut_down = true;
    } else if (is_off(port.up)) {
      fault(id, Topic::link, "down", port.up->source);
    }
    if (device_.observed) {
      return;
    }
    // A switch that takes larger frames than any host sends loses none.
    compare(
        id, Topic::mtu, port.mtu, fabric_.roce.mtu, [](int mtu) { return std::to_string(mtu); },
        !device_.is_host() && port.mtu && port.mtu->value > fabric_.roce.mtu);
    if (facts_.in_lab) {
      return;
    }
    const Speed speed = fabric_.link_of(id).speed;
    if (speed.gbps != 0) {
      compare(id, Topic::speed, port.mbps, speed.gbps * 1000, speed_text);
    }
    compare(id, Topic::fec, port.fec, planned_fec(speed), name_of<Fec>);
    compare(id, Topic::pfc, port.pfc, survey_.paused, priorities_text);
    read_dscp(id, port);
  }

  void read_dscp(PortId id, const PortFacts& port) {
    mark(id, Topic::dscp, EndResult::unknown);
    if (is_off(port.trusts_dscp)) {
      fault(id, Topic::dscp, "not trusted", port.trusts_dscp->source);
      return;
    }
    if (!port.dscp_priorities) {
      return;
    }
    std::vector<TrafficClass> seen;
    bool differs = false;
    for (const TrafficClass& traffic : survey_.classes) {
      if (const auto priority = priority_in(port.dscp_priorities->value, traffic.dscp)) {
        seen.push_back({traffic.dscp, *priority});
        differs = differs || *priority != traffic.priority;
      }
    }
    if (differs) {
      fault(id, Topic::dscp, map_text(seen), port.dscp_priorities->source);
    } else if (seen == survey_.classes && port.trusts_dscp) {
      mark(id, Topic::dscp, EndResult::good);
    }
  }

  /// Returns false if the port is known to have no session.
  bool read_session(PortId port, const PlacedSessions& sessions) {
    const auto found = sessions.on_port.find(port);
    if (found == sessions.on_port.end()) {
      const auto& table = facts_.network_switch.bgp;
      if (table && table->whole && !sessions.unsure.contains(port)) {
        return false;
      }
      mark(port, Topic::session, EndResult::unknown);
    } else if (const BgpPeer& peer = *found->second; !peer.established) {
      fault(port, Topic::session, peer.state, peer.source);
    } else {
      mark(port, Topic::session, EndResult::good);
      survey_.ends[port].routes = peer.prefixes;
      if (peer.prefixes == 0) {
        survey_.ends[port].no_routes = std::make_shared<const Evidence>(peer.source);
      }
    }
    return true;
  }

  [[nodiscard]] Evidence no_neighbour(PortId port) const {
    const auto& table = facts_.network_switch.bgp;
    return {table ? table->file : "", 0, "no neighbour on " + fabric_.port_name(port)};
  }

  void read_sessions(const SwitchConfig& config) {
    const PlacedSessions sessions = place_sessions(fabric_, id_, facts_);
    for (const PortConfig& port : config.ports) {
      if (!port.session || port.session->peer_asn == config.bgp.asn) {
        continue;
      }
      if (!read_session(port.id, sessions)) {
        fault(port.id, Topic::session, "absent", no_neighbour(port.id));
      } else if (survey_.ends[port.id].result(Topic::session) == EndResult::good) {
        const BgpPeer& peer = *sessions.on_port.at(port.id);
        if (peer.asn != 0 && port.session->peer_asn != 0) {
          compare(port.id, Topic::peer, Fact<std::uint32_t>({peer.asn, peer.source}), port.session->peer_asn,
                  [](std::uint32_t asn) { return std::to_string(asn); });
        }
      }
    }
    if (!facts_.network_switch.bgp && !config.bgp.groups.empty()) {
      self_.unread.emplace_back("the BGP summary");
    }
  }

  void read_observed_sessions() {
    const PlacedSessions sessions = place_sessions(fabric_, id_, facts_);
    bool has_uplinks = false;
    for (const PortId port : device_.ports) {
      if (fabric_.link_of(port).is_host_link()) {
        continue;
      }
      has_uplinks = true;
      if (!read_session(port, sessions)) {
        survey_.ends[port].no_session = std::make_shared<const Evidence>(no_neighbour(port));
      }
    }
    for (const BgpPeer* peer : sessions.elsewhere) {
      // "Idle (Admin)" is a neighbour that its owner has shut.
      if (!peer->established && lower(peer->state).find("admin") == std::string::npos) {
        self_.stray_sessions.push_back(*peer);
      }
    }
    if (!facts_.network_switch.bgp && has_uplinks) {
      self_.unread.emplace_back("the BGP summary");
    }
  }

  [[nodiscard]] bool collects_neighbours(const SwitchConfig& config) const {
    const SwitchPlatform& platform = facts_.in_lab ? lab_platform() : platform_for(config.role->os);
    return std::ranges::any_of(platform.readings.state(scope_of(config)),
                               [](const Reading& reading) { return reading.file == PermanentNeighbours::kFile; });
  }

  /// The kernel's, since it forgets an entry when its port is shut, whatever the config says.
  void read_neighbours(const SwitchConfig& config) {
    static const PermanentNeighbours kNoTable{};
    const auto& seen = facts_.network_switch.neighbours;
    if (!faces_a_bond(config) || !survey_.intent.expects(id_) || (!seen && !collects_neighbours(config))) {
      return;
    }
    const PermanentNeighbours& table = seen ? *seen : kNoTable;
    for (const PortConfig& port : config.ports) {
      if (!port.gateway || !port.gateway->bonded) {
        continue;
      }
      const Ipv4 host = port.gateway->host;
      const auto found = table.macs.find({own_name(port.id), host});
      if (found != table.macs.end()) {
        compare(port.id, Topic::neighbour, Fact<Mac>(found->second), planned_mac(host),
                [](const Mac& mac) { return mac.text(); });
      } else if (table.whole) {
        fault(port.id, Topic::neighbour, "absent",
              {table.file, 0, fmt::format("no {} dev {} lladdr {}", host.text(), port.name, planned_mac(host).text())});
      } else {
        mark(port.id, Topic::neighbour, EndResult::unknown);
      }
    }
  }

  void read_drift(const SwitchConfig& config) {
    const SwitchFacts& running = facts_.network_switch;
    if (running.configs.empty()) {
      self_.unread.emplace_back("the running config");
      return;
    }
    const Drift drift = facts_.in_lab && config.role->os != lab_platform().os
                            ? lab_drift(config, running)
                            : configuring_of(*config.role).drift(config, survey_.intent.rendered(id_), running);
    append(self_.unread, drift.unread);
    self_.compared = drift.unread.empty();
    std::size_t withheld = 0;
    for (const auto& entry : withheld_settings(config, drift.changes)) {
      withheld += entry.second.size();
    }
    // A switch that differs in much else was never deployed, and its changes would fill memory.
    if (withheld > 0 && drift.changes.size() <= withheld + kMostChangesShown) {
      self_.changes = drift.changes;
    } else {
      note_drift(survey_, id_, config, drift.changes);
    }
  }

  SwitchSurvey& survey_;
  const Fabric& fabric_;
  DeviceId id_;
  const Device& device_;
  const DeviceFacts& facts_;
  DeviceSurvey& self_;
  std::array<int, kTopics> lines_kept_{};
};

}  // namespace

const Deviation* EndSurvey::deviation(Topic topic) const {
  const auto found = std::ranges::find(deviations, topic, &Deviation::topic);
  return found == deviations.end() ? nullptr : &*found;
}

SwitchSurvey::SwitchSurvey(const Intent& wanted)
    : intent(wanted), ends(wanted.fabric->ports.size()), devices(wanted.fabric->devices.size()) {
  const auto& all = wanted.fabric->devices;
  const auto planned = std::find_if(all.begin(), all.end(), [](const Device& device) { return !device.observed; });
  if (planned == all.end()) {
    return;
  }
  const auto first = static_cast<DeviceId>(planned - all.begin());
  const Qos qos = std::visit([](const auto& config) { return config.qos; }, intent.configs(first));
  classes = qos.lossless;
  for (const TrafficClass& traffic : classes) {
    paused.set(static_cast<std::size_t>(traffic.priority));
  }
  classes.push_back(qos.roce.cnp);
}

void SwitchSurvey::add(DeviceId id, const DeviceFacts& facts) { DeviceReader(*this, id, facts).run(); }

std::vector<Finding> SwitchSurvey::settle_changes(DeviceId id) {
  std::vector<SettingChange> changes = std::exchange(devices[index_of(id)].changes, {});
  if (changes.empty()) {
    return {};
  }
  const auto config = std::get<SwitchConfig>(intent.configs(id));
  std::vector<Finding> held = take_held_ports(*this, config, changes);
  note_drift(*this, id, config, changes);
  return held;
}

std::map<std::string_view, const BgpPeer*> peers_by_name(const BgpTable& table) {
  std::map<std::string_view, const BgpPeer*> peers;
  for (const BgpPeer& peer : table.peers) {
    const BgpPeer*& kept = peers[peer.name];
    if (kept == nullptr || !kept->established) {
      kept = &peer;
    }
  }
  return peers;
}

std::string speed_text(int mbps) { return mbps % 1000 == 0 ? Speed{mbps / 1000}.text() : fmt::format("{}M", mbps); }

std::string planned_value(const SwitchSurvey& survey, Topic topic, PortId port) {
  const Fabric& fabric = *survey.intent.fabric;
  switch (topic) {
    case Topic::link:
      return "up";
    case Topic::session:
      return "Established";
    case Topic::peer:
      return std::to_string(fabric.devices[fabric.peer(port)].asn);
    case Topic::speed:
      return fabric.link_of(port).speed.text();
    case Topic::fec:
      return name_of(planned_fec(fabric.link_of(port).speed));
    case Topic::mtu:
      return std::to_string(fabric.roce.mtu);
    case Topic::dscp:
      return map_text(survey.classes);
    case Topic::neighbour:
      return "one with the bond's MAC";
    case Topic::ecn:
    case Topic::watchdog:
      return "on";
    case Topic::pfc:
      break;
  }
  return priorities_text(survey.paused);
}

}  // namespace weft
