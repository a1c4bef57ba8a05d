#include "cli/steps.hpp"

#include <fmt/core.h>

#include "base/host_list.hpp"
#include "planner/observed.hpp"
#include "remote/lab_access.hpp"

namespace weft {

Plan plan_of(const Path& spec, bool lab) {
  if (!lab) {
    return load_plan(spec);
  }
  const auto running = LabAccess::find(spec);
  return running ? load_plan(spec, LockUse::read, drains_path(running->hub_path(LabAccess::kRecords)))
                 : undrained_plan(spec);
}

Plan undrained_plan(const Path& spec) {
  const ScratchFolder empty;
  return load_plan(spec, LockUse::read, empty.path() / "drains");
}

std::unique_ptr<Plan> plan_if_any(const std::optional<Path>& spec, bool lab) {
  return spec ? std::make_unique<Plan>(plan_of(*spec, lab)) : nullptr;
}

Path records_of(const Path& spec, bool lab) {
  return lab ? LabAccess::require(spec)->hub_path(LabAccess::kRecords) : spec;
}

Strings require_modellable(const Plan& plan) {
  const Fabric& fabric = plan.fabric;
  for (const Link& link : fabric.links) {
    const bool unaddressed =
        link.is_host_link() && link.endpoint == kNo<EndpointId> && fabric.device_of(link.a).observed;
    if (link.speed.gbps == 0 || (unaddressed && fabric.endpoints.empty())) {
      throw InputError({plan.spec.path},
                       fmt::format("traffic cannot be modelled: nothing gives the {} of {}",
                                   link.speed.gbps == 0 ? "speed" : "address", fabric.describe(link.a)),
                       "add it to the tables");
    }
  }
  const Strings names = observed_names(fabric, DeviceKind::network_switch);
  if (names.empty()) {
    return {};
  }
  return {
      fmt::format("the model takes weft's routing policy for that of {}, which is not known", fold_host_list(names))};
}

std::string Written::text(const Path& folder) const {
  return fmt::format("Wrote {} to {}", count_of(static_cast<std::int64_t>(files), "file"), folder.string());
}

Written write_folder(const Path& folder, std::string_view command, const std::vector<FileText>& files) {
  OutputFolder out(folder, command);
  for (const FileText& file : files) {
    out.write(file);
  }
  return {out.file_count(), out.commit()};
}

std::unique_ptr<OutputFolder> folder_if_any(const std::optional<Path>& folder, std::string_view command) {
  return folder ? std::make_unique<OutputFolder>(*folder, command) : nullptr;
}

int report_written(const Invocation& call, const Path& folder, const Written& written, Json json) {
  Page page = new_page();
  page.warnings(written.warnings);
  page.line(written.text(folder));
  json.merge(Json::Object{{"files", written.files}, {"warnings", written.warnings}});
  call.answer(page, json);
  return kExitOk;
}

int report_written(const FolderOptions& call, const Plan& plan, Written written) {
  written.warnings.insert(written.warnings.begin(), plan.record_warnings.begin(), plan.record_warnings.end());
  report_written(call, call.output, written, Json::Object{{"fabric", plan.fabric.name}});
  return call.strict && !written.warnings.empty() ? kExitFault : kExitOk;
}

}  // namespace weft
