#include <fmt/core.h>

#include "base/pattern.hpp"
#include "platforms/linux/readers.hpp"
#include "platforms/nics/mlx5/mlx5.hpp"
#include "platforms/repeats.hpp"

namespace weft {

bool read_mlxconfig(const Excerpt& excerpt, DeviceFacts& facts) {
  static const Pattern kDevice(R"((?:-d|--dev) +(\S+))");
  static const Pattern kMask(R"(^\*?\s*ROCE_CC_PRIO_MASK_P([1-8]) +(?:\d+ +)?(\d+))");
  bool found = false;
  for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
    const auto mask = kMask.find(excerpt.lines[i]);
    if (!mask) {
      continue;
    }
    found = true;
    const int port = leading_int(mask->at(1)).value_or(1);
    std::string device(kDevice.group(excerpt.command));
    const bool is_address = contains(device, ":");
    // Any function of a card shows the settings of all its ports. Port N is function N - 1.
    if (is_address) {
      device = pci_address(device);
      device = fmt::format("{}.{}", device.substr(0, device.rfind('.')), port - 1);
    }
    if (is_address || port == 1) {
      Card& card = facts.host.cards[device];
      card.pci = is_address ? device : "";
      card.port.ecn = excerpt.seen(Priorities(static_cast<unsigned>(leading_int(mask->at(2)).value_or(0))), i);
    }
  }
  return found;
}

bool read_lag_log(const Excerpt& excerpt, DeviceFacts& facts) {
  static const Pattern kCreated(R"(mlx5_core ([0-9a-f:]+\.[0-7]): .*shared_fdb:\d mode:(\w+))");
  bool found = false;
  for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
    if (const auto lag = kCreated.find(excerpt.lines[i])) {
      facts.host.pci.at(lag->at(1), excerpt.at(i)).logged_port_selection = excerpt.seen(std::string(lag->at(2)), i);
      found = true;
    }
  }
  return found || (contains(excerpt.command, "shared_fdb") && trim(excerpt.text).empty());
}

bool read_mlnx_qos(const Excerpt& excerpt, DeviceFacts& facts) {
  static const Pattern kPort(R"((?:-i|--interface)[ ="']*(\w[\w.@-]*)(?:[\s;|"']|$))");
  static const Pattern kMapping(R"(^prio:([0-7]) dscp:([\d,]+))");
  if (!excerpt.has("Priority trust state:") && !excerpt.has("PFC configuration:")) {
    return false;
  }
  const auto is_taken = [&](const std::string& name) {
    const auto found = facts.ports.find(name);
    return found != facts.ports.end() &&
           (excerpt.has("PFC configuration:") ? found->second.pfc.has_value() : found->second.trusts_dscp.has_value());
  };
  PortFacts& port = facts.ports[own_name(std::string(kPort.group(excerpt.command)), is_taken)];
  std::optional<std::size_t> pfc_heading;
  for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
    const std::string_view line = trim(excerpt.lines[i]);
    const std::vector<std::string_view> fields = words(line);
    if (line.starts_with("Priority trust state:") && fields.size() == 4) {
      port.trusts_dscp = excerpt.seen(fields[3] != "pcp", i);
    } else if (const auto mapping = kMapping.find(line)) {
      const Evidence source = excerpt.at(i);
      for (const int dscp : number_list(mapping->at(2), 63)) {
        growing(port.dscp_priorities, source)[dscp] = mapping->at(1)[0] - '0';
      }
    } else if (line == "PFC configuration:") {
      pfc_heading = i;
    } else if (pfc_heading && fields.size() == 9 && fields[0] == "enabled") {
      port.pfc = excerpt.seen(Priorities(), i);
      for (std::size_t priority = 0; priority < 8; ++priority) {
        port.pfc->value[priority] = fields[priority + 1] == "1";
      }
      pfc_heading.reset();
    }
  }
  if (pfc_heading) {
    excerpt.refuse(*pfc_heading, "the mlnx_qos output is cut short");
  }
  return true;
}

}  // namespace weft
