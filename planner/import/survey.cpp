#include "planner/import/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/host_list.hpp"
#include "base/table.hpp"
#include "planner/import/clues.hpp"
#include "planner/import/host_ports.hpp"
#include "platforms/common/lldp.hpp"
#include "platforms/switch_platform.hpp"

namespace weft {
namespace {

/// A neighbour row between two named devices.
struct Row {
  std::size_t from;
  std::size_t to;
  const Neighbour* seen;
  /// The neighbour's name for its port; empty if it gave only a MAC or a number.
  std::string port;
};

std::string first_label(std::string_view name) { return lower(name.substr(0, name.find('.'))); }
bool is_port_name(std::string_view name) {
  return is_word(name, "._-/:") && name.size() < 32 && !parse_mac(name) && !parse_whole(name);
}

class CableSurveyor {
 public:
  CableSurveyor(const Facts& facts, const ImportHints& hints) : facts_(facts), hints_(hints) {}

  Survey run() {
    gather();
    settle_kinds();
    drop_management();
    if (!hints_.managed) {
      drop_other_networks();
    }
    choose_models(survey_, clues_, hints_);
    join_ends();
    for (const auto& [why, names] : left_out_) {
      survey_.warnings.push_back(fmt::format("left out {}: {}", why, fold_host_list({names.begin(), names.end()})));
    }
    if (std::none_of(survey_.cables.begin(), survey_.cables.end(),
                     [&](const auto& cable) { return survey_.nodes[cable[0].node].is_host; })) {
      survey_.warnings.insert(survey_.warnings.begin(), "the snapshot shows no link between a host and a switch");
      throw InputError({}, join(survey_.warnings, "\n"),
                       "see what 'weft inspect' reads from its files, or say which devices are hosts with --hosts");
    }
    if (!hints_.managed) {
      describe_hosts(survey_);
      report_unplaced();
    }
    return std::move(survey_);
  }

 private:
  /// A name with a domain is the device that has it without; two domains make two devices.
  std::size_t node(std::string_view name, bool is_folder) {
    const auto exact = by_name_.find(lower(name));
    if (exact != by_name_.end()) {
      return exact->second;
    }
    const auto stem = by_name_.find(first_label(name));
    if (stem != by_name_.end() && !is_folder && !qualified_.contains(stem->second)) {
      return stem->second;
    }
    const std::size_t index = clues_.size();
    const bool shortened = !is_folder && stem == by_name_.end();
    by_name_.emplace(lower(name), index);
    by_name_.emplace(first_label(name), index);
    if (name.find('.') != std::string_view::npos) {
      qualified_.insert(index);
    }
    survey_.nodes.emplace_back().name = shortened ? name.substr(0, name.find('.')) : name;
    clues_.emplace_back();
    return index;
  }

  /// A device that was reached by an address or an alias goes by its own name, since LLDP does.
  [[nodiscard]] std::string name_for(const DeviceFacts& device) const {
    const std::string& own = device.login.hostname;
    const bool usable = !is_default_name(own) && is_word(own, "._-") && own.size() < 64;
    if (usable && first_label(own) != first_label(device.name) && claims_.at(first_label(own)) == 1) {
      return own.substr(0, own.find('.'));
    }
    return device.name;
  }

  void gather() {
    for (const DeviceFacts& device : facts_.devices) {
      for (const std::string& label : std::set{first_label(device.name), first_label(device.login.hostname)}) {
        ++claims_[label];
      }
    }
    std::map<Mac, std::optional<Survey::End>> owners;
    for (const DeviceFacts& device : facts_.devices) {
      const std::string called = name_for(device);
      if (!is_word(called, "._-") || called.size() > 63) {
        survey_.warnings.push_back(
            fmt::format("left out the folder {}: no device can be called so", quote(device.name)));
        continue;
      }
      const std::size_t index = node(called, true);
      survey_.nodes[index].facts = &device;
      if (called != device.name && is_word(device.name, "._-")) {
        survey_.nodes[index].management = device.name;
      }
      if (device.neighbours) {
        clues_[index].facts = &device;
      }
      if (!device.neighbours || device.neighbours_extent == Extent::partial) {
        const Evidence problem =
            device.problems.empty() ? Evidence{device.name, 0, "no whole LLDP table"} : device.problems[0];
        survey_.warnings.push_back(fmt::format("{}: {}, so links may be lacking", problem.file, problem.text));
      }
      for (const auto& [name, port] : device.ports) {
        if (port.mac && !owners.emplace(port.mac->value, Survey::End{index, name}).second) {
          owners[port.mac->value].reset();
        }
      }
    }
    for (std::size_t from = 0; from < clues_.size(); ++from) {
      for (std::size_t i = 0; clues_[from].facts != nullptr && i < clues_[from].facts->neighbours->size(); ++i) {
        const Neighbour& seen = (*clues_[from].facts->neighbours)[i];
        const auto owner = owners.find(parse_mac(seen.remote_port).value_or(Mac{~0ULL}));
        add_row(from, seen, owner == owners.end() ? std::nullopt : owner->second);
      }
    }
  }

