// From a run's files to its one verdict.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/clock.hpp"
#include "base/host_list.hpp"
#include "operations/accept/accept.hpp"
#include "operations/verify.hpp"
#include "planner/waivers.hpp"
#include "validator/waivers.hpp"

namespace weft {
namespace {

/// "45 s", "90 min"
std::string soak_text(double seconds) {
  return seconds < 120 ? fmt::format("{:.0f} s", std::floor(seconds))
                       : fmt::format("{:.0f} min", std::floor(seconds / 60));
}

/// Waivers do not reach it.
Finding step_not_done(AcceptStep step, const std::string& why) {
  return {.id = FindingId::evidence_missing,
          .severity = Severity::unknown,
          .summary = fmt::format("the step {} {}", name_of(step), why),
          .fix = "Run the same 'weft accept' again; it goes on with a run that is not over.",
          .scope = "accept/" + name_of(step)};
}

RateSummary summarise_rates(std::string tests, const std::vector<const acceptance::Score*>& scores) {
  std::vector<double> rates;
  std::vector<double> percents;
  for (const acceptance::Score* score : scores) {
    rates.push_back(score->gbps.value_or(0));
    percents.push_back(100 * rates.back() / score->ceiling);
  }
  std::ranges::sort(rates);
  return {std::move(tests),        std::ssize(rates), rates.front(),
          rates[rates.size() / 2], rates.back(),      std::ranges::min(percents)};
}

class SignOffJudge {
 public:
  SignOffJudge(const Path& folder, const AcceptRecord& record, const AcceptCriteria& criteria, Plan& plan)
      : folder_(folder),
        record_(record),
        scope_(record.scope),
        criteria_(criteria),
        plan_(plan),
        waivers_(with_waiver_files(plan.spec.waivers, criteria.waiver_files)) {
    check_waivers(waivers_);
    out_.spec = plan.spec.path.filename();
    out_.spec_checksum = record.spec_checksum;
    out_.in_lab = scope_.lab;
    out_.strict = criteria.strict;
    out_.selected = selected_devices(scope_.selection(), plan.fabric);
  }

  /// It may be called only once.
  SignOff judge() {
    for (std::size_t i = 0; i < names_of<AcceptStep>().size(); ++i) {
      out_.steps.push_back(judge_step(static_cast<AcceptStep>(i)));
    }
    // Several steps can see one fault.
    merge_findings(all_.findings, [](const Finding& each) { return finding_key("", each) + join(each.links, " "); });
    sort_by_severity(all_.findings);
    out_.run.findings = std::move(all_.findings);
    out_.run.fabric = plan_.fabric.name;
    out_.run.taken = utc_text(record_.started);
    std::uint64_t sum = checksum(record_.spec_checksum);
    for (const DoneStep& step : record_.done) {
      sum = checksum(step.checksum, sum);
    }
    out_.evidence_checksum = fmt::format("{:016x}", sum);
    list_limits();
    list_criteria();
    return std::move(out_);
  }

 private:
  StepReport judge_step(AcceptStep step) {
    StepReport report{.step = step};
    if (scope_.skipped.contains(step)) {
      const bool has_no_gpu = step == AcceptStep::collectives && scope_.memory == acceptance::Memory::host;
      report.result = AcceptResult::skipped;
      report.detail = has_no_gpu ? "left out, since --memory is host" : "left out by --skip";
      out_.not_tested.push_back(fmt::format("The step {} was {}.", name_of(step), report.detail));
      return report;
    }
    const std::vector<DoneStep> done = record_.of(step);
    if (!done.empty()) {
      report.started = utc_text(done.front().started);
      report.ended = utc_text(done.back().ended);
    }
    Verdict own;
    std::size_t inherited = 0;
    std::string flaw = flaw_of(step, done);
    try {
      if (flaw.empty()) {
        own.findings = judge_evidence(done, report);
        inherited = known_before(step).size();
      }
    } catch (const InputError& error) {
      flaw = "cannot be judged: " + error.text();
    }
    const bool proves_nothing = report.checks.passed + report.checks.failed == 0;
    if (flaw.empty() && proves_nothing) {
      flaw = "gave nothing to judge";
    }
    if (flaw.empty() && step == AcceptStep::soak && record_.seconds_soaked() < scope_.soak_seconds) {
      flaw = fmt::format("stopped after {} of {}", soak_text(record_.seconds_soaked()), soak_text(scope_.soak_seconds));
    }
    if (!flaw.empty()) {
      report.detail = flaw;
      out_.not_tested.push_back(fmt::format("The step {} {}.", name_of(step), flaw));
      if (!proves_nothing || result_of(own.findings, false) != AcceptResult::incomplete) {
        own.findings.push_back(step_not_done(step, flaw));
      }
    } else if (report.checks.unknown > 0) {
      out_.not_tested.push_back(
          fmt::format("The step {} left {} unknown.", name_of(step), count_of(report.checks.unknown, "check")));
    }
    report.result = result_of(std::span(own.findings).subspan(inherited), criteria_.strict);
    all_.absorb(std::move(own));
    return report;
  }

