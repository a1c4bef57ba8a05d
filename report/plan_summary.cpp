#include "report/plan_summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/ceiling.hpp"

namespace weft {
namespace {

std::int64_t host_links(const Fabric& fabric) {
  return std::ranges::count_if(fabric.links, [](const Link& link) { return link.is_host_link(); });
}

std::int64_t members(const Fabric& fabric, DeviceKind kind, std::size_t profile) {
  return std::ranges::count_if(fabric.devices,
                               [&](const Device& device) { return device.kind == kind && device.profile == profile; });
}

std::string describe_addresses(const Fabric& fabric) {
  if (fabric.endpoints.empty()) {
    return "none";
  }
  const auto [low, high] = std::ranges::minmax_element(
      fabric.endpoints, [](const Endpoint& a, const Endpoint& b) { return a.address < b.address; });
  const auto bonds = std::ranges::count_if(fabric.endpoints, [](const Endpoint& e) { return e.is_bond(); });
  Strings kinds;
  if (bonds > 0) {
    kinds.push_back(with_commas(bonds) + " on bonds");
  }
  if (bonds < fabric.endpoints.size()) {
    kinds.push_back(with_commas(fabric.endpoints.size() - bonds) + " on single ports");
  }
  return fmt::format("{}, from {} to {}", join(kinds, " and "), low->address.address.text(),
                     high->address.address.text());
}

std::int64_t bought(const Materials& materials, const std::string& category) {
  return materials.counts.contains(category) ? materials.counts.at(category) : 0;
}

std::string describe_cables(const Materials& materials) {
  Strings parts;
  for (const auto& [category, noun] : {std::pair{"dac", "copper cable"},
                                       {"aoc", "AOC"},
                                       {"fibre", "fibre"},
                                       {"optic", "optic"},
                                       {"splitter", "splitter"},
                                       {"panel", "patch panel"},
                                       {"cable", "unspecified cable"}}) {
    if (bought(materials, category) > 0) {
      parts.push_back(count_of(bought(materials, category), noun));
    }
  }
  return join(parts, ", ");
}

void add_hardware_rows(const PlanSummary& summary, std::vector<Strings>& rows) {
  const Materials& materials = summary.materials;
  if (materials.lines.empty()) {
    return;
  }
  rows.push_back({"Cables", describe_cables(materials)});
  rows.push_back(
      {"Hall", fmt::format("{}{} for hosts and {} for the network",
                           summary.fabric.racks.empty() ? "" : count_of(summary.fabric.racks.size(), "rack") + "; ",
                           kilowatts(materials.host_watts), kilowatts(materials.network_watts))});
  if (materials.unpriced < std::ssize(materials.lines)) {
    rows.push_back({"Cost", fmt::format("{}{}{}", with_commas((materials.cost + 50) / 100),
                                        materials.currency.empty() ? "" : " " + materials.currency,
                                        materials.unpriced == 0 ? ""
                                                                : fmt::format(", without {} that no price covers",
                                                                              count_of(materials.unpriced, "item")))});
  }
}

Json groups_json(const Fabric& fabric) {
  Json::Array groups;
  for (std::size_t i = 0; i < fabric.groups.size(); ++i) {
    const HostGroup& group = fabric.groups[i];
    const Ceiling ceiling = nic_ceiling(group);
    groups.emplace_back(Json::Object{{"name", group.name},
                                     {"hosts", members(fabric, DeviceKind::host, i)},
                                     {"nic", Json::or_null(group.nic.name)},
                                     {"ceiling_gbps", ceiling.rate.gbps},
                                     {"limited_by", ceiling.limit},
                                     {"unconfirmed", group.nic.unconfirmed}});
  }
  return groups;
}

}  // namespace

Json plan_summary_json(const PlanSummary& summary) {
  const Fabric& fabric = summary.fabric;
  const auto or_null = [](const std::optional<double>& value) { return value ? Json(*value) : Json(); };
  return Json::Object{
      {"summary", Json::Object{{"topology", summary.topology},
                               {"hosts", fabric.count(DeviceKind::host)},
                               {"gpus", fabric.gpus()},
                               {"nics", fabric.nics.size()},
                               {"switches", fabric.count(DeviceKind::network_switch)},
                               {"host_links", host_links(fabric)},
                               {"fabric_links", fabric.links.size() - host_links(fabric)},
                               {"mean_path_links", or_null(summary.mean_path_links)},
                               {"oversubscription", or_null(summary.oversubscription)},
                               {"copper_cables", bought(summary.materials, "dac")},
                               {"aoc_cables", bought(summary.materials, "aoc")},
                               {"fibres", bought(summary.materials, "fibre")},
                               {"optics", bought(summary.materials, "optic")},
                               {"racks", fabric.racks.size()},
                               {"host_power_w", summary.materials.host_watts},
                               {"network_power_w", summary.materials.network_watts},
                               {"cost", summary.materials.unpriced < std::ssize(summary.materials.lines)
                                            ? Json(static_cast<double>(summary.materials.cost) / 100)
                                            : Json()},
                               {"unpriced_items", summary.materials.unpriced},
                               {"host_capacity", summary.host_capacity > 0 ? Json(summary.host_capacity) : Json()}}},
      {"groups", groups_json(fabric)},
      {"warnings", summary.warnings}};
}

void print_plan_summary(Page& page, const PlanSummary& summary) {
  const Fabric& fabric = summary.fabric;
  page.line(fmt::format("{}: {}", fabric.name, summary.topology), Tone::strong);
  const std::uint32_t hosts = fabric.count(DeviceKind::host);
  std::vector<Strings> rows;
  rows.push_back(
      {"GPUs", fmt::format("{} in {}{}", with_commas(fabric.gpus()), count_of(hosts, "host"),
                           summary.host_capacity > static_cast<int>(hosts)
                               ? fmt::format("; the design has room for {}", count_of(summary.host_capacity, "host"))
                               : "")});
  for (std::size_t i = 0; i < fabric.groups.size(); ++i) {
    const HostGroup& group = fabric.groups[i];
    const Ceiling ceiling = nic_ceiling(group);
    if (ceiling.rate.gbps == 0) {
      continue;
    }
    rows.push_back(
        {i == 0 ? "NICs" : "",
         fmt::format("{}{}ceiling {} ({})", fabric.groups.size() > 1 ? group.name + ": " : "",
                     group.nic.name.empty() ? "" : group.nic.title + ", ", ceiling.rate.text(), ceiling.detail)});
  }
  for (std::size_t i = 0; i < fabric.roles.size(); ++i) {
    const SwitchRole& role = fabric.roles[i];
    rows.push_back({i == 0 ? "Switches" : "",
                    fmt::format("{} {}: {}, {}", with_commas(members(fabric, DeviceKind::network_switch, i)), role.name,
                                role.model.title, role.os_known ? name_of(role.os) : "OS not known")});
  }
  rows.push_back(
      {"Links", fmt::format("{} to hosts and {} between switches{}", with_commas(host_links(fabric)),
                            with_commas(fabric.links.size() - host_links(fabric)),
                            summary.oversubscription.value_or(0) > 1.0001
                                ? fmt::format(", oversubscribed {:.3g}:1", summary.oversubscription.value_or(0))
                                : "")});
  if (summary.mean_path_links) {
    rows.push_back({"Mean path", fmt::format("{:.5f} links", *summary.mean_path_links)});
  }
  add_hardware_rows(summary, rows);
  rows.push_back({"Addresses", describe_addresses(fabric)});
  rows.push_back({"Routing", summary.routing});
  page.table(rows);
  page.warnings(summary.warnings);
}

}  // namespace weft
