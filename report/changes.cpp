#include "report/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/host_list.hpp"

namespace weft {
namespace {

std::int64_t disturbing(const std::vector<Change>& changes) {
  return std::ranges::count_if(changes, [](const Change& change) { return change.disturbs(); });
}

}  // namespace

Json changes_summary(const std::vector<Change>& changes, const Strings& configs) {
  Json summary = Json::Object{{"disturbing", disturbing(changes)}, {"configs_changed", configs.size()}};
  for (const std::string& kind : names_of<ChangeKind>()) {
    summary.add(replace_all(kind, "-", "_"),
                std::ranges::count_if(changes, [&](const Change& change) { return name_of(change.kind) == kind; }));
  }
  return summary;
}

Json change_json(const Change& change) {
  return Json::Object{{"kind", name_of(change.kind)},
                      {"subject", change.subject},
                      {"before", Json::or_null(change.before)},
                      {"after", Json::or_null(change.after)},
                      {"disturbs", change.disturbs()}};
}

void print_changes(Page& page, const std::vector<Change>& changes, const Strings& configs) {
  if (disturbing(changes) > 0) {
    page.line(count_of(disturbing(changes), "change") + " would disturb what is already built", Tone::bad);
  } else {
    page.line(changes.empty() && configs.empty() ? "Nothing changes" : "No cable, address or device moves", Tone::good);
  }
  std::map<ChangeKind, Strings> by_kind;
  for (const Change& change : changes) {
    by_kind[change.kind].push_back(change.text());
  }
  for (const auto& [kind, lines] : by_kind) {
    const bool names = kind <= ChangeKind::switch_added || kind == ChangeKind::switch_removed;
    page.line(fmt::format("{}: {}", name_of(kind), with_commas(std::ssize(lines))), Tone::strong);
    page.list(names ? Strings{fold_host_list(lines)} : lines, 8);
  }
  if (!configs.empty()) {
    page.line(fmt::format("config-changed: {}", with_commas(std::ssize(configs))), Tone::strong);
    page.line("  " + fold_host_list(configs));
  }
}

}  // namespace weft
