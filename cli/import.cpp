#include <fmt/core.h>

#include "cli/access_options.hpp"
#include "operations/discover.hpp"
#include "planner/import/survey.hpp"
#include "report/cabling.hpp"
#include "validator/cabling/cabling.hpp"

namespace weft {
namespace {

const SwitchModel* read_switch_model(const Argument& name) { return &built_in_catalogue().switch_model(name); }

struct ImportOptions : Invocation {
  Path from;
  Path output;
  std::string name = "imported";
  ImportHints hints;

  ImportOptions() {
    declare({{"--from", "PATH", "The snapshot, a folder or an archive", &from, Occurs::required},
             output_parameter(&output, "Write fabric.yaml and its tables here", Occurs::required),
             {"--name", "NAME", "The fabric's name", Binding::by<&Field::device_name>(&name)},
             {"--managed", "", "A spec for weft to configure, with its own addresses and ASNs", &hints.managed},
             {"--speed", "SPEED", "The speed of its links", Binding::by<&Field::speed>(&hints.speed)},
             {"--model", "MODEL", "The model of its switches", Binding::by<read_switch_model>(&hints.model)},
             {"--hosts", "LIST", "The hosts, where their port names do not tell them from switches",
              name_list(&hints.hosts)},
             {"--skip", "LIST", "Devices of other networks, to leave out", name_list(&hints.skipped)}});
  }
};

int run_import(const ImportOptions& call) {
  const std::string& name = call.name;
  const Facts facts = read_for_survey({call.from});
  const Survey survey = survey_fabric(facts, call.hints);
  const std::vector<FileText> files =
      call.hints.managed ? managed_spec(survey, name) : observed_spec(survey, call.hints, name);
  Strings warnings = survey.warnings;
  for (const Finding& finding : survey.findings) {
    warnings.push_back(finding.summary);
  }
  const auto is_of_another = [&](const DeviceFacts& device) { return device.is_of_other_fabric(name); };
  if (const auto other = std::ranges::find_if(facts.devices, is_of_another); other != facts.devices.end()) {
    warnings.push_back(
        fmt::format("verify will not take this snapshot for {}, since it is of {}: collect again with the new spec",
                    quote(name), quote(other->collected_for)));
  }
  append(warnings, write_folder(call.output, "import", files).warnings);

  // From the files as written, so that an error names a line that can be edited.
  const Path spec = call.output / files.front().name;
  const Plan plan = load_plan(spec);
  const Fabric& fabric = plan.fabric;
  const CablingVerdict verdict = check_cabling(fabric, facts);
  Page page = new_page();
  page.line(fmt::format("Wrote {}: {} and {}", spec.string(), count_of(fabric.count(DeviceKind::host), "host"),
                        count_of(fabric.count(DeviceKind::network_switch), "switch")));
  print_link_counts(page, name, verdict);
  print_findings(page, verdict.findings);
  page.warnings(warnings);
  call.answer(page, Json::Object{{"fabric", name},
                                 {"spec", spec.string()},
                                 {"summary", Json::Object{{"hosts", fabric.count(DeviceKind::host)},
                                                          {"switches", fabric.count(DeviceKind::network_switch)},
                                                          {"links", fabric.links.size()}}},
                                 {"warnings", warnings},
                                 {"findings", findings_json(name, verdict.findings)}});
  return exit_code(verdict.findings, false);
}

}  // namespace

std::vector<Command> import_commands() {
  return {{"import", "Write a spec for a fabric that exists already, from a snapshot",
           "weft import --from snapshot -o existing", run_import}};
}

}  // namespace weft
