#include "validator/cabling/lldp_gaps.hpp"

#include <fmt/core.h>

#include <set>

namespace weft {
namespace {

bool is_unread(const Sightings& seen, DeviceId id) {
  const DeviceFacts* facts = seen.facts_of[id];
  return facts != nullptr && !facts->problems.empty() &&
         (!facts->neighbours || facts->neighbours_extent == Extent::partial);
}

/// `cited` gathers the other devices whose unread files it names.
Finding unjudged_finding(const Fabric& fabric, const Sightings& seen, DeviceId id, const Unjudged& links,
                         std::set<DeviceId>& cited) {
  const DeviceFacts* facts = seen.facts_of[id];
  Finding finding{.id = FindingId::evidence_missing, .severity = Severity::unknown, .device = fabric.devices[id].name};
  finding.links = fabric.link_ids(links.unseen);
  append(finding.links, fabric.link_ids(links.unclear));
  finding.evidence = facts != nullptr ? facts->problems : std::vector<Evidence>{};
  for (const LinkId link : links.unseen) {
    for (const PortId port : {fabric.links[link].a, fabric.links[link].b}) {
      const DeviceId end = fabric.ports[port].device;
      if (end != id && is_unread(seen, end) && cited.insert(end).second) {
        finding.evidence.push_back(seen.facts_of[end]->problems.front());
      }
    }
  }
  std::string why = "there is no LLDP table from {}";
  finding.fix = "Check that it is powered and runs LLDP, and collect again.";
  if (!links.unclear.empty()) {
    why = "LLDP does not name {} and its ports as the plan does";
    finding.fix = "Collect from both ends, or have it send its planned host name and port names in LLDP.";
    const Link& link = fabric.links[links.unclear.front()];
    finding.evidence.push_back(*seen.all[seen.at[seen.at[link.b].empty() ? link.a : link.b].front()].source);
  } else if (seen.answered(id) && fabric.devices[id].is_host()) {
    why = "{} neither hears LLDP on its NICs nor is heard";
    finding.fix = "Check its cables, and that its NICs pass LLDP.";
  } else if (seen.answered(id)) {
    why = "the LLDP table from {} may not be whole";
    finding.fix = "Collect it again in full, as JSON if you can, which shows where it ends.";
    finding.evidence.push_back({facts->neighbours_file, 0, "nothing shows that this table has every port"});
  }
  const std::string rest = fmt::format(", so {} could not be checked", count_of(std::ssize(finding.links), "link"));
  finding.summary = replace_all(why, "{}", finding.device) + rest;
  finding.gist = replace_all(why, "{}", "the device") + rest;
  return finding;
}

}  // namespace

std::vector<Finding> lldp_gap_findings(const Fabric& fabric, const Sightings& seen, const std::vector<bool>& selected,
                                       const UnjudgedLinks& unjudged) {
  std::vector<Finding> findings;
  std::set<DeviceId> cited;
  for (const auto& [id, links] : unjudged) {
    findings.push_back(unjudged_finding(fabric, seen, id, links, cited));
  }
  for (const DeviceFacts* stranger : seen.strangers) {
    findings.push_back(
        {.id = FindingId::device_unplanned,
         .severity = Severity::warning,
         .device = stranger->name,
         .summary = fmt::format("the snapshot has a folder {}, but the plan has no such device", quote(stranger->name)),
         .fix = "Name each folder after its device."});
  }
  for (const DeviceId id : fabric.devices.ids()) {
    const DeviceFacts* facts = seen.facts_of[id];
    // A table that only lacks its last line break has its last row in doubt, and needs no word.
    const bool incomplete = seen.answered(id) && facts->neighbours_extent == Extent::partial &&
                            (facts->neighbours->empty() || !facts->neighbours->back().maybe_cut);
    const bool wanted = selected.empty() || selected[index_of(id)];
    if ((is_unread(seen, id) || incomplete) && wanted && !unjudged.contains(id) && !cited.contains(id)) {
      findings.push_back(
          {.id = FindingId::lldp_unread,
           .severity = Severity::info,
           .device = fabric.devices[id].name,
           .summary = fmt::format("no whole LLDP table could be read from {}; its neighbours' tables stood in",
                                  fabric.devices[id].name),
           .fix = "Collect from it again if you want both ends' word.",
           .evidence = facts->problems.empty()
                           ? std::vector<Evidence>{{facts->neighbours_file, 0, "it does not show every port"}}
                           : facts->problems,
           .gist = "no whole LLDP table could be read; its neighbours' tables stood in"});
    }
  }
  return findings;
}

}  // namespace weft