  /// Findings of an earlier step that may explain this one's, and so stand at the start of its own.
  [[nodiscard]] std::vector<Finding> known_before(AcceptStep step) const {
    return step == AcceptStep::collectives ? write_findings_ : std::vector<Finding>{};
  }

  /// Why a step's files do not count; empty if they do.
  [[nodiscard]] std::string flaw_of(AcceptStep step, const std::vector<DoneStep>& done) const {
    for (const DoneStep& each : done) {
      if (!each.problem.empty()) {
        return "could not run: " + each.problem;
      }
      if (!is_intact(folder_, each)) {
        return fmt::format("has files in {} that changed after it ran", each.folder);
      }
    }
    if (done.empty()) {
      return record_.next() == step ? "was not finished" : "did not run";
    }
    return "";
  }

  std::vector<Finding> judge_evidence(const std::vector<DoneStep>& done, StepReport& report) {
    const Path folder = folder_ / done.front().folder;
    std::vector<Finding> findings;
    switch (report.step) {
      case AcceptStep::baseline:
        return judge_baseline(folder, report);
      case AcceptStep::mesh:
        findings = judge_mesh(folder, report);
        break;
      case AcceptStep::perftest:
      case AcceptStep::collectives:
      case AcceptStep::soak:
        findings = judge_tests(done, report);
        break;
      case AcceptStep::verify:
        return judge_snapshot(folder, report);
    }
    for (Finding& finding : findings) {
      if (finding.id == FindingId::evidence_missing) {
        finding.scope = name_of(report.step) + (finding.scope.empty() ? "" : "/" + finding.scope);
        finding.summary = name_of(report.step) + ": " + finding.summary;
      }
    }
    apply_waivers(waivers_, plan_.fabric.name, false, findings);
    return findings;
  }

  [[nodiscard]] VerifyOptions verifying(const Path& snapshot) const {
    return {.from = snapshot, .gather = {.access = scope_.selection()}, .waiver_files = criteria_.waiver_files};
  }

  /// Only whether each device was read. The last step judges what they said.
  std::vector<Finding> judge_baseline(const Path& snapshot, StepReport& report) {
    VerifyOptions options = verifying(snapshot);
    options.only = Area::links;
    const Coverage coverage = verify(options, &plan_).run.coverage;
    baseline_ = snapshot;
    report.checks = {.passed = static_cast<int>(coverage.understood),
                     .unknown = static_cast<int>(coverage.expected - coverage.understood)};
    report.detail =
        fmt::format("counters of {} of {}", with_commas(coverage.understood), count_of(coverage.expected, "device"));
    std::vector<Finding> findings;
    std::set<std::string> unread;
    for (const Gap& gap : coverage.gaps) {
      if (report.checks.unknown > 0 && gap.kind <= GapKind::refused && unread.insert(gap.device).second) {
        findings.push_back({.id = FindingId::evidence_missing,
                            .severity = Severity::unknown,
                            .device = gap.device,
                            .summary = gap.device + " was not read in full for the baseline",
                            .fix = "Check that 'weft collect' reaches it.",
                            .scope = "baseline",
                            .gist = "was not read in full for the baseline"});
      }
    }
    apply_waivers(waivers_, plan_.fabric.name, false, findings);
    return findings;
  }

  std::vector<Finding> judge_mesh(const Path& folder, StepReport& report) {
    const mesh::Results results = mesh::read_results(folder);
    auto [coverage, findings] = judge_mesh_run(ProbeRoutes(plan_, saved_tables(folder)), results);
    const auto crossed = static_cast<int>(coverage.crossed + coverage.in_bundles);
    const auto faults = static_cast<int>(std::ranges::count(findings, Severity::error, &Finding::severity));
    report.checks = {
        .passed = std::max(crossed - faults, 0), .failed = faults, .unknown = static_cast<int>(coverage.unknown)};
    report.detail = fmt::format("loss, MTU, DSCP and ECN on {} of {}, both ways", with_commas(coverage.crossed),
                                count_of(coverage.links, "link"));
    if (coverage.in_bundles > 0) {
      report.detail += fmt::format(", and on {} more as bundles", with_commas(coverage.in_bundles));
      out_.not_tested.push_back(fmt::format("The mesh crossed {} only as bundles, not one by one.",
                                            count_of(coverage.in_bundles, "parallel link")));
    }
    if (coverage.idle > 0) {
      out_.not_tested.push_back(
          fmt::format("No route between hosts takes {} both ways.", count_of(coverage.idle, "link")));
    }
    return findings;
  }

