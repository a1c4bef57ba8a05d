#pragma once

#include <memory>
#include <set>

#include "planner/import/survey.hpp"

namespace weft {

/// A model's own name for each way to write one of its ports, by `port_key`.
using PortSpellings = std::unordered_map<std::string, std::string>;

/// What the LLDP tables of a snapshot say of one device and its ports.
struct NodeClues {
  /// Null unless it has an LLDP table.
  const DeviceFacts* facts = nullptr;
  /// Its ports as its own table names them, by `port_key`, and as its neighbours do.
  std::map<std::string, std::string> own;
  std::set<std::string> advertised;
  std::string platform;
  bool skipped = false;
  /// Null if no model fits.
  std::shared_ptr<const PortSpellings> spellings;

  /// All but management ports.
  [[nodiscard]] Strings port_names() const;
  /// The name that it has itself for a port; empty if its table shows that this is some other kind of name.
  [[nodiscard]] std::string own_name(const std::string& name, bool is_host) const;
};

/// Gives each switch the model that claims least and has its ports, at the speed where most fit. `clues` lies beside
/// the survey's nodes.
void choose_models(Survey& survey, std::vector<NodeClues>& clues, const ImportHints& hints);

}  // namespace weft