  void add_row(std::size_t from, const Neighbour& seen, const std::optional<Survey::End>& owner) {
    const bool named =
        !is_default_name(seen.remote_system) && is_word(seen.remote_system, "._-") && seen.remote_system.size() < 64;
    const bool known = by_name_.contains(lower(seen.remote_system));
    if ((!owner && !named && !known) || (seen.maybe_cut && !known) || !is_port_name(seen.local_port)) {
      left_out_["neighbours without a usable name, on"].insert(survey_.nodes[from].name);
      doubtful_.emplace_back(from, &seen);
      return;
    }
    const std::size_t to = owner ? owner->node : node(seen.remote_system, false);
    std::string port = owner ? owner->port : replace_all(seen.remote_port, "Ethernet ", "Ethernet");
    if (!is_port_name(port)) {
      port = is_port_name(seen.remote_description) ? seen.remote_description : "";
    }
    clues_[from].own.emplace(port_key(seen.local_port, true), seen.local_port);
    if (!port.empty()) {
      clues_[to].advertised.insert(port);
    }
    if (!seen.remote_platform.empty()) {
      clues_[to].platform = seen.remote_platform;
    }
    rows_.push_back({from, to, &seen, std::move(port)});
  }

  void settle_kinds() {
    const auto find = [&](const std::string& name) {
      const auto found = by_name_.find(lower(name));
      if (found == by_name_.end()) {
        throw InputError({}, fmt::format("the snapshot shows no device {}", quote(name)));
      }
      return found->second;
    };
    for (const std::string& name : hints_.hosts) {
      survey_.nodes[find(name)].is_host = true;
    }
    for (const std::string& name : hints_.skipped) {
      clues_[find(name)].skipped = true;
    }
    for (std::size_t i = 0; i < clues_.size(); ++i) {
      Survey::Node& node = survey_.nodes[i];
      const Strings names = clues_[i].port_names();
      const std::string said = node.facts == nullptr ? "" : node.facts->login.os;
      const std::optional<SwitchOs> os = parse_name<SwitchOs>(said);
      if (hints_.hosts.empty()) {
        const bool routes = os || (node.facts != nullptr && node.facts->type == DeviceType::network_switch);
        node.is_host = said == kHostOs || (!routes && std::ranges::none_of(names, is_switch_port_name));
      }
      if (node.is_host || said == kUnknownOs) {
        continue;
      }
      node.os = os;
      if (!os) {
        node.os = guess_switch_os({.ports = join(names, "\n"), .description = clues_[i].platform});
      }
    }
  }

  /// A switch that mostly serves other switches' management ports belongs to that network, with all its links.
  void drop_management() {
    const auto manages = [&](std::size_t node, std::string_view port) {
      return !survey_.nodes[node].is_host && is_management_port(port);
    };
    std::vector<int> balance(clues_.size());
    for (const Row& row : rows_) {
      const bool from_port = manages(row.from, row.seen->local_port);
      const bool to_port = manages(row.to, row.port);
      if (from_port != to_port) {
        ++balance[from_port ? row.to : row.from];
      } else if (!from_port && !survey_.nodes[row.from].is_host && !survey_.nodes[row.to].is_host) {
        --balance[row.from];
        --balance[row.to];
      }
    }
    for (std::size_t i = 0; i < clues_.size(); ++i) {
      if (balance[i] > 0 && !survey_.nodes[i].is_host) {
        clues_[i].skipped = true;
        left_out_["the management network"].insert(survey_.nodes[i].name);
      }
    }
    std::erase_if(rows_, [&](const Row& row) {
      return clues_[row.from].skipped || clues_[row.to].skipped || manages(row.from, row.seen->local_port) ||
             manages(row.to, row.port);
    });
  }

  /// Hosts also see the switches of their front end and storage. Where some switches were collected, the fabric is
  /// those and the switches that are cabled to them.
  void drop_other_networks() {
    std::vector<bool> kept(clues_.size());
    bool grew = false;
    for (std::size_t i = 0; i < clues_.size(); ++i) {
      kept[i] = !survey_.nodes[i].is_host && !clues_[i].skipped && survey_.nodes[i].facts != nullptr;
      grew = grew || kept[i];
    }
    if (!grew) {
      return;
    }
    while (std::exchange(grew, false)) {
      for (const Row& row : rows_) {
        if (kept[row.from] != kept[row.to] && !survey_.nodes[row.from].is_host && !survey_.nodes[row.to].is_host) {
          kept[row.from] = kept[row.to] = grew = true;
        }
      }
    }
    for (std::size_t i = 0; i < clues_.size(); ++i) {
      if (!kept[i] && !survey_.nodes[i].is_host && !std::exchange(clues_[i].skipped, true)) {
        left_out_["switches that were not collected, and have no cable to one that was"].insert(survey_.nodes[i].name);
      }
    }
    std::erase_if(rows_, [&](const Row& row) { return clues_[row.from].skipped || clues_[row.to].skipped; });
  }