  /// A soak has several passes. Only the lowest figure of each of its tests is listed.
  std::vector<Finding> judge_tests(const std::vector<DoneStep>& passes, StepReport& report) {
    const bool is_soak = report.step == AcceptStep::soak;
    if (is_soak && scope_.skipped.contains(AcceptStep::perftest)) {
      report.checks.passed = 1;
      report.detail = soak_text(record_.seconds_soaked()) + " with no load";
      out_.not_tested.emplace_back("The links carried no load during the soak.");
      return {};
    }
    const std::vector<Finding> known = known_before(report.step);
    Verdict found;
    std::vector<acceptance::Test> tests;
    std::vector<acceptance::Score> lowest;
    for (const DoneStep& pass : passes) {
      const Path folder = folder_ / pass.folder;
      tests = acceptance::read_schedule(plan_.fabric, folder / acceptance::kScheduleFile);
      auto [scores, findings, coverage] =
          acceptance::assess(ProbeRoutes(plan_, saved_tables(folder)).graph(), tests, folder, criteria_.least, known);
      report.checks += coverage.checks;
      found.absorb({std::move(findings), {}});
      for (std::size_t i = 0; i < std::min(lowest.size(), scores.size()); ++i) {
        if (lowest[i].gbps < scores[i].gbps) {
          scores[i] = lowest[i];
        }
      }
      lowest = std::move(scores);
    }
    if (report.step == AcceptStep::perftest) {
      std::ranges::copy_if(found.findings, std::back_inserter(write_findings_),
                           [](const Finding& each) { return each.id == FindingId::bandwidth_low; });
    }
    describe_tests(tests, lowest, report);
    if (is_soak) {
      report.detail = fmt::format("{} of perftest, in {}", soak_text(record_.seconds_soaked()),
                                  count_of(std::ssize(passes) * std::ssize(tests), "test"));
    }
    return std::move(found.findings);
  }

  void describe_tests(const std::vector<acceptance::Test>& tests, const std::vector<acceptance::Score>& scores,
                      StepReport& report) {
    const std::string step = name_of(report.step);
    out_.results.add(step, acceptance::results_json(plan_.fabric, tests, scores));
    std::map<acceptance::Scale, std::vector<const acceptance::Score*>> by_scale;
    std::set<DeviceId> measured;
    for (std::size_t i = 0; i < tests.size(); ++i) {
      if (scores[i].gbps) {
        by_scale[tests[i].scale].push_back(&scores[i]);
        std::ranges::copy(tests[i].hosts(), std::inserter(measured, measured.end()));
        compared_ += scores[i].baseline_gbps && report.step != AcceptStep::soak ? 1 : 0;
      }
    }
    Strings parts;
    for (const auto& [scale, own] : by_scale) {
      constexpr std::array kOf{"of pairs", "of a leaf's hosts", "of all hosts"};
      const std::string of = report.step == AcceptStep::collectives ? kOf.at(static_cast<std::size_t>(scale)) : "";
      out_.rates.push_back(summarise_rates(std::string(trim(join({step, of}, " "))), own));
      parts.push_back(join({with_commas(std::ssize(own)), of}, " "));
    }
    report.detail = "ring all-reduce: " + join(parts, ", ");
    if (report.step == AcceptStep::perftest) {
      report.detail = fmt::format("{} between the NICs of {}, in {} memory",
                                  count_of(report.checks.passed + report.checks.failed, "test"),
                                  count_of(std::ssize(measured), "host"), name_of(scope_.memory));
    }
    Strings unmeasured;
    for (const DeviceId host : selected_hosts(scope_.selection(), plan_.fabric)) {
      if (!measured.contains(host)) {
        unmeasured.push_back(plan_.fabric.devices[host].name);
      }
    }
    if (!measured.empty() && !unmeasured.empty()) {
      out_.not_tested.push_back(fmt::format("The step {} has no figure for {}.", step, fold_host_list(unmeasured)));
    }
  }

