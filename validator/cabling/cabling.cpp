#include "validator/cabling/cabling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "platforms/common/lldp.hpp"
#include "validator/cabling/link_sighting.hpp"
#include "validator/cabling/lldp_gaps.hpp"

namespace weft {
namespace {

using Silence = Sightings::Silence;

class CablingCheck {
 public:
  CablingCheck(const Fabric& fabric, const Facts& facts, const std::vector<bool>& selected,
               const std::set<LinkId>& overdue)
      : fabric_(fabric),
        selected_(selected),
        overdue_(overdue),
        seen_(fabric, facts),
        group_speaks_(fabric.groups.size()) {
    for (const DeviceId id : fabric.devices.ids()) {
      if (fabric.devices[id].is_host() && seen_.heard[id] != 0) {
        group_speaks_[fabric.devices[id].profile] = true;
      }
    }
  }

  CablingVerdict run(const ConfigSource& configs) {
    judge_links();
    std::vector<Miswiring> miswirings = group_miswirings(fabric_, strays_);
    std::erase_if(miswirings, [&](const Miswiring& miswiring) {
      return std::ranges::none_of(miswiring.links, [&](LinkId id) { return wanted(id); });
    });
    order_work(miswirings, configs);
    std::vector<Mistake> mistakes = name_mistakes(fabric_, seen_, miswirings);
    add_uncabled_devices(mistakes);
    report_unplanned();
    std::ranges::move(lldp_gap_findings(fabric_, seen_, selected_, unjudged_), std::back_inserter(verdict_.findings));
    hang_under(mistakes);
    sort_by_severity(verdict_.findings);
    verdict_.repairs = in_working_order(fabric_, std::move(jobs_));
    return std::move(verdict_);
  }

  /// Returns the links that have carrier and no neighbour yet.
  std::set<LinkId> judge_links() {
    for (const LinkId id : fabric_.links.ids()) {
      judge(id);
    }
    return awaited_;
  }

 private:
  [[nodiscard]] PortName name(PortId port) const { return name_in(fabric_, port); }
  [[nodiscard]] DeviceId owner(PortId port) const { return fabric_.ports[port].device; }
  [[nodiscard]] bool wanted(DeviceId id) const { return selected_.empty() || selected_[index_of(id)]; }
  [[nodiscard]] bool wanted(LinkId id) const {
    return wanted(owner(fabric_.links[id].a)) || wanted(owner(fabric_.links[id].b));
  }

  /// Some NICs pass no LLDP, so a host that runs lldpd is not enough unless others of its kind are heard.
  [[nodiscard]] bool speaks(DeviceId id) const {
    const Device& device = fabric_.devices[id];
    return seen_.heard[id] != 0 || (seen_.answered(id) && (!device.is_host() || group_speaks_[device.profile]));
  }

  /// Adds a finding about a link, with every line that mentions one of its ports.
  Finding& report(FindingId id, Severity severity, LinkId link_id, const std::string& what, std::string fix) {
    const Link& link = fabric_.links[link_id];
    Finding finding{id,
                    severity,
                    name(link.a).device,
                    name(link.a).port,
                    {fabric_.link_id(link)},
                    fmt::format("{} is planned from {} to {}, but {}", fabric_.link_id(link), fabric_.describe(link.a),
                                fabric_.describe(link.b), what),
                    std::move(fix)};
    std::set<std::uint32_t> lines(seen_.at[link.a].begin(), seen_.at[link.a].end());
    lines.insert(seen_.at[link.b].begin(), seen_.at[link.b].end());
    for (const std::uint32_t index : lines) {
      finding.evidence.push_back(*seen_.all[index].source);
    }
    if (severity != Severity::unknown) {
      fault_of_[link_id] = verdict_.findings.size();
    }
    return verdict_.findings.emplace_back(std::move(finding));
  }

  void judge(LinkId id) {
    const Link& link = fabric_.links[id];
    const LinkSighting heard(fabric_, seen_, link);
    // Also beyond the selection, because those cables may be in the way of a move.
    const bool traced = !heard.confirmed && claim(heard.strays);
    if (!wanted(id)) {
      return;
    }
    if (!heard.strays.empty()) {
      report_wrong(id, heard, traced);
    } else if (!fabric_.in_service(link)) {
      ++verdict_.counts.not_in_service;
    } else if (heard.confirmed) {
      ++verdict_.counts.correct;
    } else if (heard.unclear != nullptr) {
      ++verdict_.counts.unknown;
      const DeviceId listener = owner(heard.unclear_at);
      const bool cut = heard.unclear->name == PortName{} && seen_.answered(listener) &&
                       seen_.facts_of[listener]->neighbours_extent == Extent::partial;
      (cut ? unjudged_[listener].unseen : unjudged_[fabric_.peer(heard.unclear_at)].unclear).push_back(id);
    } else {
      judge_unseen(id);
    }
  }

