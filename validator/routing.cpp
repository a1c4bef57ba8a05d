#include "validator/routing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/host_list.hpp"

namespace weft {

Finding cycle_finding(const Fabric& fabric, const std::vector<Hop>& cycle, std::string_view state,
                      std::optional<int> priority) {
  Finding finding{
      .id = FindingId::buffer_cycle,
      .device = fabric.devices[cycle.front().from].name,
      .summary = fmt::format("{}, the buffers of {} wait on each other in a cycle, so PFC can deadlock", state,
                             priority ? fmt::format("priority {}", *priority) : "the lossless priority"),
      .fix = std::string(kind_of(FindingId::buffer_cycle).fix)};
  for (const Hop& hop : cycle) {
    const Strings links = fabric.link_ids(hop.links);
    append(finding.links, links);
    finding.evidence.push_back({"", 0,
                                fmt::format("{} -> {} over {}", fabric.devices[hop.from].name,
                                            fabric.devices[hop.to].name, join(links, " "))});
  }
  return finding;
}

std::vector<Finding> check_routes(const Fabric& fabric, const RouteFaults& faults) {
  constexpr std::size_t kMostSwitchesNamed = 12;
  const auto names_of_devices = [&](const auto& ids) {
    Strings names;
    std::ranges::transform(ids, std::back_inserter(names), [&](DeviceId id) { return fabric.devices[id].name; });
    return names;
  };
  const Strings failed_links = fabric.link_ids(faults.failed_links);
  Strings failed = names_of_devices(faults.failed_switches);
  append(failed, failed_links);
  const std::string scope = join(failed, "+");
  if (const std::size_t count = failed.size(); count > kMostSwitchesNamed) {
    failed.resize(kMostSwitchesNamed);
    failed.back() = fmt::format("and {} more", count - kMostSwitchesNamed + 1);
  }
  const std::string state = failed.empty() ? "with nothing failed" : "without " + join(failed, ", ");

  std::vector<Finding> findings;
  if (!faults.islands.empty()) {
    const Strings names = names_of_devices(faults.islands);
    findings.push_back(
        {.id = FindingId::fabric_partitioned,
         .severity = Severity::warning,
         .device = names.front(),
         .links = failed_links,
         .summary = fmt::format(
             "{}, no cables in service join the {} parts that hold {}, though hosts have routes across them", state,
             names.size(), fold_host_list(names)),
         .fix = "Look for missing links, misspelt switches and drains. If the parts are meant to be apart, give their "
                "addresses a 'reach'.",
         .scope = scope});
  }
  if (faults.unreachable > 0) {
    Finding finding{.id = FindingId::route_unreachable,
                    .device = fabric.devices[faults.examples.front().at].name,
                    .links = failed_links,
                    .summary = fmt::format("{}, {} of addresses that are cabled together lose traffic", state,
                                           count_of(faults.unreachable, "ordered pair")),
                    .fix = failed.empty()
                               ? "Cable the switches that lack a way to each other, or correct their roles and ASNs."
                               : "Repair one of these first, and take none out of service while the others are down.",
                    .scope = scope};
    for (const LostPair& pair : faults.examples) {
      finding.evidence.push_back({"", 0,
                                  fmt::format("{} to {} is dropped at {}", fabric.describe(pair.source),
                                              fabric.describe(pair.target), fabric.devices[pair.at].name)});
    }
    findings.push_back(std::move(finding));
  }
  if (!faults.cycle.empty()) {
    findings.push_back(cycle_finding(fabric, faults.cycle, state, faults.cycle_priority));
    findings.back().scope = scope;
  }
  return findings;
}

std::vector<Finding> check_tables(const Fabric& fabric, const std::vector<TableSize>& tables) {
  std::vector<Finding> findings;
  std::vector<bool> reported(fabric.roles.size());
  for (const TableSize& table : tables) {
    const Device& device = fabric.devices[table.device];
    const SwitchModel& model = fabric.roles[device.profile].model;
    if (model.routes != 0 && table.routes > model.routes && !reported[device.profile]) {
      reported[device.profile] = true;
      findings.push_back(
          {.id = FindingId::table_overflow,
           .device = device.name,
           .summary = fmt::format("{} needs {}, but the {} holds {}", device.name, count_of(table.routes, "route"),
                                  model.title, with_commas(model.routes)),
           .fix = std::string(kind_of(FindingId::table_overflow).fix)});
    }
  }
  return findings;
}

}  // namespace weft
