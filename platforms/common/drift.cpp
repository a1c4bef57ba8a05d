#include "platforms/common/drift.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/pattern.hpp"
#include "base/scan.hpp"

namespace weft {
namespace {

constexpr std::size_t kMostSettings = 200'000;
constexpr std::size_t kLongestSetting = 1000;
constexpr std::size_t kDeepestStatement = 8;
constexpr std::int64_t kLongestRange = 1024;

std::string_view first_word(std::string_view text) { return text.substr(0, text.find(' ')); }

/// A setting without its value.
std::string_view stem_of(std::string_view setting) {
  for (const std::string_view name : {" description ", " as-path prepend "}) {
    if (const std::size_t at = setting.find(name); at != std::string_view::npos) {
      return setting.substr(0, at + name.size() - 1);
    }
  }
  return setting.substr(0, setting.rfind(' '));
}

/// Takes out the changes that a cut in the text would explain.
bool drop_doubtful(std::vector<SettingChange>& changes, const RunningConfig& running) {
  const auto at_the_end = [&](const SettingChange& change) {
    const std::string_view section = first_word(change.expected.empty() ? change.observed : change.expected);
    return section == running.open_section || !running.settings.has_any_under(section);
  };
  if (running.open_section.empty() || std::none_of(changes.begin(), changes.end(), [&](const SettingChange& change) {
        return change.observed.empty() && at_the_end(change);
      })) {
    return false;
  }
  std::erase_if(changes, at_the_end);
  return true;
}

/// The settings that only one of two configs has, in order.
struct UnsharedSettings {
  std::vector<Setting> missing;
  std::vector<Setting> added;
};

UnsharedSettings unshared_settings(const Settings& rendered, const Settings& running) {
  UnsharedSettings unshared;
  auto ours = rendered.begin();
  auto theirs = running.begin();
  while (ours != rendered.end() || theirs != running.end()) {
    if (ours != rendered.end() && theirs != running.end() && ours->text == theirs->text) {
      ++ours;
      ++theirs;
    } else if (theirs == running.end() || (ours != rendered.end() && ours->text < theirs->text)) {
      unshared.missing.push_back(*ours++);
    } else {
      unshared.added.push_back(*theirs++);
    }
  }
  return unshared;
}

std::string with_plain_macs(std::string_view setting) {
  std::string text;
  for (const std::string_view word : words(setting)) {
    const bool mac_like = (word.size() == 17 && word[2] == ':') || (word.size() == 14 && word[4] == '.');
    const auto mac = mac_like ? parse_mac(word) : std::nullopt;
    text.append(text.empty() ? "" : " ").append(mac ? mac->text() : std::string(word));
  }
  return text;
}

Seen<std::string_view> value_in(const RunningConfig& config, const Setting& setting, std::string_view start) {
  return {trim(setting.text.substr(start.size())), {config.file, setting.line, std::string(setting.text)}};
}

}  // namespace

std::string SettingChange::text() const {
  if (expected.empty() || observed.empty()) {
    return (expected.empty() ? "added: " : "missing: ") + expected + observed;
  }
  return fmt::format("changed: {}, rendered as{}", observed, expected.substr(stem_of(expected).size()));
}

ManagedConfig::ManagedConfig(const SwitchConfig& config) : ranges_{config.bgp.nic_range} {
  for (const PortConfig& port : config.ports) {
    ports_.insert(port.name);
  }
  if (config.bgp.subnet) {
    ranges_.push_back(*config.bgp.subnet);
  }
  if (config.bgp.last_resort) {
    ranges_.push_back(config.bgp.last_resort->range);
  }
}

std::string_view ManagedConfig::port_in(std::string_view setting) const {
  if (stem_of(setting).ends_with(" description")) {
    setting = stem_of(setting);
  }
  for (const std::string_view word : words(setting)) {
    if (const std::string_view name = word.substr(0, word.find('|')); has_port(name)) {
      return name;
    }
  }
  return {};
}

bool ManagedConfig::has_route(std::string_view route) const {
  const std::string target(first_word(route));
  const auto prefix = parse_prefix(target.find('/') == std::string::npos ? target + "/32" : target);
  return prefix && (!port_in(route).empty() || std::any_of(ranges_.begin(), ranges_.end(), [&](const Prefix& range) {
           return range.length <= prefix->length && range.contains(prefix->address);
         }));
}

void compare_settings(const Settings& rendered, const SwitchFacts& running, const SwitchConfig& config,
                      const DriftRules& rules, Drift& drift) {
  const auto found = running.configs.find(rules.dialect);
  if (found == running.configs.end()) {
    drift.unread.emplace_back(rules.title);
    return;
  }
  const RunningConfig& actual = found->second;
  const ManagedConfig managed(config);
  std::vector<SettingChange> changes;
  std::map<std::string_view, std::size_t> unpaired;
  const auto [missing, added] = unshared_settings(rendered, actual.settings);
  for (const auto& [setting, line] : missing) {
    if (rules.owns(setting, managed, rendered)) {
      unpaired.emplace(stem_of(setting), changes.size());
      changes.push_back({std::string(setting), "", std::string(managed.port_in(setting)), actual.file, 0});
    }
  }
  for (const auto& [setting, line] : added) {
    if (!rules.owns(setting, managed, rendered)) {
      continue;
    }
    if (const auto pair = unpaired.extract(stem_of(setting))) {
      changes[pair.mapped()].observed = setting;
      changes[pair.mapped()].line = line;
    } else {
      changes.push_back({"", std::string(setting), std::string(managed.port_in(setting)), actual.file, line});
    }
  }
  std::erase_if(changes, [&](const SettingChange& change) {
    return (change.expected.empty() || rules.is_neutral(change.expected)) &&
           (change.observed.empty() || rules.is_neutral(change.observed));
  });
  if (drop_doubtful(changes, actual)) {
    drift.unread.push_back(fmt::format("the end of {}, which may be cut short", actual.file));
  }
  drift.changes.insert(drift.changes.end(), changes.begin(), changes.end());
}

const std::string& rendered_text(const std::vector<FileText>& files, std::string_view name) {
  const auto found = std::find_if(files.begin(), files.end(), [&](const FileText& file) { return file.name == name; });
  if (found == files.end()) {
    throw Failure(fmt::format("there is no rendered {} to compare with", name));
  }
  return found->text;
}

void ConfigBuilder::add(std::string_view setting, int line) {
  if (lines_.size() >= kMostSettings) {
    throw InputError({file, line}, fmt::format("a config may have {} settings", with_commas(kMostSettings)));
  }
  setting = setting.substr(0, kLongestSetting);
  if (trim(setting).empty()) {
    return;
  }
  if (contains(setting, ":") || contains(setting, ".")) {
    texts_ += with_plain_macs(setting);
  } else {
    append_single_spaced(texts_, setting);
  }
  texts_ += '\n';
  lines_.push_back(line);
}

RunningConfig ConfigBuilder::finish() && {
  // Most configs have no secret, and one search of the whole is quicker than one of each setting.
  static const Pattern kSecret(fmt::format("(?im){}", kSecretWords));
  if (kSecret.is_in(texts_)) {
    const std::string all = std::exchange(texts_, {});
    const std::vector<std::string_view> settings = split(all, '\n');
    const std::vector<int> lines = std::exchange(lines_, {});
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (!kSecret.is_in(settings[i])) {
        add(settings[i], lines[i]);
      }
    }
  }
  return {std::move(file), Settings(std::move(texts_), lines_), std::move(open_section)};
}

