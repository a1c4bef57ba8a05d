#pragma once

// What was observed. Checks read these and never a device's own text.

#include "model/coverage.hpp"
#include "model/events.hpp"
#include "model/host_facts.hpp"
#include "model/link_facts.hpp"
#include "model/port_facts.hpp"
#include "model/route_facts.hpp"
#include "model/switch_facts.hpp"

namespace weft {

/// One LLDP neighbour, with every name as the device printed it.
struct Neighbour {
  std::string local_port;
  std::string remote_system;
  std::string remote_port;
  std::string remote_description;
  std::string remote_chassis;
  Evidence source;
  /// What the neighbour says that it runs.
  std::string remote_platform{};
  /// The file ends in this row, so its last name may lack letters.
  bool maybe_cut = false;
};

/// How much a neighbour table proves by leaving a port out.
enum class Extent : std::uint8_t {
  /// Its end was seen.
  whole,
  /// It shows no damage, but its format has no end mark.
  open,
  /// It is cut short, or is about some ports only.
  partial,
};

/// What a device is, by its own outputs alone.
enum class DeviceType : std::uint8_t {
  unknown,
  host,
  network_switch,
  /// A host's hardware beside a switch's outputs, as when both are pasted into one file.
  mixed,
};

/// What `collect` found when it logged in to a device that no spec described.
struct LoginFacts {
  /// "host", the name of a `SwitchOs`, or "unknown"; empty if it did not look.
  std::string os{};
  /// The device's own name for itself, and the release of its OS; each is empty if it did not say.
  std::string hostname{};
  std::string release{};
};
inline constexpr std::string_view kHostOs = "host";
inline constexpr std::string_view kUnknownOs = "unknown";

/// All that was read of one device.
struct DeviceFacts {
  /// The name of its folder in the snapshot.
  std::string name;
  /// Absent if no neighbour table could be read; an empty table is a fact.
  std::optional<std::vector<Neighbour>> neighbours;
  /// The file that holds the table.
  std::string neighbours_file;
  /// By the device's own names. The name is empty where an output does not say which port it is about.
  std::map<std::string, PortFacts, std::less<>> ports;
  HostFacts host;
  SwitchFacts network_switch;
  LinkFacts links;
  LogFacts logs;
  /// The kinds of output that were recognised.
  Strings kinds;
  /// When it was collected, in UTC, and since which boot; empty without a manifest.
  std::string taken;
  std::string boot_id;
  /// Collected from a lab, whose veths have no speed, FEC, PFC, bonds or optics.
  bool in_lab = false;
  /// Written by the packet simulator.
  bool simulated = false;
  /// Files and commands that gave nothing, each with the reason.
  std::vector<Evidence> problems;
  /// Of the best of its neighbour tables.
  Extent neighbours_extent = Extent::whole;
  /// Ports that a table lists as having no neighbour.
  Strings quiet_ports{};
  /// Set by `settle`. Where a spec knows the device, the spec says what it is.
  DeviceType type = DeviceType::unknown;
  /// What its own files show to be lacking.
  std::vector<Gap> gaps{};
  /// The device and the fabric that its manifest names; each is empty if none does.
  std::string collected_from{};
  std::string collected_for{};
  /// The machines that the first prompts of its files name.
  Strings prompted_on{};
  /// It has a folder or a file of its own name, and is not only named in loose files.
  bool has_folder = false;
  LoginFacts login{};
  RouteFacts routing{};

  [[nodiscard]] bool is_of_other_fabric(std::string_view fabric) const {
    return !collected_for.empty() && collected_for != fabric;
  }
};

/// All that was read of a fabric.
struct Facts {
  /// When the evidence was taken, in UTC; empty if the snapshot does not say.
  std::string taken;
  std::vector<DeviceFacts> devices;
};

}  // namespace weft
