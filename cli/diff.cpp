#include <algorithm>

#include "base/parallel.hpp"
#include "base/progress_line.hpp"
#include "cli/steps.hpp"
#include "model/directory.hpp"
#include "planner/changes.hpp"
#include "report/changes.hpp"

namespace weft {
namespace {

struct DiffOptions : Invocation {
  Path old_spec;
  Path new_spec;
  bool strict = false;

  DiffOptions() {
    declare({{"OLD", "", "The spec as it was", &old_spec, Occurs::required},
             {"NEW", "", "The spec as it is to be", &new_spec, Occurs::required},
             {"--strict", "", "Exit with 1 if anything that is built would be disturbed", &strict}});
  }
};

/// A spec without a lock file of its own borrows the other's, as a copy taken from version control must.
Plan plan_beside(const Path& path, const Path& other) {
  Spec spec = read_spec(path);
  const Lock own = read_lock(lock_path(path));
  return make_plan(std::move(spec), own.text ? own : read_lock(lock_path(other)));
}

Strings changed_configs(const Plan& before, const Plan& after) {
  const Renderer old_files(before);
  const Renderer new_files(after);
  const Directory directory(before.fabric);
  Strings names(after.fabric.devices.size());
  in_parallel({"Comparing configs", names.size(), "device"}, [&](std::size_t index, std::size_t /*worker*/) {
    const auto id = static_cast<DeviceId>(index);
    const std::string& name = after.fabric.devices[id].name;
    if (const DeviceId earlier = directory.device(name);
        earlier != kNo<DeviceId> && !after.fabric.devices[id].observed &&
        old_files.render(earlier).files != new_files.render(id).files) {
      names[index] = name;
    }
  });
  std::erase(names, "");
  return names;
}

int run_diff(const DiffOptions& call) {
  const ProgressLine progress({"Comparing the plans"});
  const Plan before = plan_beside(call.old_spec, call.new_spec);
  const Plan after = plan_beside(call.new_spec, call.old_spec);
  const std::vector<Change> changes = compare_plans(before.locked(), after.locked());
  Strings configs;
  Strings warnings;
  try {
    configs = changed_configs(before, after);
  } catch (const InputError& error) {
    warnings.push_back("configs were not compared, because they cannot be rendered: " + error.text());
  }
  Page page = new_page();
  print_changes(page, changes, configs);
  page.warnings(warnings);
  Json json = Json::Object{{"summary", changes_summary(changes, configs)}, {"configs", configs}};
  json.add("warnings", warnings);
  call.answer(page, json, {"changes", changes.size(), [&](std::size_t index) { return change_json(changes[index]); }});
  const bool disturbs = std::ranges::any_of(changes, [](const Change& change) { return change.disturbs(); });
  return call.strict && disturbs ? kExitFault : kExitOk;
}

}  // namespace

std::vector<Command> diff_commands() {
  return {{"diff", "Show what a spec change does to cables, addresses and configs", "weft diff old.yaml cluster.yaml",
           run_diff}};
}

}  // namespace weft
