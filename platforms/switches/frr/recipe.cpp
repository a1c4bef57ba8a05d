// A switch with Linux and FRR: files in /etc, ports.sh for the kernel, and frr-reload.py for the daemons.

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/pattern.hpp"
#include "base/scan.hpp"
#include "platforms/apply/linux_recipe.hpp"
#include "platforms/apply/switch_recipes.hpp"
#include "platforms/rendering.hpp"
#include "platforms/switches/frr/frr.hpp"

namespace weft {
namespace {

using Installed = std::map<std::string, std::string>;

/// A switch that has never been set up may run no FRR at all.
constexpr std::string_view kRunningConfig =
    R"sh(out=$(vtysh -c 'show running-config' 2>&1); status=$?; case $out in )sh"
    R"sh('Exiting: failed to connect'*) printf 'frr version 0\nend\n' ;; )sh"
    R"sh(*) [ $status = 0 ] && printf '%s\n' "$out" ;; esac)sh";

/// It needs no daemon.
constexpr std::string_view kInstalledRelease = R"sh(vtysh --help | sed -n 's/.*(version \([^)]*\)).*/\1/p')sh";

/// The port that a line of ports.sh raises or shuts; empty for any other line.
std::string_view port_of_line(std::string_view line) {
  static const Pattern kLine(R"(^link set dev (\S+) mtu .* (?:up|down)$)");
  return kLine.group(line);
}

/// The ports that an earlier plan had and this one has not. Their settings are weft's to remove.
Strings freed_ports(const SwitchConfig& config, const Installed& installed) {
  const ManagedConfig managed(config);
  Strings freed;
  const auto script = installed.find(installed_path("ports.sh"));
  if (script == installed.end()) {
    return freed;
  }
  for (const std::string_view line : split(script->second, '\n')) {
    if (const std::string_view port = port_of_line(line); is_word(port, "._-") && !managed.has_port(port)) {
      freed.emplace_back(port);
    }
  }
  return freed;
}

SwitchConfig with_ports(SwitchConfig config, const Strings& names) {
  for (const std::string& name : names) {
    config.ports.emplace_back().name = name;
  }
  return config;
}

/// The owner's file, with the daemons that weft needs turned on.
std::string merged_daemons(const std::string& rendered, const std::string& installed) {
  std::string text = "\n" + installed;
  for (const std::string_view line : split(rendered, '\n')) {
    if (line.ends_with("d=yes") && !contains(text, fmt::format("\n{}\n", line))) {
      const std::string off = fmt::format("\n{}=no\n", key_and_value(line, '=').first);
      text =
          contains(text, off) ? replace_all(text, off, fmt::format("\n{}\n", line)) : fmt::format("{}{}\n", text, line);
    }
  }
  return text.substr(1);
}

/// All but frr.conf.
std::vector<InstalledFile> plain_files(const Goal& goal, const Installed& installed) {
  std::vector<InstalledFile> files;
  for (const FileText& file : goal.files) {
    const std::string path = installed_path(file.name);
    if (file.name == "daemons" && installed.contains(path)) {
      files.push_back({path, merged_daemons(file.text, installed.at(path))});
    } else if (file.name != "frr.conf") {
      files.push_back({path, file.text, file.executable ? 0755 : 0644});
    }
  }
  return files;
}

bool has_its_name(const SwitchConfig& config, const DeviceState& device_state) {
  return device_state.hostname == config.name || device_state.hostname.starts_with(config.name + ".");
}

bool is_saved(const SwitchConfig& owned, const Goal& goal, const Installed& installed) {
  const auto file = installed.find(installed_path("frr.conf"));
  if (file == installed.end()) {
    return false;
  }
  DeviceFacts saved;
  read_output(file->second + "end\n", "frr.conf", frr_readers(), saved);
  const Drift drift = frr_drift(owned, goal.files, saved.network_switch);
  return drift.changes.empty() && drift.unread.empty();
}

/// What a changed line of hardware.sh interrupts, given how `set_up_hardware` in hooks.sh runs it.
Impact hardware_impact(const SettingChange& change) {
  static const Pattern kOfPort(R"(^\S+ set_up )");
  static const Pattern kHitless(R"(^\S+ (?:#|has_parts ))");
  const std::string& line = change.expected.empty() ? change.observed : change.expected;
  if (kOfPort.is_in(line)) {
    return Impact::port;
  }
  return kHitless.is_in(line) ? Impact::hitless : Impact::device;
}

/// What ports.sh has set, as the kernel has it now.
void compare_kernel(const SwitchConfig& config, const DeviceState& device_state, std::vector<Difference>& out) {
  const std::string neighbours = "\n" + std::string(device_state.output("neighbours"));
  for (const PortConfig& port : config.ports) {
    const auto found = device_state.facts.ports.find(port.name);
    const PortFacts facts = found == device_state.facts.ports.end() ? PortFacts{} : found->second;
    const auto differ = [&](std::string_view what, const std::string& wanted, const std::string& seen, Impact impact) {
      if (wanted != seen) {
        const auto text = [&](const std::string& value) {
          return value.empty() ? "" : fmt::format("port {} {} {}", port.name, what, value);
        };
        out.push_back({{text(wanted), text(seen), port.name, "", 0}, impact});
      }
    };
    const auto up_or_down = [](bool enabled) { return enabled ? "up" : "down"; };
    differ("is", up_or_down(port.enabled), facts.enabled ? up_or_down(facts.enabled->value) : "", Impact::hitless);
    differ("mtu", std::to_string(config.qos.roce.mtu), facts.mtu ? std::to_string(facts.mtu->value) : "", Impact::port);
    if (port.gateway && port.gateway->bonded) {
      differ("mac", kGatewayMac.text(), facts.mac ? facts.mac->value.text() : "", Impact::port);
      const std::string host = port.gateway->host.text();
      const bool has = contains(
          neighbours, fmt::format("\n{} dev {} lladdr {} ", host, port.name, planned_mac(port.gateway->host).text()));
      differ("neighbour", host, has || !port.enabled ? host : "", Impact::hitless);
    }
  }
}

/// These releases hold a session down while its BFD is down (`peer_active` in FRR's bgpd/bgpd.c). A switch that stops
/// answering BFD would be cut off until its neighbours stopped too.
void refuse_to_drop_bfd(const Goal& goal, const DeviceState& device_state, const Drift& drift) {
  static const Pattern kWaitsForBfd(R"(^10\.(?:2(?:\.[01])?|3(?:\.0)?)(?:$|[^.\d]))");
  const bool loses_bfd = std::ranges::any_of(drift.changes, [](const SettingChange& change) {
    return change.observed.starts_with("router bgp neighbor ") && change.observed.ends_with(" bfd profile WEFT");
  });
  if (loses_bfd && kWaitsForBfd.is_in(device_state.release) &&
      !contains(rendered_text(goal.files, "frr.conf"), " bfd profile WEFT")) {
    throw Failure(
        fmt::format("FRR {} keeps a session down when one end turns BFD off; keep BFD, or use 10.3.1 or later",
                    printable(device_state.release)));
  }
}

/// Before 8.5, bgpd can keep a pointer to a neighbour that it has deleted (FRR's commit b242e73b0b). It crashes when
/// that session next changes, which may be while the next wave relies on it. A new bgpd would also end other VRFs'
/// sessions.
bool needs_new_bgpd(const DeviceState& device_state) {
  static const Pattern kKeepsDeletedPeers(R"(^8\.[0-4]\b)");
  static const Pattern kOtherVrf(R"(\nrouter bgp \S+ vrf )");
  const std::string_view running = device_state.output("running");
  return kKeepsDeletedPeers.is_in(device_state.release) && contains(running, "\n neighbor ") &&
         !kOtherVrf.is_in(running);
}

std::string with_host_ports_shut(const SwitchConfig& config, const std::string& script) {
  std::string text;
  for (const std::string_view line : split(script, '\n')) {
    const std::string_view name = port_of_line(line);
    const bool shut = std::any_of(config.ports.begin(), config.ports.end(),
                                  [&](const PortConfig& port) { return port.gateway && port.name == name; });
    text += shut ? fmt::format("{} down\n", line.substr(0, line.rfind(' '))) : fmt::format("{}\n", line);
  }
  return text;
}

class FrrRecipe : public LinuxRecipe {
 public:
  [[nodiscard]] std::vector<Reading> pulse(const DeviceConfig& /*config*/) const override {
    return {open_trial_reading(), links_reading(), frr_sessions_reading()};
  }

