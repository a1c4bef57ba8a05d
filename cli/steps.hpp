#pragma once

// What several commands share.

#include "base/embedded.hpp"
#include "base/output_folder.hpp"
#include "cli/command.hpp"
#include "evidence/snapshot.hpp"
#include "operations/renderer.hpp"

namespace weft {

/// The starter spec and the demo's.
const EmbeddedFiles& built_in_specs();

/// For the lab, the plan has the lab's drains, which are not the real fabric's, or none if no lab is up.
Plan plan_of(const Path& spec, bool lab);
/// Null without a spec.
std::unique_ptr<Plan> plan_if_any(const std::optional<Path>& spec, bool lab);
Plan undrained_plan(const Path& spec);

/// The journal and the drains lie beside this: the spec, or a place in its lab.
Path records_of(const Path& spec, bool lab);

/// What a command put into its output folder.
struct Written {
  std::size_t files = 0;
  Strings warnings;

  /// "Wrote 3 files to FOLDER"
  [[nodiscard]] std::string text(const Path& folder) const;
};

Written write_folder(const Path& folder, std::string_view command, const std::vector<FileText>& files);
/// Null without a folder. Opening it before long work shows early that it cannot be used.
std::unique_ptr<OutputFolder> folder_if_any(const std::optional<Path>& folder, std::string_view command);

/// For a command that only writes built-in files to a folder.
struct OutputOptions : Invocation {
  Path output;

  OutputOptions() { declare({output_parameter(&output, "Write them here", Occurs::required)}); }
};

/// What the commands that turn a spec into a folder of files have in common.
struct FolderOptions : Invocation {
  Path spec;
  Path output;
  bool strict = false;
};

/// Answers with the members of `json`, and what went into the folder.
int report_written(const Invocation& call, const Path& folder, const Written& written, Json json = {});
/// The same, with the plan's name, and its warnings about the lock file and the drains.
int report_written(const FolderOptions& call, const Plan& plan, Written written);

/// For a model of traffic. Throws InputError if observed devices leave a speed or an address unknown. Returns a warning
/// if the model must take weft's routing policy for theirs.
Strings require_modellable(const Plan& plan);

/// Throws Failure if the routes are unreachable or cyclic while healthy, unless the spec accepts that. Returns
/// warnings, which also name the observed devices. Nothing is proved where every switch is observed.
Strings check_healthy_routes(const Plan& plan);

}  // namespace weft
