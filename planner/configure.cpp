// From a plan to each device's vendor-neutral config.

#include <fmt/core.h>

#include <algorithm>

#include "planner/plan.hpp"

namespace weft {
namespace {

/// Clear of the kernel's own tables, 253 to 255.
constexpr int kFirstTable = 1000;

PortConfig port_config(const Plan& plan, PortId id) {
  const Fabric& fabric = plan.fabric;
  const Link& link = fabric.link_of(id);
  PortConfig port;
  port.id = id;
  port.name = fabric.port_name(id);
  port.description = fabric.describe(fabric.far_end(id)).append(" ").append(fabric.link_id(link));
  if (plan.drained.shut.contains(id)) {
    port.description += kDrainMark;
  }
  port.socket = fabric.ports[id].socket;
  port.speed = link.speed;
  port.cable = fabric.length_or_assumed(link);
  port.enabled = fabric.in_service(link) || plan.drained.spared.contains(id);
  return port;
}

Qos qos_of(const Plan& plan) {
  Qos qos{plan.fabric.roce, {plan.fabric.roce.data}};
  if (plan.routing.has_second_class) {
    qos.lossless.push_back(plan.fabric.roce.second);
  }
  return qos;
}

SwitchConfig switch_config(const Plan& plan, DeviceId id) {
  const Fabric& fabric = plan.fabric;
  const Device& device = fabric.devices[id];
  const Routing::OfSwitch& policy = plan.routing.switches[id];
  SwitchConfig config{device.name, &fabric.roles[device.profile], device.box, {}, {}, qos_of(plan)};
  BgpConfig& bgp = config.bgp;
  bgp.asn = device.asn;
  bgp.router_id = device.loopback;
  bgp.nic_range = policy.nic_range;
  bgp.relayed = policy.relayed;
  bgp.subnet = device.subnet;
  bgp.last_resort = policy.last_resort;
  bgp.balance = fabric.balance;
  bgp.hash_queue_pair = fabric.hash_queue_pair;
  bgp.bfd_interval_ms = plan.spec.routing.bfd_interval_ms;

  config.ports.reserve(device.ports.size());
  for (const PortId port_id : device.ports) {
    PortConfig& port = config.ports.emplace_back(port_config(plan, port_id));
    if (const EndpointId endpoint_id = fabric.link_of(port_id).endpoint; endpoint_id != kNo<EndpointId>) {
      const Endpoint& endpoint = fabric.endpoints[endpoint_id];
      port.gateway = Gateway{{endpoint.gateway, endpoint.address.length}, endpoint.address.address, endpoint.is_bond()};
      port.gateway->pin = plan.routing.pins[port_id];
    } else if (const PeerGroup* kind = plan.routing.groups[port_id]) {
      PeerGroup group = *kind;
      group.pin = plan.routing.pins[port_id];
      const auto index =
          static_cast<std::size_t>(std::find(bgp.groups.begin(), bgp.groups.end(), group) - bgp.groups.begin());
      if (index == bgp.groups.size()) {
        bgp.groups.push_back(group);
      }
      port.session = Session{fabric.peer(port_id), fabric.devices[fabric.peer(port_id)].asn, index};
    }
  }
  bgp.max_paths =
      std::max(1, static_cast<int>(std::count_if(config.ports.begin(), config.ports.end(),
                                                 [](const PortConfig& port) { return port.session.has_value(); })));
  return config;
}

HostConfig host_config(const Plan& plan, DeviceId id) {
  const Fabric& fabric = plan.fabric;
  const Device& device = fabric.devices[id];
  HostConfig config{device.name, &fabric.groups[device.profile], {}, qos_of(plan)};
  config.out_of_order = fabric.balance == Balance::packet;
  for (const NicId nic_id : device.nics) {
    const Nic& nic = fabric.nics[nic_id];
    const Rail& rail = config.group->rails[nic.rail];
    for (const EndpointId endpoint_id : nic.endpoints) {
      const Endpoint& endpoint = fabric.endpoints[endpoint_id];
      const Link& first = fabric.links[endpoint.link_ids[0]];
      HostInterface interface;
      interface.id = endpoint_id;
      interface.name = fabric.text(endpoint.interface);
      interface.address = endpoint.address;
      interface.gateway = endpoint.gateway;
      interface.reach = endpoint.reach;
      interface.table = kFirstTable + static_cast<int>(config.interfaces.size());
      interface.traffic =
          plan.routing.switches[fabric.ports[first.b].device].second_class ? fabric.roce.second : fabric.roce.data;
      interface.rail = &rail;
      const std::size_t position = (first.nic_port - 1U) / endpoint.links().size();
      interface.rdma_device = position < rail.rdma.size() ? rail.rdma[position] : "";
      for (const LinkId link : endpoint.links()) {
        interface.ports.push_back(port_config(plan, fabric.links[link].a));
      }
      config.interfaces.push_back(std::move(interface));
    }
  }
  return config;
}

}  // namespace

DeviceConfig Plan::config(DeviceId device) const {
  if (fabric.devices[device].is_host()) {
    return host_config(*this, device);
  }
  return switch_config(*this, device);
}

}  // namespace weft
