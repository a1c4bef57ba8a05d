#pragma once

// What the link judge keeps of each device, and the findings that it makes of that once all are seen.

#include "evidence/port_names.hpp"
#include "validator/links/end.hpp"
#include "validator/links/port_view.hpp"

namespace weft {

/// All that is kept of a port.
struct JudgedPort {
  std::string name;
  PortId id = kNo<PortId>;
  /// Only a bond has these: the links under it.
  Strings links{};
  PortName neighbour{};
  LinkEnd end{};
};

/// All that is kept of a device.
struct JudgedDevice {
  std::string name;
  DeviceId id = kNo<DeviceId>;
  bool in_lab = false;
  std::vector<JudgedPort> ports{};
  /// Damaged files, which have a line, come first.
  std::vector<Evidence> problems{};
};

/// One end of a link. Both members are null if no file covers it.
struct LinkSide {
  const JudgedDevice* device = nullptr;
  JudgedPort* port = nullptr;

  [[nodiscard]] std::string text() const { return port_text(device->name, port->name); }
  [[nodiscard]] Complaint* has(Symptom symptom) const {
    if (port == nullptr) {
      return nullptr;
    }
    auto& all = port->end.complaints;
    const auto found = std::ranges::find(all, symptom, &Complaint::symptom);
    return found == all.end() ? nullptr : &*found;
  }
  void withdraw(Symptom symptom) const {
    std::erase_if(port->end.complaints, [&](const Complaint& c) { return c.symptom == symptom; });
  }
};

/// A link with one end or both seen.
struct JudgedLink {
  std::array<LinkSide, 2> sides;
  /// Null without a spec.
  const Link* link = nullptr;
};

/// Adds a finding for each complaint. The first that is a fault of the light or of a module explains the link's errors
/// and flaps. `fabric` is null without a spec.
void report_link(const JudgedLink& pair, const Fabric* fabric, std::vector<Finding>& findings);

/// Counts a device's checks, and adds one finding for all that could not be judged.
void count_and_name_gaps(const JudgedDevice& device, Verdict& verdict);

}  // namespace weft