std::vector<Seen<std::string_view>> values_of(const RunningConfig& config, std::string_view start) {
  std::vector<Seen<std::string_view>> values;
  for (auto at = config.settings.first_under(start); at != config.settings.end() && is_under(at->text, start); ++at) {
    values.push_back(value_in(config, *at, start));
  }
  return values;
}

Fact<std::string_view> value_of(const RunningConfig& config, std::string_view start) {
  const auto found = config.settings.first_under(start);
  return found == config.settings.end() ? Fact<std::string_view>() : value_in(config, *found, start);
}

Strings expand_ranges(std::string_view list) {
  static const Pattern kItem(R"(^((?:[A-Za-z]+(?:\d+[s/])*)?|(?:\d+/)+)(\d{1,5})(?:-(\d{1,5}))?$)");
  if (list.find_first_of(",-") == std::string_view::npos) {
    return {std::string(list)};
  }
  Strings names;
  std::string stem;
  for (const std::string_view item : split(list, ',')) {
    const auto match = kItem.find(item);
    const std::int64_t first = match ? parse_whole(match->at(2)).value_or(0) : 0;
    const std::int64_t last = match ? parse_whole(match->at(3)).value_or(first) : 0;
    if (!match || last < first || std::ssize(names) + last - first > kLongestRange) {
      names.emplace_back(item);
      continue;
    }
    // An item without letters takes them from the one before.
    const std::string_view own = match->at(1);
    if (!own.empty()) {
      stem = (is_digit(own.front()) ? stem.substr(0, stem.find_first_of("0123456789")) : "") + std::string(own);
    }
    for (std::int64_t number = first; number <= last; ++number) {
      names.push_back(stem + std::to_string(number));
    }
  }
  return names;
}

bool for_each_statement(std::string_view text, int first_line, const std::function<void(const Statement&)>& take) {
  Statement held;
  std::vector<std::size_t> indents;
  std::size_t held_indent = 0;
  bool ended = false;
  int number = first_line - 1;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    const std::string_view body = trim(line);
    ended = body == "end";
    if (ended) {
      break;
    }
    if (body.empty() || body.front() == '!' || body.front() == '#' || body == "exit" || body.starts_with("exit-")) {
      continue;
    }
    const auto indent = static_cast<std::size_t>(body.data() - line.data());
    if (!held.text.empty()) {
      held.has_children = indent > held_indent && indents.size() < kDeepestStatement;
      take(held);
    }
    if (held.has_children) {
      held.parents.push_back(held.text);
      indents.push_back(held_indent);
    }
    for (; !indents.empty() && indents.back() >= indent; indents.pop_back()) {
      held.parents.pop_back();
    }
    held.text = single_spaced(body.substr(0, kLongestSetting));
    held.line = number;
    held.has_children = false;
    held_indent = indent;
  }
  if (!held.text.empty()) {
    take(held);
  }
  return ended;
}

std::string flatten(const Statement& statement) {
  static const Pattern kHeading(R"(^(?:interface|address-family|(?:uc-)?tx-queue) |^bfd$)");
  const bool top = statement.parents.empty();
  const std::string& root = top ? statement.text : statement.parents.front();
  const auto parts = words(root);
  const bool bgp = root.starts_with("router bgp ");
  const bool route_map = parts.size() == 4 && parts[0] == "route-map";
  if (bgp && parts.size() > 3 && parts.back() != "default") {
    return "";
  }
  std::string setting = root;
  if (bgp || route_map) {
    setting = bgp ? "router bgp" : fmt::format("route-map {} {}", parts[1], parts[3]);
    if (top) {
      return fmt::format("{} {}", setting, parts[2]);
    }
  }
  if (statement.has_children || kHeading.is_in(statement.text)) {
    return "";
  }
  for (std::size_t i = 1; i < statement.parents.size(); ++i) {
    setting.append(" ").append(statement.parents[i]);
  }
  return top ? setting : setting.append(" ").append(statement.text);
}

}  // namespace weft