  [[nodiscard]] std::vector<Reading> survey(const DeviceConfig& /*config*/) const override {
    return {identity_reading(),
            {"release", std::string(kInstalledRelease), {}},
            {"running", std::string(kRunningConfig), {}},
            {"neighbours", "ip -4 neighbour show nud permanent", {}},
            files_reading({"/etc/frr/frr.conf", "/etc/weft/ports.sh", "/etc/weft/hardware.sh", "/etc/frr/daemons",
                           "/etc/lldpd.d/weft.conf", "/etc/systemd/system/weft-ports.service"})};
  }

  void interpret(const DeviceConfig& /*config*/, DeviceState& device_state) const override {
    interpret_linux(device_state);
    interpret_links(device_state);
    device_state.release = trim(device_state.output("release"));
    read_outputs({"bgp-summary.json", "running"}, frr_readers(), device_state);
  }

  [[nodiscard]] std::vector<Difference> compare(const Goal& goal, const DeviceState& device_state) const override {
    const auto& config = std::get<SwitchConfig>(goal.config);
    const Installed installed = installed_files(device_state);
    const SwitchConfig owned = with_ports(config, freed_ports(config, installed));
    Drift drift = frr_drift(owned, goal.files, device_state.facts.network_switch);
    if (!drift.unread.empty()) {
      throw Failure("cannot read " + drift.unread.front());
    }
    refuse_to_drop_bfd(goal, device_state, drift);
    std::vector<Difference> differences;
    differences.reserve(drift.changes.size());
    for (const SettingChange& change : drift.changes) {
      differences.push_back({change, frr_impact(change)});
    }
    if (differences.empty() && !is_saved(owned, goal, installed)) {
      differences.push_back({{installed_path("frr.conf") + ": the running config, for the next boot", "", "", "", 0}});
    }
    if (!has_its_name(config, device_state)) {
      differences.push_back({{"system name " + config.name, "system name " + device_state.hostname, "", "", 0}});
    }
    compare_kernel(config, device_state, differences);
    const ManagedConfig managed(owned);
    for (const InstalledFile& file : plain_files(goal, installed)) {
      const std::size_t first = differences.size();
      compare_file(
          file, installed, Impact::hitless, [&](std::string_view line) { return std::string(managed.port_in(line)); },
          differences);
      for (std::size_t i = first; i < differences.size() && file.path.ends_with("hardware.sh"); ++i) {
        differences[i].impact = hardware_impact(differences[i].change);
      }
    }
    return differences;
  }

