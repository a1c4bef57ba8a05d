// Running the steps.

#include "operations/accept/accept.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "base/clock.hpp"
#include "base/progress_line.hpp"
#include "evidence/snapshot.hpp"

namespace weft {
namespace {

constexpr Seconds kDefaultSoak{3600};
/// A lab has no optics to warm up.
constexpr Seconds kDefaultLabSoak{2};
/// The longest run of perftest in a soak. An interruption loses one pass, which has a run for each round.
constexpr int kLongestSoakWrite = 120;

AcceptScope accept_scope(const AcceptOptions& options) {
  const AccessOptions& access = options.gather.access;
  AcceptScope scope{.lab = access.in_lab(),
                    .devices = access.devices,
                    .racks = access.racks,
                    .roles = access.roles,
                    .skipped = {options.skipped.begin(), options.skipped.end()},
                    .soak_seconds = options.soak.value_or(access.in_lab() ? kDefaultLabSoak : kDefaultSoak).count(),
                    .partners = options.design.partners,
                    .memory = options.design.memory,
                    .packets = options.mesh.packets};
  if (scope.skipped.contains(AcceptStep::baseline) || scope.skipped.contains(AcceptStep::verify)) {
    throw InputError({}, "--skip: the steps baseline and verify always run",
                     "mesh, perftest, collectives and soak can be skipped");
  }
  if (scope.memory == acceptance::Memory::host) {
    scope.skipped.insert(AcceptStep::collectives);
  }
  return scope;
}

/// In milliseconds, which the record keeps exactly.
double step_time() { return std::floor(unix_time() * 1000) / 1000; }

class StepRunner {
 public:
  /// It checks the options, so that a mistake in them disturbs no earlier run.
  StepRunner(const AcceptOptions& options, const Plan& plan)
      : options_(options),
        plan_(plan),
        access_(make_access(options.gather.access, &plan)),
        tests_(acceptance::make_schedule(plan.fabric, selected_hosts(options.gather.access, plan.fabric),
                                         options.design)) {}

  /// Throws InputError if hours of tests would leave a host unmeasured, or figures that cannot be judged.
  void check_schedule(const AcceptScope& scope) const {
    const Fabric& fabric = plan_.fabric;
    if (scope.skipped.contains(AcceptStep::perftest) && scope.skipped.contains(AcceptStep::collectives)) {
      return;
    }
    acceptance::require_speeds(fabric, tests_);
    for (const DeviceId host : acceptance::unpaired_hosts(selected_hosts(scope.selection(), fabric), tests_)) {
      if (!acceptance::endpoints_of(fabric, host).empty()) {
        throw InputError({}, fabric.devices[host].name + " would be in no test",
                         "raise --partners, or leave it out with --devices");
      }
    }
  }

  /// A step that cannot run is recorded with the reason, and the rest go on. One that is interrupted is not recorded.
  void run_all(AcceptFolder& folder) const {
    while (const std::optional<AcceptStep> step = folder.record().next()) {
      DoneStep done{*step, name_of(*step), step_time()};
      if (step == AcceptStep::soak) {
        done.folder += fmt::format("/{:04}", folder.record().of(*step).size() + 1);
      }
      options_.announce(fmt::format("{} {}", utc_text(done.started), done.folder));
      try {
        run(*step, folder.record(), folder.path() / done.folder);
      } catch (const Error& error) {
        done.problem = error.text();
      }
      if (Interruption::happened()) {
        return;
      }
      done.ended = step_time();
      folder.finish(done);
      // Without a baseline, nothing that follows could pass.
      if (step == AcceptStep::baseline && !done.problem.empty()) {
        return;
      }
    }
  }

 private:
  void run(AcceptStep step, const AcceptRecord& record, const Path& folder) const {
    switch (step) {
      case AcceptStep::baseline:
      case AcceptStep::verify:
        return snapshot(folder);
      case AcceptStep::mesh:
        return probe_mesh(folder);
      case AcceptStep::perftest:
        return run_tests(acceptance::Tool::perftest, acceptance::kWriteSeconds, folder);
      case AcceptStep::collectives:
        return run_tests(acceptance::Tool::collective, 0, folder);
      case AcceptStep::soak:
        return soak_once(record, folder);
    }
  }

  void snapshot(const Path& folder) const {
    GatherOptions gather = options_.gather;
    gather.areas = {Area::cabling, Area::links, Area::hosts, Area::switches};
    const Gathered gathered = take_snapshot(gather, &plan_, folder);
    if (gathered.failed.size() == gathered.devices && !has_evidence(folder)) {
      throw Failure("no device gave any output: " + gathered.warnings.front());
    }
  }

  static bool has_evidence(const Path& snapshot) {
    const Facts facts = read_snapshot(snapshot);
    return std::ranges::any_of(facts.devices, [](const DeviceFacts& device) { return !device.kinds.empty(); });
  }

  /// Collects the switches' tables into `folder`, if the plan does not give the routes.
  [[nodiscard]] std::optional<Path> tables_in(const Path& folder) const {
    if (!routes::needs_tables(plan_.fabric)) {
      return std::nullopt;
    }
    collect_tables(options_.gather.access, plan_, folder);
    return folder;
  }

  void probe_mesh(const Path& folder) const {
    const ScratchFolder scratch;
    const std::optional<Path> tables = tables_in(scratch.path());
    take_mesh(plan_, ProbeRoutes(plan_, tables), options_.gather.access, options_.mesh, tables, folder);
  }

