#pragma once

#include <functional>
#include <memory>

#include "base/json.hpp"
#include "base/parameters.hpp"
#include "model/finding.hpp"
#include "report/page.hpp"

namespace weft {

inline constexpr int kExitOk = 0;
inline constexpr int kExitFault = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitUnknown = 3;

/// A JSON array that is made and written an item at a time, since a fleet can have very many.
struct LongList {
  std::string_view key;
  std::size_t size = 0;
  std::function<Json(std::size_t index)> item;
};

/// One run of a command. Each command derives its options from this: typed members, and a constructor that declares
/// the parameter of each.
struct Invocation : ParameterSet {
  std::string format = "text";
  /// What `--format` takes.
  Strings formats{"text", "json"};
  /// Whether the command needs words after "--", and those words.
  bool takes_rest = false;
  Strings rest;

  [[nodiscard]] bool wants_json() const { return format == "json"; }

  /// Prints the page, or else the `versioned` members.
  void answer(const Page& page, const Json& members) const;
  /// The same, with a list as the last member.
  void answer(const Page& page, const Json& members, const LongList& list) const;
  void answer(const Page& page, const Json& members, const std::string& fabric,
              const std::vector<Finding>& findings) const;
};

/// An entry of the command table.
struct Command {
  /// A word that only groups other commands.
  Command(std::string_view path, std::string_view job, std::string_view sample);
  /// `arguments` go to the constructor of the options.
  template <typename Options, typename... Arguments>
  Command(std::string_view path, std::string_view job, std::string_view sample, int (*work)(const Options&),
          Arguments... arguments)
      : Command(path, job, sample) {
    auto* const options = new Options(arguments...);
    adopt(options);
    run = [work, options] { return work(*options); };
  }

  /// "plan", or "lab up".
  std::string name;
  std::string summary;
  std::string example;
  std::shared_ptr<Invocation> call;
  /// Those of `call` that the help shows, without --format.
  std::vector<Parameter> parameters;
  std::string format_help;
  /// It runs on what has been bound to `call`. Null for a group.
  std::function<int()> run;

 private:
  void adopt(Invocation* options);
};

/// Every command, job by job. Help comes from here.
std::vector<Command> command_table();
/// The heading that the help lists a command under, such as "Design a fabric".
std::string_view job_of(const Command& command);

std::vector<Command> init_commands();
std::vector<Command> plan_commands();
std::vector<Command> diff_commands();
std::vector<Command> explain_commands();
std::vector<Command> inspect_commands();
std::vector<Command> triage_commands();
std::vector<Command> watch_commands();
std::vector<Command> health_commands();
std::vector<Command> export_commands();
std::vector<Command> analyze_commands();
std::vector<Command> render_commands();
std::vector<Command> collect_commands();
std::vector<Command> verify_commands();
std::vector<Command> stage_commands();
std::vector<Command> import_commands();
std::vector<Command> probe_commands();
std::vector<Command> mesh_commands();
std::vector<Command> acceptance_commands();
std::vector<Command> accept_commands();
std::vector<Command> agent_commands();
std::vector<Command> pingpong_commands();
std::vector<Command> deploy_commands();
std::vector<Command> history_commands();
std::vector<Command> migrate_commands();
std::vector<Command> day_zero_commands();
std::vector<Command> traffic_commands();
std::vector<Command> queues_commands();
std::vector<Command> compare_commands();
std::vector<Command> manual_commands();
std::vector<Command> lab_commands();
std::vector<Command> demo_commands();

Parameter spec_parameter(Binding spec);
Parameter output_parameter(Binding folder, std::string_view help, Occurs occurs = Occurs::optional);
Parameter strict_parameter(bool* strict);
Parameter html_parameter(Binding file);

/// An object that starts with `"format": 1` and goes on with `members`.
Json versioned(const Json& members);
/// A page for standard output, in colour if that is a terminal and NO_COLOR is not set.
Page new_page();
void print(std::string_view text);
int exit_code(const std::vector<Finding>& findings, bool strict);

}  // namespace weft
