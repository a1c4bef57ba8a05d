#include "platforms/host/host.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platforms/common/headroom.hpp"
#include "platforms/common/template_values.hpp"
#include "platforms/nic_family.hpp"
#include "platforms/switch_platform.hpp"

namespace weft {
namespace {

/// The whole ToS byte: the DSCP, and ECT(0) where ECN is in use.
int tos(const TrafficClass& traffic, const RoceProfile& roce) { return traffic.dscp << 2 | (roce.dcqcn ? 2 : 0); }

/// A card's ports are its PCI functions, in order.
Json planned_pci(const Rail& rail, const PortConfig& port) {
  const auto function = (port.socket.cage - 1U) % rail.ports.size();
  return rail.pci.empty() ? Json()
                          : Json(fmt::format("{}{}", rail.pci.substr(0, rail.pci.size() - 1),
                                             static_cast<std::size_t>(rail.pci.back() - '0') + function));
}

Json interface_values(const HostInterface& interface, const RoceProfile& roce) {
  Json::Array ports;
  for (const PortConfig& port : interface.ports) {
    ports.emplace_back(Json::Object{
        {"port", port.name}, {"cable_m", whole_metres(port.cable)}, {"pci", planned_pci(*interface.rail, port)}});
  }
  return Json::Object{{"interface", interface.ports.size() == 1 ? interface.ports.front().name : interface.name},
                      {"first_port", interface.ports.front().name},
                      {"bonded", interface.ports.size() > 1},
                      {"address", interface.address.text()},
                      {"ip", interface.address.address.text()},
                      {"mac", planned_mac(interface.address.address).text()},
                      {"gateway", interface.gateway.text()},
                      {"reach", interface.reach.text()},
                      {"subnet", has_neighbours(interface) ? Json(interface.address.network().text()) : Json()},
                      {"routed", is_routed(interface)},
                      {"table", interface.table},
                      {"dscp", interface.traffic.dscp},
                      {"priority", interface.traffic.priority},
                      {"tos", tos(interface.traffic, roce)},
                      {"ports", std::move(ports)}};
}

Strings host_caveats(const HostConfig& config, bool bonded) {
  const HostGroup& group = *config.group;
  const NicQuirks& quirks = family_for(group.nic.driver).quirks;
  Strings caveats;
  if (!config.interfaces.empty() && !group.rails_given &&
      config.interfaces.front().ports.front().name.starts_with("rail")) {
    caveats.push_back(
        fmt::format("group {}: the files expect ports called {} and so on; give the real names, or PCI addresses to "
                    "rename, under hosts.rails",
                    group.name, config.interfaces.front().ports.front().name));
  }
  if (config.qos.lossless.size() > 1 && !quirks.can_force_dscp) {
    caveats.push_back(
        fmt::format("group {}: freedom from deadlock needs DSCP {} on each second port, and no way to force that on {} "
                    "is confirmed: see docs/hosts.md",
                    group.name, config.qos.roce.second.dscp, name_of(group.nic.driver)));
  }
  if (bonded && !quirks.inbox_lag) {
    caveats.push_back(
        fmt::format("group {}: the {} driver of Linux 6.12 cannot run RoCE over a bond, and roce.sh fails unless the "
                    "vendor's own driver does: see docs/hosts.md",
                    group.name, name_of(group.nic.driver)));
  }
  if (config.out_of_order) {
    caveats.push_back(fmt::format(
        "group {}: balancing by packet needs '{}' and a reboot, once for each card; the NIC's settings are unconfirmed "
        "{}: see docs/switches.md",
        group.name, family_for(group.nic.driver).out_of_order->firmware_command("PCI"),
        bonded ? "over a bond, and without the vendor's own congestion control"
               : "without the vendor's own congestion control"));
  }
  return caveats;
}

}  // namespace

Json host_values(const HostConfig& config) {
  const RoceProfile& roce = config.qos.roce;
  Json::Array interfaces;
  Strings devices;
  std::optional<Prefix> range;
  bool bonded = false;
  bool one_network = true;
  for (const HostInterface& interface : config.interfaces) {
    interfaces.push_back(interface_values(interface, roce));
    devices.push_back(interface.rdma_device);
    one_network = one_network && interface.reach == config.interfaces.front().reach;
    range = range.value_or(interface.reach).widened_to(interface.reach.address);
    bonded = bonded || interface.ports.size() > 1;
  }
  Strings pfc(8, "0");
  for (const TrafficClass& traffic : config.qos.lossless) {
    pfc[static_cast<std::size_t>(traffic.priority)] = "1";
  }
  Json values = qos_values(config.name, config.qos);
  values.merge(
      Json::Object{{"group", config.group->name},
                   {"interfaces", std::move(interfaces)},
                   {"tos", tos(roce.data, roce)},
                   {"pfc_bits", join(pfc, ",")},
                   {"two_classes", config.qos.lossless.size() > 1},
                   {"has_bonds", bonded},
                   {"out_of_order", config.out_of_order},
                   {"one_network", one_network},
                   {"nic_range", range ? Json(range->text()) : Json()},
                   {"rdma_devices",
                    std::count(devices.begin(), devices.end(), "") > 0 ? Json() : Json::or_null(join(devices, ","))}});
  return values;
}

Rendering render_host(const HostConfig& config, const TemplateSet& templates) {
  const HostGroup& group = *config.group;
  for (const HostInterface& interface : config.interfaces) {
    for (const PortConfig& port : interface.ports) {
      require_netdev(config.name, port, group.where);
    }
  }
  Json values = host_values(config);
  Rendering rendering{group.network == HostNetwork::netplan ? std::vector{render_netplan(config)}
                                                            : render_networkd(values, templates)};
  const auto add = [&](const std::string& name) {
    rendering.files.push_back({name, templates.render("host/" + name, values), name.ends_with(".sh")});
  };
  for (const char* name : {"sysctl.conf", "lldpd.conf", "limits.conf", "nccl.conf", "weft-roce.service"}) {
    add(name);
  }
  // RCCL takes NCCL's variables, from a file of another name.
  rendering.files.push_back({"rccl.conf", templates.render("host/nccl.conf", values)});
  const bool bonded = values["has_bonds"].is_true();
  if (bonded && family_for(group.nic.driver).quirks.can_choose_lag_mode) {
    rendering.files.push_back({"bonds.sh", templates.render(name_of(group.nic.driver) + "/bonds.sh", values), true});
    add("weft-bonds.service");
  }
  if (std::any_of(group.rails.begin(), group.rails.end(), [](const Rail& rail) { return !rail.pci.empty(); })) {
    add("70-weft.rules");
  }
  values.add("nic_commands", trim(templates.render(name_of(group.nic.driver) + "/roce.sh", values)));
  add("roce.sh");

  rendering.caveats = host_caveats(config, bonded);
  return rendering;
}

}  // namespace weft
