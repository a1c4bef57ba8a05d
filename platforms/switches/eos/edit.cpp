// Only a session's outcome is committed, so the lines may remove a setting and then write it again.

#include <fmt/core.h>

#include "base/pattern.hpp"
#include "platforms/apply/switch_recipes.hpp"
#include "platforms/switches/eos/eos.hpp"

namespace weft::eos {
namespace {

/// Each mode is left by `exit`, since a sub-mode may know a global line's words.
std::string closing_line(std::string_view /*heading*/) { return " exit"; }

std::vector<Statement> statements_of(std::string_view text) {
  std::vector<Statement> statements;
  for_each_statement(text, 1, [&](const Statement& statement) { statements.push_back(statement); });
  return statements;
}

const std::string& root_of(const Statement& statement) {
  return statement.parents.empty() ? statement.text : statement.parents.front();
}

/// A line with a list is undone for the one item that `setting` is about.
std::string undoing(const Statement& statement, std::string_view setting) {
  static const Pattern kItem(R"(^(qos map dscp \d+) |^router bgp (neighbor interface \S+ peer-group \S+) )");
  static const Pattern kWithoutValue(
      R"(^(description|speed|mtu|mac-address|seq \d+|router-id|maximum-paths|bfd interval|random-detect ecn|)"
      R"(bandwidth percent|set community|set metric|set as-path prepend|lldp timer|hostname|channel-group|)"
      R"(vrf|arp [\d.]+) )");
  if (const auto item = kItem.find(setting)) {
    return fmt::format("no {}{}", item->at(1), item->at(2));
  }
  if (statement.text.starts_with("no ")) {
    return "default " + statement.text.substr(3);
  }
  if (statement.text == "random-detect ecn count") {  // Without its last word, this would end the marking instead.
    return "no " + statement.text;
  }
  const std::string_view stem = kWithoutValue.group(statement.text);
  return fmt::format("no {}", stem.empty() ? statement.text : stem);
}

/// A new ASN means a new `router bgp`, and the running config does not show secrets to copy.
void require_only_own_bgp(const std::vector<Statement>& running, const ManagedConfig& managed) {
  for (const Statement& statement : running) {
    if (statement.parents.empty() || !root_of(statement).starts_with("router bgp ") || flatten(statement).empty()) {
      continue;
    }
    const Settings settings = settings_of(statement);
    if (settings.empty() || !is_owned(settings.begin()->text, managed)) {
      throw Failure(fmt::format("a new ASN would remove passwords, VRFs or EVPN under {}: move those first",
                                quote(root_of(statement))));
    }
  }
}

}  // namespace

std::string edit_lines(const SwitchConfig& owned, std::string_view running_config, std::string_view startup_config,
                       const std::vector<Difference>& differences) {
  const ManagedConfig managed(owned);
  const std::vector<Statement> running = statements_of(running_config);
  const std::vector<Statement> rendered = statements_of(startup_config);
  std::set<std::string, std::less<>> stale;
  std::set<std::string, std::less<>> missing;
  for (const Difference& difference : differences) {
    stale.insert(difference.change.observed);
    missing.insert(difference.change.expected);
  }
  if (stale.contains("service routing protocols model ribd")) {
    throw Failure("it needs 'service routing protocols model multi-agent' and a restart first");
  }
  std::set<std::string> roots;
  std::set<std::string> touched;
  for (const Statement& statement : rendered) {
    roots.insert(root_of(statement));
    for (const auto& [setting, line] : settings_of(statement)) {
      if (missing.contains(setting)) {
        touched.insert(root_of(statement));
      }
    }
  }

  // Backwards, so that what uses a thing goes before the thing.
  NestedLines lines(closing_line);
  std::set<std::string> removed;
  for (auto at = running.rbegin(); at != running.rend(); ++at) {
    const std::string& root = root_of(*at);
    const bool whole =
        !roots.contains(root) && !root.starts_with("interface ") && (at->has_children || !at->parents.empty());
    for (const auto& [setting, line] : settings_of(*at)) {
      if (!stale.contains(setting)) {
        continue;
      }
      touched.insert(root);
      if (!whole) {
        lines.add(at->parents, undoing(*at, setting));
      } else if (removed.insert(root).second) {
        if (root.starts_with("router bgp ")) {
          require_only_own_bgp(running, managed);
        }
        lines.add({}, "no " + root);
      }
    }
  }
  // Without its settings, a port that the plan has freed would be up and in VLAN 1.
  for (const PortConfig& port : owned.ports) {
    if (const bool freed = port.description.empty(); freed) {
      lines.add({"interface " + port.name}, "shutdown");
    }
  }
  for (const Statement& statement : rendered) {
    const Settings settings = settings_of(statement);
    const bool wanted = touched.contains(root_of(statement));
    if (!settings.empty() && !statement.has_children && wanted && is_owned(settings.begin()->text, managed)) {
      lines.add(statement.parents, statement.text);
    }
  }
  return lines.finish();
}

}  // namespace weft::eos
