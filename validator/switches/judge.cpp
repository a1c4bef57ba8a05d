// `verify switches`: the order of its checks, and the findings about whole devices.

#include <fmt/core.h>

#include <algorithm>

#include "validator/switches/agreement.hpp"
#include "validator/switches/buffers.hpp"
#include "validator/switches/link_faults.hpp"
#include "validator/switches/link_findings.hpp"

namespace weft {
namespace {

class SwitchJudge : public Judge {
 public:
  explicit SwitchJudge(const Intent& intent)
      : intent_(intent), fabric_(*intent.fabric), survey_(intent), drift_of_(fabric_.devices.size()) {}

  void observe(const Observation& device) override {
    // An unmanaged device owes no evidence, but what it gives still shows its end of each link.
    if (device.id != kNo<DeviceId> && (intent_.expects(device.id) || !fabric_.devices[device.id].managed)) {
      survey_.add(device.id, device.facts);
    }
  }

  Verdict finish() override {
    const auto& devices = survey_.devices;
    DeviceFacts nothing;
    nothing.in_lab = std::ranges::any_of(devices, &DeviceSurvey::in_lab);
    for (const DeviceId id : fabric_.devices.ids()) {
      if (intent_.expects(id) && !devices[index_of(id)].seen) {
        survey_.add(id, nothing);
      }
      verdict_.absorb({survey_.settle_changes(id), {}});
      report_drift(id);
      report_buffer(id);
    }
    if (const Tally* headroom = lookup(verdict_.checks, kHeadroomCheck); headroom != nullptr && headroom->skipped > 0) {
      verdict_.notes.push_back(fmt::format(
          "PFC headroom was not judged on {}: the config does not show it, or the cable's length is not known.",
          count_of(headroom->skipped, "switch port")));
    }
    survey_.in_lab = nothing.in_lab;
    const bool any_observed =
        std::any_of(fabric_.devices.begin(), fabric_.devices.end(), std::mem_fn(&Device::observed));
    if (any_observed) {
      judge_observed();
    }
    // On a managed switch, ECN and the watchdog are part of its config.
    const LinkFaults faults =
        judge_link_faults(survey_, any_observed ? Topic::watchdog : Topic::neighbour, drift_of_, verdict_);
    judge_received_routes(survey_, faults.outages, drift_of_, verdict_);
    judge_outages(intent_, faults.outages, faults.doubtful, verdict_);
    for (const DeviceId id : fabric_.devices.ids()) {
      report_gaps(id, faults);
    }
    if (nothing.in_lab) {
      verdict_.findings.push_back({.id = FindingId::lab_limits,
                                   .severity = Severity::info,
                                   .summary = "a lab's links have no speed, FEC, PFC or DSCP map, so those are skipped",
                                   .scope = "switches"});
    }
    return std::move(verdict_);
  }

 private:
  void judge_observed() {
    const FabricShape shape(fabric_);
    compare_link_ends(survey_, shape);
    if (!survey_.in_lab) {
      trace_lossless_path(survey_, shape, verdict_);
    }
    judge_rails(intent_, verdict_);
    judge_like_switches(survey_, shape, verdict_);
    for (const DeviceId id : fabric_.devices.ids()) {
      report_stray_sessions(id);
    }
  }

  /// They may be for ports that are yet to be cabled, or be all that shows of a cable that has died.
  void report_stray_sessions(DeviceId id) {
    const std::vector<BgpPeer>& peers = survey_.devices[index_of(id)].stray_sessions;
    if (peers.empty() || !survey_.is_due(id)) {
      return;
    }
    Finding finding{.id = FindingId::bgp_session_down,
                    .severity = Severity::warning,
                    .device = fabric_.devices[id].name,
                    .fix = "Check the neighbour and its cable. If it is not meant to be there, shut or remove it.",
                    .scope = "other-neighbours",
                    .expected = "Established",
                    .observed = peers.front().state};
    Strings names;
    for (const BgpPeer& peer : peers) {
      names.push_back(peer.name);
      if (finding.evidence.size() < kMostEvidenceLines) {
        finding.evidence.push_back(peer.source);
      }
    }
    finding.gist = fmt::format("has {} down, on no known link to a switch: {}",
                               count_of(std::ssize(peers), "BGP session"), first_few(names, kMostEvidenceLines));
    finding.summary = fmt::format("{} {}", finding.device, finding.gist);
    verdict_.report(name_of(Topic::session), std::move(finding));
  }

