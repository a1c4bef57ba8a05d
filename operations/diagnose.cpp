#include "operations/diagnose.hpp"

#include <algorithm>
#include <mutex>

#include "base/file_tree.hpp"
#include "base/scan.hpp"
#include "evidence/recorder.hpp"
#include "evidence/snapshot.hpp"
#include "evidence/snapshot_pair.hpp"
#include "operations/probe_routes.hpp"
#include "operations/renderer.hpp"
#include "operations/saved_incident.hpp"
#include "probes/mesh/mesh.hpp"
#include "triage/scope.hpp"
#include "validator/logs/node.hpp"
#include "validator/waivers.hpp"

namespace weft {
namespace {

/// Takes saved meshes out of `paths`. A folder that holds more stays.
std::vector<Path> take_meshes(std::vector<Path>& paths) {
  std::vector<Path> meshes;
  std::erase_if(paths, [&](const Path& path) {
    const std::vector<Path> found = mesh::find_results(path);
    meshes.insert(meshes.end(), found.begin(), found.end());
    std::error_code ignored;
    return !found.empty() && list_folder(path, ignored).size() <= found.size() + (saved_tables(path) ? 1 : 0);
  });
  return meshes;
}

void add_meshes(const std::vector<Path>& meshes, const Plan* plan, Diagnosis& diagnosis) {
  if (plan == nullptr) {
    diagnosis.unread.push_back({meshes.front(), 0, "the results of a mesh can be judged only with --spec"});
    diagnosis.coverage.gaps.push_back({GapKind::unrecognised, diagnosis.unread.back()});
    return;
  }
  std::optional<ProbeRoutes> taken;
  for (const Path& file : meshes) {
    taken.emplace(*plan, saved_tables(file));
    const mesh::Results results = mesh::read_results(file);
    const auto [links, findings] = mesh::judge_mesh(taken->graph(), results);
    Coverage& coverage = diagnosis.coverage;
    coverage.expected += std::ssize(results.hosts);
    coverage.seen += std::ssize(results.hosts) - std::ssize(results.silent);
    coverage.understood += std::ssize(results.hosts) - std::ssize(results.silent);
    coverage.checks +=
        {.passed = static_cast<int>(links.crossed + links.in_bundles), .unknown = static_cast<int>(links.unknown)};
    std::erase_if(coverage.gaps, [&](const Gap& gap) { return Path(gap.source.file).filename() == file.filename(); });
    diagnosis.findings.insert(diagnosis.findings.end(), findings.begin(), findings.end());
    diagnosis.taken = earlier(diagnosis.taken, results.taken);
    diagnosis.devices = std::max(diagnosis.devices, results.hosts.size());
    std::erase_if(diagnosis.unread,
                  [&](const Evidence& line) { return Path(line.file).filename() == file.filename(); });
  }
  diagnosis.kinds.emplace_back("mesh");
  mark_waived(plan->spec.waivers, plan->fabric.name, false, diagnosis.findings);
  rank(diagnosis.findings, place_test({&plan->fabric, plan->configs(), {}, {}}, taken->graph().collected));
}

bool is_lldp_file(const Path& file) { return contains(lower(file.filename().string()), "lldp"); }

/// None if the archive is damaged: a fabric from a part of it would lack cables.
int lldp_files_in(const Path& archive) {
  int count = 0;
  bool is_damaged = false;
  walk_files(archive,
             {.file = [&](const std::string& name, const ByteStream&) { count += is_lldp_file(name) ? 1 : 0; },
              .link = [](const std::string&, const std::string&) {},
              .problem = [&](const std::string& name, const std::string&) { is_damaged = is_damaged || name.empty(); }},
             kLargestArchive);
  return is_damaged ? 0 : count;
}

/// Whether a folder or an archive holds the LLDP tables of several devices. Only then is it worth reading twice.
bool may_show_fabric(const Path& path) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(path, ignored)) {
    return lldp_files_in(path) > 1;
  }
  const auto is_lldp = [](const auto& file) { return is_lldp_file(file.path()); };
  return std::ranges::count_if(list_folder(path, ignored), [&](const auto& device) {
           return is_lldp(device) || std::ranges::any_of(list_folder(device.path(), ignored), is_lldp);
         }) > 1;
}

Discovered discover_if_shown(std::vector<Path> paths) {
  std::erase_if(paths, std::not_fn(may_show_fabric));
  Discovered found = paths.empty() ? Discovered{} : discover_fabric(paths);
  if (found.plan) {
    leave_out_uncollected(found);
  }
  return found;
}

}  // namespace

