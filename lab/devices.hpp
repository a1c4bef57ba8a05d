#pragma once

// What runs inside each device of the lab.

#include "base/embedded.hpp"
#include "lab/sandbox.hpp"
#include "model/device_config.hpp"
#include "templates/template_set.hpp"

namespace weft {

/// The shell scripts of this folder, by name.
const EmbeddedFiles& lab_scripts();

/// The device's files; those of its config are empty if it is `blank`.
Machine lab_machine(const DeviceConfig& config, const TemplateSet& templates, bool blank);

/// A script that sets up a device whose ports have just been made, and starts its daemons.
std::string boot_script(const DeviceConfig& config);

/// The programs that a lab needs and this machine lacks.
Strings missing_programs();

}  // namespace weft