  /// No later check sees what the fabric lacks, so here it becomes unknown.
  void report_unplaced() {
    const auto report = [&](const Survey::Node& node, const std::string& port, const std::string& gist) -> Finding& {
      return survey_.findings.emplace_back(
          Finding{.id = FindingId::evidence_missing,
                  .severity = Severity::unknown,
                  .device = node.name,
                  .port = port,
                  .summary = fmt::format("{}{}{} is not judged: {}", node.name, port.empty() ? "" : " ", port, gist),
                  .fix = "Check that LLDP is on at both ends and gives each device's own name, and collect from both.",
                  .gist = gist});
    };
    for (const auto& [from, seen] : doubtful_) {
      const std::string port = own_name(from, seen->local_port);
      if (!survey_.nodes[from].is_host && !clues_[from].skipped && is_port_name(port) && !is_management_port(port) &&
          !cabled_.contains({from, lower(port)})) {
        report(survey_.nodes[from], port, "LLDP does not say which port is at the far end").evidence = {seen->source};
      }
    }
    for (std::size_t i = 0; i < clues_.size(); ++i) {
      const Survey::Node& node = survey_.nodes[i];
      const auto cable = cabled_.lower_bound({i, ""});
      if (node.facts == nullptr || clues_[i].skipped || (cable != cabled_.end() && cable->first.first == i)) {
        continue;
      }
      const std::vector<Evidence>& problems = node.facts->problems;
      if (node.facts->kinds.empty() && !problems.empty()) {
        Finding& finding = report(node, "", problems.front().text);
        finding.fix = "Collect from it again, or leave it out.";
        finding.evidence = problems;
      } else {
        report(node, "", "LLDP shows no cable between it and the fabric").evidence = problems;
      }
    }
  }

  [[nodiscard]] std::string own_name(std::size_t node, const std::string& name) const {
    return clues_[node].own_name(name, survey_.nodes[node].is_host);
  }

  /// Returns whether the row is now accounted for.
  bool add_cable(const Row& row, const std::string& remote_port) {
    std::array ends{Survey::End{row.from, own_name(row.from, row.seen->local_port)}, Survey::End{row.to, remote_port}};
    const std::array keys{std::pair(row.from, lower(ends[0].port)), std::pair(row.to, lower(remote_port))};
    const auto taken = cabled_.find(keys[0]);
    if (remote_port.empty() || taken != cabled_.end() || cabled_.contains(keys[1])) {
      return taken != cabled_.end() && taken->second.first == row.to &&
             (remote_port.empty() || taken->second == keys[1]);
    }
    cabled_[keys[0]] = keys[1];
    cabled_[keys[1]] = keys[0];
    const auto before = [&](const Survey::Node& a, const Survey::Node& b) {
      return a.is_host != b.is_host ? a.is_host : natural_less(a.name, b.name);
    };
    if (before(survey_.nodes[row.to], survey_.nodes[row.from])) {
      std::swap(ends[0], ends[1]);
    }
    survey_.cables.push_back(std::move(ends));
    return true;
  }

  void join_ends() {
    std::map<std::pair<std::size_t, std::size_t>, std::vector<const Row*>> unjoined;
    for (const Row& row : rows_) {
      if (row.from == row.to || (survey_.nodes[row.from].is_host && survey_.nodes[row.to].is_host)) {
        left_out_["loops and links between hosts, on"].insert(survey_.nodes[row.from].name);
      } else if (!add_cable(row, own_name(row.to, row.port))) {
        unjoined[{row.from, row.to}].push_back(&row);
      }
    }
    // Where two devices have one such row each about the other, it is the same cable.
    for (const auto& [pair, rows] : unjoined) {
      const auto back = unjoined.find({pair.second, pair.first});
      const bool single = rows.size() == 1 && back != unjoined.end() && back->second.size() == 1;
      for (const Row* row : rows) {
        if (!add_cable(*row, single ? own_name(row->to, back->second[0]->seen->local_port) : "")) {
          left_out_["links whose far port is unnamed or in doubt, on"].insert(survey_.nodes[row->from].name);
          doubtful_.emplace_back(row->from, row->seen);
        }
      }
    }
  }

  const Facts& facts_;
  const ImportHints& hints_;
  Survey survey_;
  /// Beside `survey_.nodes`.
  std::vector<NodeClues> clues_;
  std::unordered_map<std::string, std::size_t> by_name_;
  std::set<std::size_t> qualified_;
  /// How many folders have each name, as their own or as their device's.
  std::map<std::string, int> claims_;
  std::vector<Row> rows_;
  /// Rows that gave no cable, each with its node.
  std::vector<std::pair<std::size_t, const Neighbour*>> doubtful_;
  std::map<std::pair<std::size_t, std::string>, std::pair<std::size_t, std::string>> cabled_;
  std::map<std::string, std::set<std::string>> left_out_;
};

}  // namespace

bool Survey::has_collected_switch() const {
  return std::ranges::any_of(cables, [&](const std::array<End, 2>& cable) {
    return std::ranges::any_of(
        cable, [&](const End& end) { return !nodes[end.node].is_host && nodes[end.node].facts != nullptr; });
  });
}

Survey survey_fabric(const Facts& facts, const ImportHints& hints) { return CableSurveyor(facts, hints).run(); }

}  // namespace weft