std::vector<Area> incident_areas(const Plan* plan, const AccessOptions& access) {
  if (plan == nullptr && access.is_this_machine(plan)) {
    return {Area::links, Area::hosts, Area::logs};
  }
  return {Area::cabling, Area::links, Area::hosts, Area::switches, Area::logs};
}

Discovered discover_incident(IncidentFiles files) {
  open_saved_incident(files.paths, files.baseline, {files.since, files.until});
  for (Path& path : files.paths) {
    path = mesh::find_results(path).empty() ? path : saved_tables(path).value_or(path);
  }
  // A fault of the baseline may be gone by now, and its fabric would lack that cable.
  Discovered earlier = discover_if_shown(files.baseline);
  return earlier.plan && earlier.findings.empty() ? std::move(earlier) : discover_if_shown(files.paths);
}

Diagnosis diagnose(const IncidentFiles& files, const Plan* plan, const std::function<void(const Observation&)>& also,
                   const RoundFilter& filter) {
  IncidentFiles incident = files;
  const std::vector<Evidence> older =
      open_saved_incident(incident.paths, incident.baseline, {incident.since, incident.until});
  std::optional<Renderer> renderer;
  TriageContext context{{}, incident.interval};
  if (plan != nullptr) {
    renderer.emplace(*plan);
    context.intent = {&plan->fabric, plan->configs(), [&](DeviceId id) { return renderer->render(id).files; },
                      incident.selected};
    check_waivers(plan->spec.waivers);
    context.waivers = plan->spec.waivers;
  }
  context.since = incident.since;
  context.until = incident.until;
  context.hosts = incident.hosts;
  context.found = incident.found;
  context.recalled = incident.recalled;
  context.watched = incident.watched;
  context.job = incident.job;
  const std::unique_ptr<Judge> judge = scoped_judge(context, triage_judge(context));
  std::vector<Path> paths = incident.paths;
  const std::vector<Path> meshes = take_meshes(paths);
  SnapshotPair snapshots(paths, incident.baseline, context.intent.fabric);
  Diagnosis diagnosis;
  std::vector<std::vector<Evidence>> unread(snapshots.size());
  std::mutex mutex;
  CoverageRecorder recorder({.fabric = context.intent.fabric,
                             .matters = [&](DeviceId id) { return context.intent.expects(id); },
                             .has_baseline = !incident.baseline.empty()});
  const auto see = [&](const Observation& device) {
    if (filter) {
      filter(device, [&](const Observation& kept) { judge->observe(kept); });
    } else {
      judge->observe(device);
    }
    if (also) {
      also(device);
    }
  };
  snapshots.observe([&](const Observation& device) {
    recorder.observe(device, see);
    unread[device.index] = device.facts.problems;
    const std::scoped_lock lock(mutex);
    diagnosis.taken = earlier(diagnosis.taken, device.facts.taken);
    append(diagnosis.kinds, device.facts.kinds);
    std::sort(diagnosis.kinds.begin(), diagnosis.kinds.end());
    diagnosis.kinds.erase(std::unique(diagnosis.kinds.begin(), diagnosis.kinds.end()), diagnosis.kinds.end());
  });
  diagnosis.devices = snapshots.size();
  diagnosis.unread = older;
  for (const std::vector<Evidence>& problems : unread) {
    diagnosis.unread.insert(diagnosis.unread.end(), problems.begin(), problems.end());
  }
  Verdict verdict = judge->finish();
  diagnosis.coverage = recorder.finish();
  const HostScope scope(context);
  std::erase_if(diagnosis.coverage.gaps, [&](const Gap& gap) { return !scope.has_device(gap.device); });
  if (plan != nullptr && plan->spec.path.empty() && incident.baseline.empty() && !incident.follows_round) {
    verdict.checks.erase("cabling");  // The fabric was built from these very LLDP tables.
  }
  diagnosis.coverage.count(verdict);
  diagnosis.findings = std::move(verdict.findings);
  if (!meshes.empty()) {
    add_meshes(meshes, plan, diagnosis);
  }
  report_gaps(diagnosis.coverage, diagnosis.findings);
  if (plan != nullptr && !plan->spec.waivers.empty()) {
    apply_waivers(plan->spec.waivers, plan->fabric.name, false, diagnosis.findings);
    reorder(diagnosis.findings, [&](std::size_t a, std::size_t b) {
      return diagnosis.findings[a].waived.empty() > diagnosis.findings[b].waived.empty();
    });
  }
  return diagnosis;
}

}  // namespace weft
