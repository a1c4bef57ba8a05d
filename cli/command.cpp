#include "cli/command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/error.hpp"
#include "base/progress_line.hpp"
#include "report/findings.hpp"

namespace weft {
namespace {

/// A heading of the help, and the first words of its commands.
struct HelpGroup {
  std::string_view title;
  std::string_view commands;
};

constexpr std::array<HelpGroup, 6> kHelpGroups{{
    {"Check the fabric that you have", "collect verify import"},
    {"Design a fabric", "init plan diff export analyze compare"},
    {"Bring it up", "render templates day-zero lab probe accept"},
    {"Operate it", "deploy drain undrain migrate watch health history"},
    {"Handle an incident", "triage explain inspect"},
    {"Other commands", ""},
}};

/// The last takes all that the others do not name.
const HelpGroup* group_of(const Command& command) {
  const std::string_view first = words(command.name).front();
  return std::find_if(kHelpGroups.begin(), kHelpGroups.end() - 1,
                      [&](const HelpGroup& group) { return is_among(first, group.commands); });
}

}  // namespace

std::string_view job_of(const Command& command) { return group_of(command)->title; }

std::vector<Command> command_table() {
  std::vector<Command> table;
  for (const auto family :
       {init_commands,    demo_commands,     plan_commands,    diff_commands,    explain_commands, export_commands,
        analyze_commands, traffic_commands,  queues_commands,  compare_commands, render_commands,  day_zero_commands,
        collect_commands, verify_commands,   stage_commands,   accept_commands,  import_commands,  triage_commands,
        watch_commands,   health_commands,   inspect_commands, probe_commands,   mesh_commands,    acceptance_commands,
        agent_commands,   pingpong_commands, deploy_commands,  history_commands, migrate_commands, lab_commands,
        manual_commands}) {
    const std::vector<Command> commands = family();
    table.insert(table.end(), commands.begin(), commands.end());
  }
  std::ranges::stable_sort(table, {}, group_of);
  return table;
}

Command::Command(std::string_view path, std::string_view job, std::string_view sample)
    : name(path), summary(job), example(sample), call(std::make_shared<Invocation>()) {}

void Command::adopt(Invocation* options) {
  call.reset(options);
  parameters = call->parameters();
  std::erase_if(parameters, [](const Parameter& parameter) { return parameter.occurs == Occurs::unlisted; });
  format_help = "How to print the result: " + one_of(call->formats);
  call->declare({{"--format", "FORMAT", "", &call->format}});
}

Json versioned(const Json& members) {
  Json object = Json::Object{{"format", 1}};
  object.merge(members);
  return object;
}

void Invocation::answer(const Page& page, const Json& members) const {
  print(wants_json() ? versioned(members).pretty() : page.text());
}

void Invocation::answer(const Page& page, const Json& members, const LongList& list) const {
  if (!wants_json()) {
    print(page.text());
    return;
  }
  std::string text = versioned(members).pretty();
  text.replace(text.rfind("\n}"), std::string::npos, fmt::format(",\n  \"{}\": [", list.key));
  for (std::size_t index = 0; index < list.size; ++index) {
    text += (index == 0 ? "\n    " : ",\n    ") + list.item(index).dump();
    if (text.size() > 65536) {
      print(std::exchange(text, {}));
    }
  }
  print(text + (list.size == 0 ? "]\n}\n" : "\n  ]\n}\n"));
}

void Invocation::answer(const Page& page, const Json& members, const std::string& fabric,
                        const std::vector<Finding>& findings) const {
  answer(page, members,
         {"findings", findings.size(), [&](std::size_t index) { return finding_json(fabric, findings[index]); }});
}

Parameter spec_parameter(Binding spec) { return {"SPEC", "", "The fabric's YAML spec", spec, Occurs::required}; }

Parameter output_parameter(Binding folder, std::string_view help, Occurs occurs) {
  return {"-o,--output", "DIR", help, folder, occurs};
}

Parameter strict_parameter(bool* strict) { return {"--strict", "", "Exit with 1 on a warning", strict}; }

Parameter html_parameter(Binding file) { return {"--html", "FILE", "Also write the result as one HTML page", file}; }

Page new_page() {
  const auto setting = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value == nullptr ? "" : value);
  };
  return Page(isatty(STDOUT_FILENO) != 0 && setting("NO_COLOR").empty() && setting("TERM") != "dumb");
}

void print(std::string_view text) {
  const ProgressPause pause;
  const bool written = std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  check_call(written ? 0 : -1, "write to standard output");
}

int exit_code(const std::vector<Finding>& findings, bool strict) {
  const auto any = [&](Severity severity) {
    return std::ranges::any_of(findings, [&](const Finding& finding) { return finding.severity == severity; });
  };
  if (any(Severity::error) || (strict && any(Severity::warning))) {
    return kExitFault;
  }
  return any(Severity::unknown) ? kExitUnknown : kExitOk;
}

}  // namespace weft
