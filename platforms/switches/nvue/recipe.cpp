// NVUE has a confirm timer, which trial.sh in this folder drives. The change is a patch, so the switch keeps whatever
// the patch does not name. docs/switches.md has the sources.

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/pattern.hpp"
#include "base/scan.hpp"
#include "base/yaml.hpp"
#include "platforms/apply/linux_recipe.hpp"
#include "platforms/apply/switch_recipes.hpp"
#include "platforms/switches/frr/frr.hpp"
#include "platforms/switches/nvue/nvue.hpp"

namespace weft {
namespace {

/// Higher up, a node may hold what the reading leaves out.
constexpr std::size_t kFewestWordsToUnset = 3;

constexpr Feature kLanesInOneApply{"change the lanes of a split port in one apply", "5.12"};
/// The guides of 5.9 and 5.11 restart switchd, which resets every port. That of 5.16 reloads it.
constexpr Feature kAdaptiveByReload{"change a port's adaptive routing without a restart of switchd", "5.16"};
constexpr Feature kConfigVerify{"verify a revision without applying it", "5.17"};

/// `router bfd state` restarts FRR, and setting a MAC takes the link down, so neither is here.
Impact impact_of(const SettingChange& change) {
  static const Pattern kHitless(
      R"(^(?:system |service |router (?:policy|bfd profile) |vrf default router static |)"
      R"(qos (?:congestion-control|egress-scheduler|pfc-watchdog|pfc weft-\S+ switch-priority 3)\b|)"
      R"(vrf default router bgp (?:address-family|path-selection|peer-group \S+ (?:address-family|bfd)) |)"
      R"(interface \S+ (?:description|link state|neighbor|qos pfc-watchdog) ))");
  static const Pattern kHitlessToAdd(
      R"(^(?:interface \S+ ip(?:v4)? address |qos pfc weft-|vrf default router bgp peer-group ))");
  const std::string& setting = setting_of(change);
  const bool session =
      setting.starts_with("vrf default router bgp neighbor ") && (change.expected.empty() || change.observed.empty());
  const bool unused_profile = change.expected.empty() && setting.starts_with("qos pfc weft-");
  const bool hitless =
      session || unused_profile || kHitless.is_in(setting) || (change.observed.empty() && kHitlessToAdd.is_in(setting));
  return hitless ? Impact::hitless : disruption(change);
}

std::string below(const std::string& path, const std::string& key) {
  return path.empty() ? key : fmt::format("{} {}", path, key);
}

/// NVUE shows each setting once, under the list of the ports that have it. This gives each name a single node.
Json unfolded(const std::string& path, const Json& node) {
  if (node.members().empty()) {
    return node;
  }
  Json tree;
  for (const auto& [key, child] : node.members()) {
    for (const std::string& name : nvue::names_in(path, key)) {
      tree.at(name).merge(unfolded(below(path, name), child));
    }
  }
  return tree;
}

Json settings_in(const Json& document) {
  Json tree = Json::Object{};
  for (const Json& part : document.items()) {
    if (part["set"].is_object()) {
      tree.merge(unfolded("", part["set"]));
    }
  }
  return tree;
}

Json wanted_settings(const Goal& goal) {
  return settings_in(to_json(parse_yaml(rendered_text(goal.files, "startup.yaml"), "startup.yaml")));
}

FileText patch_file(const std::string& verb, Json settings) {
  Json part;
  part.add(verb, std::move(settings));
  Json document;
  document.push(std::move(part));
  return {verb + ".yaml", document.yaml()};
}

/// Older releases need the breakout removed by an apply of its own, and a trial has only one.
void refuse_new_lanes(const Goal& goal, const std::vector<Difference>& differences, const Release& release) {
  static const Pattern kSplit(R"(^interface (swp\d+) link breakout [248]x)");
  for (const Difference& difference : differences) {
    const std::string& before = difference.change.observed;
    const std::string cage(kSplit.group(before));
    if (cage.empty()) {
      continue;
    }
    const Json wanted = wanted_settings(goal)["interface"][cage]["link"]["breakout"];
    if (!wanted.is_null() &&
        !nvue::settings_of(fmt::format("interface {} link breakout", cage), wanted).begin()->text.starts_with(before)) {
      throw Failure(
          fmt::format("{0} cannot {1}; on the switch, unset the parts of {2}, run 'nv unset interface {2} link "
                      "breakout' and 'nv config apply', then deploy again",
                      release.title(), kLanesInOneApply.what, cage));
    }
  }
}

class Patch {
 public:
  Patch(const SwitchConfig& owned, const Json& wanted, const std::vector<Difference>& differences)
      : managed_(owned), wanted_(nvue::settings_of("", wanted)) {
    ConfigBuilder stale;
    for (const Difference& difference : differences) {
      stale.add(difference.change.observed, 0);
    }
    stale_ = std::move(stale).finish().settings;
  }

