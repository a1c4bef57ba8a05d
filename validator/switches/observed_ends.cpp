// What is kept of the ports of observed devices, until all of them have been seen.

#include <deque>

#include "base/pattern.hpp"
#include "evidence/port_names.hpp"
#include "platforms/switch_platform.hpp"
#include "validator/hosts/host_view.hpp"
#include "validator/switches/agreement.hpp"
#include "validator/switches/sessions.hpp"

namespace weft {
namespace {

/// Of a device's ports with the same values. More than this fold into one finding anyway.
constexpr int kMostEndsCited = 8;

/// A port's own value, or else that of the whole switch.
template <typename T>
std::optional<T> take_value(const Fact<T>& own, const Fact<T>& shared, Topic topic, ObservedEnd& end) {
  const Fact<T>& fact = own ? own : shared;
  if (!fact) {
    return std::nullopt;
  }
  end.sources[static_cast<std::size_t>(topic)] = fact->source;
  return fact->value;
}

std::optional<std::uint8_t> as_bits(const std::optional<Priorities>& priorities) {
  return priorities ? std::optional(static_cast<std::uint8_t>(priorities->to_ulong())) : std::nullopt;
}

/// A routed packet must also fit the LAG, bridge or VLAN interface that has the port's address.
Fact<int> narrowest_mtu(const DeviceFacts& facts, const std::string& name, Fact<int> mtu) {
  for (const std::string& over : interfaces_over(facts.routing, name, false)) {
    const SwitchInterface* interface = lookup(facts.routing.interfaces, over);
    const PortFacts* port = lookup(facts.ports, over);
    if (mtu && interface != nullptr && !interface->addresses.empty() && port != nullptr && port->mtu &&
        port->mtu->value < mtu->value) {
      mtu = port->mtu;
    }
  }
  return mtu;
}

ObservedEnd read_end(const DeviceFacts& facts, const std::string& name) {
  static const PortFacts kNothing;
  const PortFacts* found = lookup(facts.ports, name);
  const PortFacts& port = found != nullptr ? *found : kNothing;
  const PortFacts& all = facts.network_switch.every_port;
  ObservedEnd end{.values = {}, .sources = std::vector<Evidence>(kTopics)};
  EndValues& values = end.values;
  values.mtu = take_value(narrowest_mtu(facts, name, port.mtu), all.mtu, Topic::mtu, end);
  values.mbps = take_value(port.mbps, all.mbps, Topic::speed, end);
  values.fec = take_value(port.fec, all.fec, Topic::fec, end);
  values.pfc = as_bits(take_value(port.pfc, all.pfc, Topic::pfc, end));
  values.ecn = as_bits(take_value(port.ecn, all.ecn, Topic::ecn, end));
  values.watchdog = take_value(port.watchdog, all.watchdog, Topic::watchdog, end);
  if (facts.links.watchdogs.contains(name)) {
    values.watchdog = true;
  }
  values.trusts_dscp = take_value(port.trusts_dscp, all.trusts_dscp, Topic::dscp, end);
  if (values.trusts_dscp == false) {
    return end;
  }
  const auto map = take_value(port.dscp_priorities, all.dscp_priorities, Topic::dscp, end);
  for (int dscp = 0; map && dscp < kDscpValues; ++dscp) {
    if (const auto priority = (*map)[dscp]; priority && *priority < Priorities().size()) {
      values.priorities[dscp] = priority;
    }
  }
  return end;
}

void add_sent_dscp(const HostView& view, const std::string& name, ObservedEnd& end) {
  const auto port = std::ranges::find(view.ports, name, [](const FabricPort& each) { return each.names.netdev; });
  if (port == view.ports.end()) {
    end.values.without_roce = view.host.rdma_listed && !view.ports.empty() && !view.lacks(name);
  } else if (const Fact<int> tos = view.tos_of(view.interfaces[port->interface])) {
    end.values.sent_dscp = tos->value >> 2 & (kDscpValues - 1);
    end.sent_source = tos->source;
  }
}

Seen<std::string> advertised_release(const DeviceFacts& facts, const std::string& port, const Device& peer) {
  static const Pattern kRelease(R"((?i)\bversion:? +([^\s,]+))");
  if (!facts.neighbours || peer.is_host()) {
    return {};
  }
  for (const Neighbour& neighbour : *facts.neighbours) {
    if (neighbour.local_port == port && short_name(neighbour.remote_system) == short_name(peer.name)) {
      return {std::string(kRelease.group(neighbour.remote_platform)), neighbour.source};
    }
  }
  return {};
}

/// The links of the switches that can be reached from `start` without crossing a host.
std::vector<LinkId> network_from(const Fabric& fabric, DeviceId start, std::vector<bool>& reached) {
  std::set<LinkId> links;
  std::vector<DeviceId> open{start};
  reached[index_of(start)] = true;
  while (!open.empty()) {
    const DeviceId id = open.back();
    open.pop_back();
    for (const PortId port : fabric.devices[id].ports) {
      if (!fabric.in_service(fabric.link_of(port))) {
        continue;
      }
      links.insert(fabric.ports[port].link);
      if (const DeviceId peer = fabric.peer(port); !fabric.devices[peer].is_host() && !reached[index_of(peer)]) {
        reached[index_of(peer)] = true;
        open.push_back(peer);
      }
    }
  }
  return {links.begin(), links.end()};
}

}  // namespace

std::optional<int> EndValues::priority_of(int dscp) const {
  if (trusts_dscp == false) {
    return 0;
  }
  return priorities[static_cast<std::size_t>(dscp)];
}

bool EndValues::is_lossless(int dscp) const {
  const std::optional<int> priority = priority_of(dscp);
  return priority && pauses(*priority);
}

FabricShape::FabricShape(const Fabric& fabric) : tier(fabric.devices.size()) {
  std::deque<DeviceId> open;
  std::vector<bool> reached(fabric.devices.size());
  for (const DeviceId id : fabric.devices.ids()) {
    if (fabric.devices[id].is_host()) {
      open.push_back(id);
    } else if (!reached[index_of(id)]) {
      networks.push_back(network_from(fabric, id, reached));
    }
  }
  for (; !open.empty(); open.pop_front()) {
    for (const PortId port : fabric.devices[open.front()].ports) {
      if (const DeviceId peer = fabric.peer(port); !fabric.devices[peer].is_host() && tier[peer] == 0) {
        tier[peer] = tier[open.front()] + 1;
        open.push_back(peer);
      }
    }
  }
}

void keep_observed_ends(SwitchSurvey& survey, DeviceId id, const DeviceFacts& facts) {
  const Fabric& fabric = *survey.intent.fabric;
  const Device& device = fabric.devices[id];
  std::optional<HostView> host;
  std::map<EndValues, int> counts;
  for (const PortId port : device.ports) {
    const Device& peer = fabric.devices[fabric.peer(port)];
    if (!device.observed && !peer.observed) {
      continue;
    }
    const std::string name = name_on_device(fabric.port_name(port), facts.in_lab);
    ObservedEnd end = read_end(facts, name);
    if (device.is_host()) {
      add_sent_dscp(host ? *host : host.emplace(facts, nullptr), name, end);
    }
    end.far_release = advertised_release(facts, name, peer);
    if (++counts[end.values] > kMostEndsCited) {
      end.sources = std::vector<Evidence>();
    }
    survey.ends[port].observed = std::make_shared<const ObservedEnd>(std::move(end));
  }
}

const EndValues& values_at(const SwitchSurvey& survey, PortId port) {
  static const EndValues kNoValues;
  const auto& end = survey.ends[port].observed;
  return end ? end->values : kNoValues;
}

void mark_shown(SwitchSurvey& survey, PortId port, Topic topic, bool shown) {
  const DeviceId id = survey.intent.fabric->ports[port].device;
  EndResult& result = survey.ends[port].results[static_cast<std::size_t>(topic)];
  if (!survey.intent.fabric->devices[id].observed || result == EndResult::bad || result == EndResult::unknown) {
    return;
  }
  if (shown) {
    result = EndResult::good;
  } else if (survey.is_due(id)) {
    result = EndResult::unknown;
  }
}

void mark_deviant(SwitchSurvey& survey, PortId port, Deviation deviation) {
  EndSurvey& end = survey.ends[port];
  const auto topic = static_cast<std::size_t>(deviation.topic);
  if (end.results[topic] == EndResult::bad) {
    return;
  }
  if (deviation.source.file.empty() && end.observed && !end.observed->sources.empty()) {
    deviation.source = end.observed->sources[topic];
  }
  end.results[topic] = EndResult::bad;
  end.deviations.push_back(std::move(deviation));
}

std::string shown_value(const SwitchSurvey& survey, Topic topic, PortId port) {
  const EndValues& values = values_at(survey, port);
  if (topic <= Topic::session) {
    return planned_value(survey, topic, port);
  }
  if (topic == Topic::mtu && values.mtu) {
    return std::to_string(*values.mtu);
  }
  if (topic == Topic::speed && values.mbps) {
    return speed_text(*values.mbps);
  }
  if (topic == Topic::fec && values.fec) {
    return name_of(*values.fec);
  }
  return topic == Topic::pfc && values.pfc ? priorities_text(*values.pfc) : "";
}

}  // namespace weft