  void report_drift(DeviceId id) {
    const DeviceSurvey& device = survey_.devices[index_of(id)];
    if (fabric_.devices[id].is_host() || fabric_.devices[id].observed) {
      return;
    }
    Tally& tally = verdict_.tally("config");
    if (device.drift) {
      drift_of_[id] = verdict_.findings.size();
      verdict_.report("config", std::move(*device.drift));
    } else if (device.compared) {
      ++tally.passed;
    } else {
      ++(survey_.is_due(id) ? tally.unknown : tally.skipped);
    }
  }

  /// Drift explains a fault that the rendered config does not have.
  void report_buffer(DeviceId id) {
    const std::size_t first = verdict_.findings.size();
    verdict_.absorb(std::move(survey_.devices[index_of(id)].buffer));
    if (!drift_of_[id] || first == verdict_.findings.size()) {
      return;
    }
    const Verdict planned = judge_planned_buffer(fabric_, id, static_cast<std::int64_t>(survey_.paused.count()));
    for (Finding& finding : std::span(verdict_.findings).subspan(first)) {
      if (std::ranges::count(planned.findings, finding.id, &Finding::id) == 0) {
        finding.caused_by = drift_of_[id];
        finding.fix = kind_of(FindingId::config_drift).fix;
      }
    }
  }

  void report_gaps(DeviceId id, const LinkFaults& faults) {
    const DeviceSurvey& device = survey_.devices[index_of(id)];
    if (!survey_.is_due(id)) {
      return;
    }
    Strings lacking = device.unread;
    std::set<LinkId> links;
    for (const auto& [topic, unknown] : faults.gaps[id]) {
      lacking.push_back(fmt::format("the {} of {}", topic == Topic::link ? "state" : noun_of(topic),
                                    count_of(std::ssize(unknown), "port")));
      links.insert(unknown.begin(), unknown.end());
    }
    Finding finding{.id = FindingId::evidence_missing,
                    .severity = Severity::unknown,
                    .device = fabric_.devices[id].name,
                    .links = fabric_.link_ids({links.begin(), links.end()}),
                    .fix = "Check that it can be reached, and collect again.",
                    .caused_by = faults.off[id],
                    .evidence = device.problems,
                    .scope = "switches"};
    if (!lacking.empty()) {
      finding.gist = device.answered ? "could not be checked for " + join(lacking, "; ")
                                     : "gave nothing that shows its ports or its config";
      if (device.answered && device.problems.empty()) {
        finding.fix = "Add the output of the commands that show these to its folder.";
      }
    } else if (!device.problems.empty() && !fabric_.devices[id].is_host()) {
      finding.id = FindingId::evidence_unused;
      finding.severity = Severity::info;
      finding.gist = "has files that could not be read, though no check of switches needed them";
      finding.fix.clear();
    } else {
      return;
    }
    finding.summary = fmt::format("{} {}", finding.device, finding.gist);
    verdict_.findings.push_back(std::move(finding));
  }

  const Intent& intent_;
  const Fabric& fabric_;
  SwitchSurvey survey_;
  Verdict verdict_;
  /// The findings that say that a device has drifted.
  DeviceFindings drift_of_;
};

}  // namespace

std::unique_ptr<Judge> switch_judge(const Intent& intent) { return std::make_unique<SwitchJudge>(intent); }

}  // namespace weft