  [[nodiscard]] std::vector<acceptance::Test> tests_of(acceptance::Tool tool) const {
    std::vector<acceptance::Test> tests = tests_;
    std::erase_if(tests, [&](const acceptance::Test& test) { return test.tool != tool; });
    return tests;
  }

  void run_tests(acceptance::Tool tool, int write_seconds, const Path& folder) const {
    const std::vector<acceptance::Test> tests = tests_of(tool);
    if (tests.empty()) {
      throw Failure("no two hosts have their rails on the same GPUs");
    }
    const ProbeRoutes routes(plan_, tables_in(folder / kTablesFolder));
    acceptance::run_schedule(routes.graph(), *access_, tests,
                             {.memory = options_.design.memory,
                              .programs = options_.programs,
                              .write_seconds = write_seconds,
                              .limits = options_.gather.access.limits},
                             folder);
  }

  /// One pass of perftest's rounds, or as long a wait if that step is skipped. Tests that end early do not shorten it.
  void soak_once(const AcceptRecord& record, const Path& folder) const {
    const double left = record.scope.soak_seconds - record.seconds_soaked();
    const int rounds = tests_of(acceptance::Tool::perftest).back().round;
    const double length = std::min<double>(left, rounds * kLongestSoakWrite);
    const double end = step_time() + length;
    if (!record.scope.skipped.contains(AcceptStep::perftest)) {
      const int seconds = std::max(static_cast<int>(std::ceil(length / rounds)), acceptance::kWriteSeconds);
      run_tests(acceptance::Tool::perftest, seconds, folder);
    }
    ProgressLine progress({"Soaking", static_cast<std::size_t>(std::max(0.0, end - step_time())), "second"});
    for (const double start = step_time(); step_time() <= end && !Interruption::happened();) {
      progress.reach(static_cast<std::size_t>(std::max(0.0, step_time() - start)));
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  const AcceptOptions& options_;
  const Plan& plan_;
  std::unique_ptr<Access> access_;
  std::vector<acceptance::Test> tests_;
};

SignOff write_reports(const Path& folder, const AcceptRecord& record, const AcceptCriteria& criteria, Plan& plan) {
  SignOff sign_off = judge_acceptance(folder, record, criteria, plan);
  Json json = Json::Object{{"format", 1}};
  json.merge(sign_off_json(sign_off));
  json.add("findings", findings_json(sign_off.run.fabric, sign_off.run.findings));
  replace_file(folder / kJsonReport, json.pretty());
  replace_file(folder / kJunitReport, sign_off_junit(sign_off));
  html::save(sign_off_page(sign_off, plan.fabric), folder / html::kFileName);
  return sign_off;
}

/// No run can pass with a step that measured nothing, and the user may have installed its program since. A new
/// baseline would hide what the counters showed until now, so that step stays.
void repeat_empty_steps(const SignOff& so_far, AcceptFolder& folder, const AcceptOptions& options) {
  for (const StepReport& report : so_far.steps) {
    const bool measured_nothing = report.checks.passed + report.checks.failed == 0;
    if (measured_nothing && report.step != AcceptStep::baseline && !folder.record().of(report.step).empty()) {
      folder.repeat(report.step);
      options.announce(fmt::format("The step {} gave nothing to judge, so it runs again", name_of(report.step)));
    }
  }
}

}  // namespace

acceptance::Baseline open_baseline(const Fabric& fabric, const Path& folder, const Path& own) {
  std::error_code absent;
  if (std::filesystem::equivalent(folder, own, absent)) {
    throw InputError({folder}, "a run cannot be its own baseline", "give each run a folder of its own");
  }
  std::vector<Path> schedules{folder, folder / name_of(AcceptStep::perftest),
                              folder / name_of(AcceptStep::collectives)};
  std::erase_if(schedules,
                [&](const Path& each) { return !std::filesystem::exists(each / acceptance::kScheduleFile, absent); });
  if (schedules.empty()) {
    throw InputError({folder}, "there are no results of perftest or collectives here",
                     "give the folder of an earlier 'weft accept' or 'weft probe schedule'");
  }
  return acceptance::read_baseline(fabric, schedules);
}

SignOff run_acceptance(const AcceptOptions& options, Plan& plan) {
  AcceptCriteria criteria = options.criteria;
  if (criteria.baseline) {
    criteria.least.baseline = open_baseline(plan.fabric, *criteria.baseline, options.folder);
  }
  if (options.report_only) {
    if (!std::filesystem::exists(options.folder / kAcceptRecordFile)) {
      throw InputError({options.folder}, "there is no run of 'weft accept' here");
    }
    const AcceptFolder folder(options.folder);
    return write_reports(folder.path(), folder.reopen(plan), criteria, plan);
  }
  const AcceptScope scope = accept_scope(options);
  const StepRunner runner(options, plan);
  runner.check_schedule(scope);
  // This reads the waivers, so a mistake in them costs no run.
  judge_acceptance(options.folder, {.spec_checksum = "", .place = "", .scope = scope}, criteria, plan);
  AcceptFolder folder(options.folder);
  if (const std::string news = folder.resume_or_start(plan, scope); !news.empty()) {
    options.announce(news);
  }
  // A run that is killed then leaves reports which say that it is incomplete.
  const SignOff so_far = write_reports(folder.path(), folder.record(), criteria, plan);
  repeat_empty_steps(so_far, folder, options);
  {
    const Interruption interruption;
    runner.run_all(folder);
  }
  return write_reports(folder.path(), folder.record(), criteria, plan);
}

}  // namespace weft