  std::vector<Finding> judge_snapshot(const Path& snapshot, StepReport& report) {
    VerifyOptions options = verifying(snapshot);
    if (baseline_) {
      options.baseline = {*baseline_};
    }
    out_.run = verify(options, &plan_).run;
    report.checks = out_.run.coverage.checks;
    report.detail =
        fmt::format("cabling, links, hosts and switches of {}{}", count_of(out_.run.coverage.understood, "device"),
                    baseline_ ? ", and errors and flaps since the baseline" : "");
    for (const AreaTallies& area : out_.run.areas) {
      Strings skipped;
      for (const auto& [check, tally] : area.checks) {
        if (tally.passed + tally.failed == 0) {
          skipped.push_back(check);
        }
      }
      if (!skipped.empty()) {
        out_.not_tested.push_back(
            fmt::format("Checks of {} that were made nowhere: {}.", area.area, join(skipped, ", ")));
      }
    }
    // They come last. A waiver may be for another step's finding.
    std::vector<Finding> findings = std::move(out_.run.findings);
    while (!findings.empty() && findings.back().id == FindingId::waiver_unused) {
      findings.pop_back();
    }
    return findings;
  }

  void list_limits() {
    std::map<std::string, Strings> left_out;
    Strings observed;
    for (const DeviceId id : plan_.fabric.devices.ids()) {
      const Device& device = plan_.fabric.devices[id];
      if (device.state != State::active || !device.managed) {
        left_out[device.managed ? name_of(device.state) : "unmanaged"].push_back(device.name);
      } else if (!out_.selected.empty() && !out_.selected[index_of(id)]) {
        left_out["not selected"].push_back(device.name);
      } else if (device.observed) {
        observed.push_back(device.name);
      }
    }
    Strings& lines = out_.not_tested;
    for (const auto& [why, names] : left_out) {
      lines.push_back(fmt::format("Devices that are {}: {}.", why, fold_host_list(names)));
    }
    const auto out_of_service =
        std::ranges::count_if(plan_.fabric.links, [&](const Link& link) { return !plan_.fabric.in_service(link); });
    if (out_of_service > 0) {
      lines.push_back(fmt::format("Links that are not in service: {}.", with_commas(out_of_service)));
    }
    if (!observed.empty()) {
      lines.push_back(fmt::format("No config was compared on the observed devices: {}.", fold_host_list(observed)));
    }
    if (scope_.lab) {
      lines.emplace_back("Real hardware: this run was in weft's lab.");
    }
    if (scope_.memory == acceptance::Memory::host) {
      lines.emplace_back("GPU memory.");
    }
    lines.emplace_back(
        "Full rate on every link between switches: the tests take the paths that their flows are given.");
    lines.emplace_back("Latency, many senders to one receiver, and recovery from a failed link or switch.");
    lines.emplace_back("The devices' logs, which 'weft triage' reads.");
  }

  void list_criteria() {
    const acceptance::Standards& least = criteria_.least;
    const auto ran = [&](AcceptStep step) { return !scope_.skipped.contains(step); };
    Strings& lines = out_.criteria;
    lines.emplace_back(criteria_.strict ? "No error, no warning and nothing unknown, unless it is waived."
                                        : "No error and nothing unknown, unless it is waived.");
    if (ran(AcceptStep::perftest)) {
      lines.push_back(fmt::format("Each NIC reaches {:g}% of its ceiling in perftest.", least.perftest));
    }
    if (ran(AcceptStep::collectives)) {
      lines.push_back(fmt::format(
          "A collective reaches {:g}% of the sum of a host's ceilings. Above {} ranks, a slower one is a warning.",
          least.collective, acceptance::kMostRanksHeldToCeiling));
    }
    if (ran(AcceptStep::perftest) || ran(AcceptStep::collectives)) {
      lines.push_back(fmt::format("No NIC or host is below {:g}% of its peers in all its tests.", least.peers));
      lines.emplace_back("One slow test between two ends that pass their other tests is a warning.");
    }
    if (criteria_.baseline) {
      lines.push_back(fmt::format("None is below {:g}% of the run in {}, which had a figure for {}.", least.peers,
                                  criteria_.baseline->string(), count_of(compared_, "test")));
    }
  }

  const Path& folder_;
  const AcceptRecord& record_;
  const AcceptScope& scope_;
  const AcceptCriteria& criteria_;
  Plan& plan_;
  std::vector<Waiver> waivers_;
  /// The first snapshot, if it counts.
  std::optional<Path> baseline_;
  /// perftest's findings of low bandwidth.
  std::vector<Finding> write_findings_;
  /// Tests that the baseline has a figure for.
  std::int64_t compared_ = 0;
  Verdict all_;
  SignOff out_;
};

}  // namespace

SignOff judge_acceptance(const Path& folder, const AcceptRecord& record, const AcceptCriteria& criteria, Plan& plan) {
  return SignOffJudge(folder, record, criteria, plan).judge();
}

}  // namespace weft
