#pragma once

// Compares a rendered config with a running one by meaning. Each OS brings both to `Settings` and says which of those
// weft owns and which the device may leave unprinted.

#include <set>

#include "base/files.hpp"
#include "model/device_config.hpp"
#include "model/switch_facts.hpp"

namespace weft {

/// A setting that was added has no `expected`, and one that was removed no `observed`.
struct SettingChange {
  std::string expected;
  std::string observed;
  /// The planned port that it is about, if any.
  std::string port;
  std::string file;
  int line = 0;

  /// "added: interface swp1 shutdown"
  [[nodiscard]] std::string text() const;
};

/// How a running config differs from the rendered one.
struct Drift {
  std::vector<SettingChange> changes;
  /// What could not be compared, such as "the running config of FRR".
  Strings unread;
};

/// The ports and address ranges of a switch whose settings weft manages.
class ManagedConfig {
 public:
  explicit ManagedConfig(const SwitchConfig& config);

  [[nodiscard]] bool has_port(std::string_view name) const { return ports_.contains(name); }
  /// The first planned port that a setting names; empty if there is none.
  [[nodiscard]] std::string_view port_in(std::string_view setting) const;
  /// Whether a static route or neighbour, given from its address on, is for NICs or leaves by a planned port.
  [[nodiscard]] bool has_route(std::string_view route) const;

 private:
  std::set<std::string, std::less<>> ports_;
  std::vector<Prefix> ranges_;
};

/// Which of one dialect's settings count in a comparison.
struct DriftRules {
  Dialect dialect;
  /// For `Drift::unread`.
  std::string_view title;
  bool (*owns)(std::string_view setting, const ManagedConfig& managed, const Settings& rendered);
  /// True for a setting whose presence or absence alone means nothing: a default, or one that only monitors.
  bool (*is_neutral)(std::string_view setting);
};

void compare_settings(const Settings& rendered, const SwitchFacts& running, const SwitchConfig& config,
                      const DriftRules& rules, Drift& drift);

/// The text of one of the rendered files.
const std::string& rendered_text(const std::vector<FileText>& files, std::string_view name);

/// Matches a statement that holds a password or a key. RE2 and `grep -E` read it alike.
inline constexpr std::string_view kSecretWords =
    "(^|[ _-])(password|passkey|secret|key|key-string|authentication|md5|snmp-server)( |$)";

/// Gathers the settings of one file.
class ConfigBuilder {
 public:
  explicit ConfigBuilder(std::string name = {}) : file(std::move(name)) {}

  /// Adds a setting, with MAC addresses in one form. Throws InputError if there are too many.
  void add(std::string_view setting, int line);
  /// Leaves out the settings that hold a secret.
  [[nodiscard]] RunningConfig finish() &&;

  /// As in `RunningConfig`.
  std::string file;
  std::string open_section;

 private:
  std::string texts_;
  std::vector<int> lines_;
};

/// What follows "`start` " in each setting that begins so, with its line.
std::vector<Seen<std::string_view>> values_of(const RunningConfig& config, std::string_view start);
/// The first of those.
Fact<std::string_view> value_of(const RunningConfig& config, std::string_view start);

/// Expands "swp1s0-1,swp3-4,7" or "Et1/1-2". Anything that is no such list comes back as it is.
Strings expand_ranges(std::string_view list);

/// One line of a config that nests by indentation.
struct Statement {
  std::string text;
  int line = 0;
  /// The lines that it stands under, outermost first.
  Strings parents;
  bool has_children = false;
};

/// Calls `take` for each line up to "end", less comments and "exit". Returns whether "end" came.
bool for_each_statement(std::string_view text, int first_line, const std::function<void(const Statement&)>& take);

/// A statement with its context as one setting, in the way that FRR and EOS share. It is empty for a mere heading and
/// for what belongs to a VRF. `router bgp` and `route-map` lines are split so that a new ASN or action is one change.
std::string flatten(const Statement& statement);

}  // namespace weft
