// NetBox 4 bulk import. The files are numbered in the order in which they must be imported.

#include <fmt/core.h>

#include <set>

#include "base/csv_writer.hpp"
#include "report/exports/exports.hpp"

namespace weft {
namespace {

constexpr std::string_view kMaker = "Unspecified";

std::string slug(std::string_view name) {
  std::string text = lower(name);
  for (char& c : text) {
    c = is_alnum(c) || c == '_' ? c : '-';
  }
  return text;
}

/// NetBox has one height for each type, and hosts differ in that by group.
std::string device_type(const Fabric& fabric, const Device& device) {
  return fmt::format("{}-{}u", device.is_host() ? "host-" + fabric.profile_name(device) : fabric.model_name(device),
                     fabric.chassis(device).units);
}

/// The commonest form of each speed. The plan does not know the cage's.
std::string_view interface_type(Speed speed) {
  static const std::map<int, std::string_view> kTypes{
      {10, "10gbase-x-sfpp"},     {25, "25gbase-x-sfp28"},    {40, "40gbase-x-qsfpp"},     {50, "50gbase-x-sfp56"},
      {100, "100gbase-x-qsfp28"}, {200, "200gbase-x-qsfp56"}, {400, "400gbase-x-qsfp112"}, {800, "800gbase-x-osfp"}};
  const auto found = kTypes.find(speed.gbps);
  return found == kTypes.end() ? "other" : found->second;
}

void write_organisation(const Fabric& fabric, OutputFolder& out) {
  std::set<std::string> roles;
  std::map<std::string, int> types;
  for (const Device& device : fabric.devices) {
    roles.insert(fabric.profile_name(device));
    types[device_type(fabric, device)] = fabric.chassis(device).units;
  }
  out.stream("netbox/01-sites.csv", [&](const Sink& sink) {
    CsvWriter(sink, {"name", "slug", "status"}).row({fabric.name, slug(fabric.name), "active"});
  });
  out.stream("netbox/02-manufacturers.csv", [&](const Sink& sink) {
    CsvWriter(sink, {"name", "slug"}).row({kMaker, slug(kMaker)});
  });
  out.stream("netbox/03-device-roles.csv", [&](const Sink& sink) {
    CsvWriter csv(sink, {"name", "slug", "color"});
    for (const std::string& role : roles) {
      csv.row({role, slug(role), "607d8b"});
    }
  });
  out.stream("netbox/04-device-types.csv", [&](const Sink& sink) {
    CsvWriter csv(sink, {"manufacturer", "model", "slug", "u_height"});
    for (const auto& [type, units] : types) {
      csv.row({kMaker, type, slug(type), std::to_string(units)});
    }
  });
  out.stream("netbox/05-racks.csv", [&](const Sink& sink) {
    CsvWriter csv(sink, {"site", "name", "status", "width", "u_height"});
    for (const RackId id : fabric.racks_in_order()) {
      csv.row({fabric.name, fabric.racks[id].name, "active", "19", std::to_string(fabric.racks[id].limit.units)});
    }
  });
}

void write_netbox_devices(const Fabric& fabric, const Sink& sink) {
  static constexpr std::array kStatus{"active", "planned", "offline"};
  CsvWriter csv(
      sink, {"name", "role", "manufacturer", "device_type", "status", "site", "rack", "position", "face", "serial"});
  for (const Device& device : fabric.devices) {
    csv.row({device.name, fabric.profile_name(device), kMaker, device_type(fabric, device),
             kStatus[static_cast<std::size_t>(device.state)], fabric.name, fabric.rack_name(device),
             cell_or_empty(device.unit), device.unit == 0 ? "" : "front", device.box.serial});
  }
}

/// Bonds come first, because their ports refer to them.
void write_interfaces(const Fabric& fabric, const Sink& sink) {
  CsvWriter csv(sink, {"device", "name", "type", "speed", "mtu", "enabled", "lag"});
  const std::string mtu = std::to_string(fabric.roce.mtu);
  for (const Endpoint& endpoint : fabric.endpoints) {
    if (endpoint.is_bond()) {
      csv.row({fabric.devices[fabric.nics[endpoint.nic].host].name, fabric.text(endpoint.interface), "lag", "", mtu,
               "true", ""});
    }
  }
  for (const Device& device : fabric.devices) {
    if (!device.is_host()) {
      csv.row({device.name, "lo", "virtual", "", "", "true", ""});
    }
    for (const PortId port : device.ports) {
      const Link& link = fabric.link_of(port);
      const bool bonded =
          device.is_host() && link.endpoint != kNo<EndpointId> && fabric.endpoints[link.endpoint].is_bond();
      csv.row({device.name, fabric.port_name(port), interface_type(link.speed),
               cell_or_empty(link.speed.gbps * 1'000'000L), mtu, fabric.in_service(link) ? "true" : "false",
               bonded ? fabric.text(fabric.endpoints[link.endpoint].interface) : ""});
    }
  }
}

/// A row has one interface at each end, so the legs of a breakout are cables that share a label.
void write_cables(const Fabric& fabric, const Sink& sink) {
  static constexpr std::array kTypes{"", "dac-passive", "aoc", "smf"};
  CsvWriter csv(sink,
                {"side_a_site", "side_a_device", "side_a_type", "side_a_name", "side_b_site", "side_b_device",
                 "side_b_type", "side_b_name", "type", "status", "label", "length", "length_unit", "description"});
  for (const Link& link : fabric.links) {
    const bool planned = link.state == State::planned || fabric.device_of(link.a).state == State::planned ||
                         fabric.device_of(link.b).state == State::planned;
    csv.row({fabric.name, fabric.device_of(link.a).name, "dcim.interface", fabric.port_name(link.a), fabric.name,
             fabric.device_of(link.b).name, "dcim.interface", fabric.port_name(link.b),
             kTypes[static_cast<std::size_t>(link.medium)], planned ? "planned" : "connected", fabric.cable_id(link),
             link.length.metres(), link.length.is_known() ? "m" : "", fabric.link_id(link)});
  }
}

void write_netbox_addresses(const Fabric& fabric, const Sink& sink) {
  CsvWriter csv(sink, {"address", "status", "device", "interface", "role"});
  for (const Endpoint& endpoint : fabric.endpoints) {
    csv.row({endpoint.address.text(), "active", fabric.devices[fabric.nics[endpoint.nic].host].name,
             fabric.text(endpoint.interface), ""});
    for (const LinkId id : endpoint.links()) {
      const PortId port = fabric.links[id].b;
      if (endpoint.shares_subnet || endpoint.gateway == Ipv4{}) {
        continue;  // Its gateway is on a VLAN's interface, which the plan does not know.
      }
      // NetBox lets only an anycast address stand on two interfaces.
      csv.row({Prefix{endpoint.gateway, endpoint.address.length}.text(), "active", fabric.device_of(port).name,
               fabric.port_name(port), endpoint.is_bond() ? "anycast" : ""});
    }
  }
  for (const Device& device : fabric.devices) {
    if (device.loopback != Ipv4{}) {
      csv.row({Prefix{device.loopback, 32}.text(), "active", device.name, "lo", "loopback"});
    }
  }
}

}  // namespace

void export_netbox(const Fabric& fabric, OutputFolder& out) {
  write_organisation(fabric, out);
  out.stream("netbox/06-devices.csv", [&](const Sink& sink) { write_netbox_devices(fabric, sink); });
  out.stream("netbox/07-interfaces.csv", [&](const Sink& sink) { write_interfaces(fabric, sink); });
  out.stream("netbox/08-cables.csv", [&](const Sink& sink) { write_cables(fabric, sink); });
  out.stream("netbox/09-ip-addresses.csv", [&](const Sink& sink) { write_netbox_addresses(fabric, sink); });
}

}  // namespace weft