  bool shut_sessions(Goal& goal, const Strings& ports) const override {
    shut_frr_sessions(goal, ports);
    return true;
  }

 protected:
  [[nodiscard]] TrialKit kit(const Goal& goal, const DeviceState& device_state) const override {
    const auto& config = std::get<SwitchConfig>(goal.config);
    const Installed installed = installed_files(device_state);
    const Strings freed = freed_ports(config, installed);
    const SwitchConfig owned = with_ports(config, freed);
    Strings ports;
    Strings host_ports;
    for (const PortConfig& port : config.ports) {
      ports.push_back(port.name);
      if (port.gateway) {
        host_ports.push_back(port.name);
      }
    }
    TrialKit kit{
        plain_files(goal, installed), {list_file("ports", ports), list_file("freed", freed)}, "switches/frr/hooks.sh"};
    kit.files.push_back(
        {installed_path("frr.conf"),
         merged_frr_config(owned, rendered_text(goal.files, "frr.conf"), device_state.output("running")), 0640});

    // FRR takes its name from the kernel.
    if (!has_its_name(config, device_state)) {
      kit.files.push_back({"/etc/hostname", config.name + "\n"});
      kit.extras.push_back({"name", config.name + "\n"});
    }

    const bool interrupts = std::ranges::any_of(compare(goal, device_state),
                                                [](const Difference& each) { return each.impact == Impact::device; });
    if (interrupts && needs_new_bgpd(device_state)) {
      kit.extras.push_back({"new-bgpd", ""});
    }
    const auto& bgp = device_state.facts.network_switch.bgp;
    const auto sessions = !bgp ? 0 : std::count_if(bgp->peers.begin(), bgp->peers.end(), [](const BgpPeer& peer) {
      return peer.established;
    });
    if (interrupts && sessions > 0) {
      kit.extras.push_back({"sessions", std::to_string(sessions)});
      kit.extras.push_back(list_file("host-ports", host_ports));
      kit.extras.push_back({"fabric-ports.sh", with_host_ports_shut(config, rendered_text(goal.files, "ports.sh"))});
    }
    return kit;
  }
};

}  // namespace

const Recipe& frr_recipe() {
  static const FrrRecipe kRecipe;
  return kRecipe;
}

}  // namespace weft