  /// Takes note of the cables whose two ends leave no doubt. Returns whether there are any.
  bool claim(const std::vector<StrayCable>& strays) {
    bool any = false;
    for (const StrayCable& cable : strays) {
      const bool sure = cable[1].port == kNo<PortId>
                            ? agrees(cable[0].port, kNo<PortId>)
                            : agrees(cable[1].port, cable[0].port) && agrees(cable[0].port, cable[1].port);
      any = any || sure;
      if (sure && !claimed_.contains(cable[0].name) && !claimed_.contains(cable[1].name)) {
        claimed_.insert({cable[0].name, cable[1].name});
        strays_.push_back(cable);
      }
    }
    return any;
  }

  /// Whether `other` is the only planned port that `port` is known to be joined to.
  [[nodiscard]] bool agrees(PortId port, PortId other) const {
    const std::vector<const SeenEnd*> ends = seen_.far_ends(port);
    return std::ranges::all_of(ends,
                               [&](const SeenEnd* end) { return end->port == other || end->port == kNo<PortId>; });
  }

  void ask_for_check(const Link& link) {
    jobs_.push_back({owner(link.a), {{RepairAction::check, name(link.a), name(link.b), fabric_.link_id(link)}}});
  }

  void report_wrong(LinkId id, const LinkSighting& heard, bool traced) {
    const Link& link = fabric_.links[id];
    if (heard.confirmed) {
      ++verdict_.counts.unknown;
      report(FindingId::evidence_conflict, Severity::unknown, id, "LLDP shows both that and that " + heard.surprises(),
             "A neighbour entry outlives its cable by up to two minutes: collect again.");
    } else {
      ++verdict_.counts.wrong;
      report(FindingId::cable_miswired, fabric_.in_service(link) ? Severity::error : Severity::warning, id,
             heard.surprises(), fmt::format("Cable {} to {}.", fabric_.describe(link.a), fabric_.describe(link.b)));
    }
    if (!traced) {
      ask_for_check(link);
    }
  }

  /// The lines that show carrier on a link; none if either end is known to have lost it.
  [[nodiscard]] std::vector<Evidence> carrier_of(const Link& link) const {
    std::vector<Evidence> lines;
    for (const Seen<bool>* up : {seen_.carrier[link.a], seen_.carrier[link.b]}) {
      if (up == nullptr) {
        continue;
      }
      if (!up->value) {
        return {};
      }
      lines.push_back(up->source);
    }
    return lines;
  }

  /// Few systems say when a port came up, so any port with carrier may have done so since LLDP last spoke.
  void report_awaited(LinkId id, const std::vector<Evidence>& carrier) {
    ++verdict_.counts.unknown;
    awaited_.insert(id);
    Finding& finding = report(FindingId::evidence_missing, Severity::unknown, id, "it has carrier and no neighbour yet",
                              "LLDP can take 30 s to speak on a port that has just come up, so collect again. If it "
                              "stays silent, trace the cable, and check that LLDP is on for both ports.");
    finding.gist = "the link has carrier, but no LLDP neighbour yet";
    finding.evidence = carrier;
  }

  /// Silence proves a cable missing only if one end listens and the other is known to speak LLDP.
  void judge_unseen(LinkId id) {
    const Link& link = fabric_.links[id];
    const DeviceId a = owner(link.a);
    const DeviceId b = owner(link.b);
    const Silence at_a = seen_.silence[link.a];
    const Silence at_b = seen_.silence[link.b];
    if (!(at_a == Silence::certain && speaks(b)) && !(at_b == Silence::certain && speaks(a)) &&
        !(at_a == Silence::likely && at_b == Silence::likely)) {
      ++verdict_.counts.unknown;
      // A switch that is dark is to blame before the many devices around it.
      const bool blame_b = link.is_host_link()
                               ? at_b != Silence::certain
                               : std::pair(speaks(b), seen_.answered(b)) < std::pair(speaks(a), seen_.answered(a));
      unjudged_[blame_b ? b : a].unseen.push_back(id);
      return;
    }
    const std::vector<Evidence> carrier = carrier_of(link);
    if (!carrier.empty() && !overdue_.contains(id)) {
      report_awaited(id, carrier);
      return;
    }
    ++verdict_.counts.missing;
    Finding& finding = report(FindingId::link_missing, Severity::error, id, "no neighbour is seen at either end",
                              "Check that the cable is seated at both ends and that both ports are up.");
    if (!carrier.empty()) {
      finding.fix = "The link has carrier. Trace the cable, and check that LLDP is on for both ports.";
      finding.evidence = carrier;
    }
    for (const PortId port : {link.a, link.b}) {
      if (seen_.answered(owner(port))) {
        finding.evidence.push_back(
            {seen_.facts_of[owner(port)]->neighbours_file, 0, "no neighbour on " + fabric_.port_name(port)});
      }
      missing_[owner(port)].push_back(id);
    }
    ask_for_check(link);
  }

