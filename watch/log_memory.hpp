#pragma once

#include "validator/logs/node.hpp"

namespace weft {

/// All that a later round needs of a device, to judge its counters by how they have risen.
DeviceFacts baseline_part(const DeviceFacts& facts);

/// Tells one device's new log lines from its old ones.
class LogMemory {
 public:
  /// The events that gained a line in the last `window` seconds. What the first call sees is old, and so is what a link
  /// logs while it is out of service.
  [[nodiscard]] std::map<EventKey, Event> recent_events(const Node& node, double now, double window);

 private:
  struct Known {
    Event event;
    std::optional<double> grew;
    /// What it had when it was last old, and the line that came next.
    std::int64_t old_lines = 0;
    std::int64_t old_link_downs = 0;
    Evidence first;
    std::optional<double> first_time;
  };

  bool started_ = false;
  std::string boot_id_;
  std::map<EventKey, Known> known_;
};

}  // namespace weft