  /// The part of a tree that weft owns, which leaves out a base config; null if there is none.
  [[nodiscard]] Json to_set(const std::string& path, const Json& node) const {
    if (node.members().empty()) {
      const std::string setting = node.is_object() ? path : below(path, node.text());
      return nvue::is_owned(setting, managed_) ? node : Json();
    }
    Json kept;
    for (const auto& [key, child] : node.members()) {
      if (Json part = to_set(below(path, key), child); !part.is_null()) {
        kept.add(key, std::move(part));
      }
    }
    return kept;
  }

  /// The highest nodes that hold a stale setting and nothing to keep, so that no empty ones remain.
  [[nodiscard]] Json to_unset(const std::string& path, const Json& node) const {
    Json unset;
    for (const auto& [name, child] : node.members()) {
      const std::string at = below(path, name);
      if (!stale_.has_any_under(at)) {
        continue;
      }
      const Settings settings = nvue::settings_of(at, child);
      const bool may_go = child.members().empty() || words(at).size() >= kFewestWordsToUnset || is_freed_port(at) ||
                          at == "router adaptive-routing";
      if (may_go && !wanted_.has_any_under(at) && std::all_of(settings.begin(), settings.end(), [&](const auto& each) {
            return nvue::is_owned(each.text, managed_);
          })) {
        unset.add(name, Json());
      } else if (Json part = to_unset(at, child); !part.is_null()) {
        unset.add(name, std::move(part));
      }
    }
    return unset;
  }

 private:
  static bool is_freed_port(const std::string& path) { return path.starts_with("interface swp"); }

  ManagedConfig managed_;
  Settings wanted_;
  Settings stale_;
};

/// The spec's, if the switch does not say.
Release release_on(const Goal& goal, const DeviceState& device_state) {
  const SwitchRole& role = *std::get<SwitchConfig>(goal.config).role;
  return {role.os, device_state.release.empty() ? role.release : device_state.release};
}

class NvueRecipe : public LinuxRecipe {
 public:
  [[nodiscard]] std::vector<Reading> pulse(const DeviceConfig& config) const override {
    return {open_trial_reading(),
            {"revisions", "nv config revision -o json", {}},
            switch_reading(config, "port-status.json"),
            frr_sessions_reading()};
  }

  [[nodiscard]] std::vector<Reading> survey(const DeviceConfig& config) const override {
    return {identity_reading(),
            switch_reading(config, "nvue-config.json"),
            {"release", "sed -n 's/^DISTRIB_RELEASE=//p' /etc/lsb-release", {}}};
  }

  void interpret(const DeviceConfig& config, DeviceState& device_state) const override {
    interpret_linux(device_state);
    device_state.release = trim(device_state.output("release"));
    read_outputs({"port-status.json", "nvue-config.json"}, nvue_readers(), device_state);
    read_outputs({"bgp-summary.json"}, frr_readers(), device_state);
    // NVUE may list no port until one is configured, and prints no config while nothing is set.
    if (device_state.output("port-status.json").starts_with('{')) {
      for (const PortConfig& port : std::get<SwitchConfig>(config).ports) {
        device_state.facts.ports.try_emplace(port.name);
      }
    }
    if (device_state.outputs.contains("nvue-config.json") && device_state.facts.problems.empty()) {
      device_state.facts.network_switch.configs.try_emplace(kNvueDialect);
    }
    const Json revisions = json_output(device_state, "revisions");
    if (!revisions.is_object()) {
      throw Failure("NVUE's revisions cannot be read");
    }
    for (const auto& [id, revision] : revisions.members()) {
      if (device_state.open_trial.empty() && revision["state"].text() == "confirm") {
        device_state.open_trial = "revision " + id;
      }
    }
  }

  [[nodiscard]] std::vector<Difference> compare(const Goal& goal, const DeviceState& device_state) const override {
    std::vector<Difference> differences =
        differences_of(with_freed_ports(goal, device_state, kNvueDialect), goal, device_state, impact_of);
    const Release release = release_on(goal, device_state);
    if (!release.has(kLanesInOneApply)) {
      refuse_new_lanes(goal, differences, release);
    }
    for (Difference& difference : differences) {
      if (!release.has(kAdaptiveByReload) && contains(setting_of(difference.change), " router adaptive-routing ")) {
        difference.impact = Impact::device;
      }
    }
    return differences;
  }

 protected:
  [[nodiscard]] TrialKit kit(const Goal& goal, const DeviceState& device_state) const override {
    const Json wanted = wanted_settings(goal);
    const Patch patch(with_freed_ports(goal, device_state, kNvueDialect), wanted, compare(goal, device_state));
    // Before 5.16 one patch cannot both unset and set an object.
    std::vector<FileText> files{patch_file("set", patch.to_set("", wanted))};
    if (Json unset = patch.to_unset("", settings_in(json_output(device_state, "nvue-config.json"))); !unset.is_null()) {
      files.push_back(patch_file("unset", std::move(unset)));
    }
    if (release_on(goal, device_state).has(kConfigVerify)) {
      files.push_back({"verify", ""});
    }
    return {{}, std::move(files), "", "switches/nvue/trial.sh"};
  }
};

}  // namespace

const Recipe& nvue_recipe() {
  static const NvueRecipe kRecipe;
  return kRecipe;
}

}  // namespace weft