  void add_uncabled_devices(std::vector<Mistake>& mistakes) const {
    for (const auto& [id, links] : missing_) {
      const Device& device = fabric_.devices[id];
      std::size_t expected = 0;
      for (const PortId port : device.ports) {
        expected += fabric_.in_service(fabric_.link_of(port)) ? 1 : 0;
      }
      if (links.size() == expected && expected > 1) {
        mistakes.push_back({{.id = FindingId::device_uncabled,
                             .device = device.name,
                             .summary = fmt::format("none of the {} links of {} is seen", expected, device.name),
                             .fix = "Check that its ports are enabled and send LLDP, and then that it is cabled."},
                            links});
      }
    }
  }

  /// Puts each mistake in front, with the findings of its links as its consequences.
  void hang_under(std::vector<Mistake>& mistakes) {
    std::vector<Finding> causes;
    for (Mistake& mistake : mistakes) {
      Finding& cause = mistake.finding;
      cause.severity = Severity::warning;
      for (const LinkId id : mistake.links) {
        if (const auto fault = fault_of_.extract(id)) {
          Finding& effect = verdict_.findings[fault.mapped()];
          effect.caused_by = causes.size();
          cause.severity = std::min(cause.severity, effect.severity);
          cause.evidence = cause.evidence.empty() ? effect.evidence : cause.evidence;
          append(cause.links, effect.links);
        }
      }
      if (!cause.links.empty()) {
        causes.push_back(std::move(cause));
      }
    }
    verdict_.findings.insert(verdict_.findings.begin(), causes.begin(), causes.end());
  }

  /// Cables between spare ports of two planned devices. Those to anything else are some other network's.
  void report_unplanned() {
    const auto is_spare = [&](const SeenEnd& end) {
      return end.port == kNo<PortId> && end.device != kNo<DeviceId> && !end.vague && !claimed_.contains(end.name) &&
             (fabric_.devices[end.device].is_host() || !is_management_port(end.name.port));
    };
    for (const auto& [local, remote, source] : seen_.all) {
      if (!is_spare(local) || !is_spare(remote) || (!wanted(local.device) && !wanted(remote.device))) {
        continue;
      }
      claimed_.insert({local.name, remote.name});
      const bool loop = local.device == remote.device;
      verdict_.findings.push_back(
          {.id = FindingId::link_unplanned,
           .severity = Severity::warning,
           .device = local.name.device,
           .port = local.name.port,
           .summary = fmt::format("{} is cabled to {}{}, and the plan uses neither port", local.name.text(),
                                  remote.name.text(), loop ? " in a loop" : ""),
           .fix = "Remove the cable, unless it belongs to another network.",
           .evidence = {*source}});
      // Between hosts, it may be a shared management segment, and no cable at all.
      if (loop || !fabric_.devices[local.device].is_host() || !fabric_.devices[remote.device].is_host()) {
        jobs_.push_back({local.device, {{RepairAction::remove, local.name, remote.name, ""}}});
      }
    }
  }

  void order_work(std::vector<Miswiring>& miswirings, const ConfigSource& configs) {
    for (Miswiring& miswiring : miswirings) {
      const bool harmless = is_harmless(fabric_, miswiring, configs);
      for (Repair& step : miswiring.steps) {
        step.harmless = harmless;
      }
      if (harmless) {
        verdict_.counts.harmless +=
            static_cast<int>(std::ranges::count_if(miswiring.links, [&](LinkId id) { return wanted(id); }));
      }
      const StrayCable& first = miswiring.cables.front();
      jobs_.push_back({first[first[0].device == kNo<DeviceId> ? 1 : 0].device, miswiring.steps});
    }
  }

  const Fabric& fabric_;
  const std::vector<bool>& selected_;
  const std::set<LinkId>& overdue_;
  Sightings seen_;
  std::vector<bool> group_speaks_;
  CablingVerdict verdict_;
  std::set<LinkId> awaited_;
  std::vector<StrayCable> strays_;
  std::set<PortName> claimed_;
  /// The index of each wrong or missing link's finding.
  std::map<LinkId, std::size_t> fault_of_;
  std::map<DeviceId, std::vector<LinkId>> missing_;
  UnjudgedLinks unjudged_;
  std::vector<RepairJob> jobs_;
};

}  // namespace

CablingVerdict check_cabling(const Fabric& fabric, const Facts& facts, const std::vector<bool>& selected,
                             const ConfigSource& configs, const std::set<LinkId>& overdue) {
  return CablingCheck(fabric, facts, selected, overdue).run(configs);
}

std::set<LinkId> links_awaiting_lldp(const Fabric& fabric, const Facts& facts, const std::vector<bool>& selected) {
  return CablingCheck(fabric, facts, selected, {}).judge_links();
}

}  // namespace weft
