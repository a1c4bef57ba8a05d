#include "watch/history.hpp"

#include <fmt/core.h>

#include "base/host_list.hpp"
#include "cli/access_options.hpp"
#include "deploy/order.hpp"
#include "evidence/logs/timeline.hpp"
#include "remote/lab_access.hpp"
#include "triage/scope.hpp"

namespace weft {
namespace {

/// In seconds, on each side of --at.
constexpr double kAroundMoment = 300;

struct HistoryOptions : Invocation {
  std::optional<Path> spec;
  bool lab = false;
  std::optional<Moment> since;
  std::optional<Moment> until;
  std::optional<Moment> at;
  Strings hosts;
  std::optional<Path> folder;

  HistoryOptions() {
    declare({{"SPEC", "", "The fabric's YAML spec; without one, --history", &spec},
             {"--lab", "", "Those of the spec's lab", &lab},
             {"--since", "TIME", "What 'weft watch' saw from then on: '2026-01-31 14:05' in UTC, or 30d ago",
              Binding::by<read_moment>(&since)},
             {"--until", "TIME", "What it saw until then", Binding::by<read_moment>(&until)},
             {"--at", "TIME", "What it saw within 5 minutes of then", Binding::by<read_moment>(&at)},
             {"--hosts", "LIST", "What it saw that concerns these hosts, as in gpu[01-16]", name_list(&hosts),
              Occurs::repeated},
             {"--history", "DIR", "The log that it keeps; by default the one beside the spec", &folder}});
  }

  [[nodiscard]] bool asks_watch() const { return since || until || at || folder || !hosts.empty(); }

  [[nodiscard]] Window window() const {
    if (at) {
      return {Moment{at->clock, at->seconds - kAroundMoment}, Moment{at->clock, at->seconds + kAroundMoment}};
    }
    return {since, until};
  }
};

/// Prints the runs that began in the window, if there are any.
Json show_runs(Page& page, const std::vector<Run>& runs, const Window& window) {
  std::vector<Strings> rows{{"Run", "Began", "By", "What", "Changed", "Result"}};
  Json list = Json::Array{};
  for (const Run& run : runs) {
    if (const Moment began = moment_of(run.began); window.excludes(began, began)) {
      continue;
    }
    std::set<std::string> changed;
    Strings unsettled;
    for (const WaveRecord& wave : run.waves) {
      const Strings confirmed = wave.confirmed();
      changed.insert(confirmed.begin(), confirmed.end());
      append(unsettled, wave.unsettled());
    }
    const int undone = undone_by(runs, run);
    rows.push_back({std::to_string(run.number), run.began, run.user,
                    std::string(trim(name_of(run.kind) + " " + run.subject)), count_of(std::ssize(changed), "device"),
                    name_of(run.result) + (undone == 0 ? "" : fmt::format(", undone by run {}", undone)) +
                        (unsettled.empty() ? "" : ", open on " + fold_host_list(unsettled)) +
                        (run.note.empty() ? "" : ": " + run.note)});
    list.push(Json::Object{{"run", run.number},
                           {"began", run.began},
                           {"user", run.user},
                           {"kind", name_of(run.kind)},
                           {"subject", Json::or_null(run.subject)},
                           {"result", name_of(run.result)},
                           {"note", Json::or_null(run.note)},
                           {"changed", Strings(changed.begin(), changed.end())},
                           {"open", unsettled},
                           {"undone_by", undone == 0 ? Json() : Json(undone)}});
  }
  if (rows.size() > 1) {
    page.table(rows);
  }
  return list;
}

Json show_drains(Page& page, const Path& records) {
  Json drains = Json::Array{};
  for (const Drain& drain : read_drains(drains_path(records))) {
    page.line(fmt::format("{} is drained since {}{}{}", drain.name, drain.since, drain.reason.empty() ? "" : ": ",
                          drain.reason),
              Tone::warning);
    drains.push(Json::Object{{"name", drain.name}, {"since", drain.since}, {"reason", drain.reason}});
  }
  return drains;
}

/// A change to the fabric is often what happened, so the journal's runs of the window are shown too.
int answer_from_watch(const HistoryOptions& call, const Path& records, const std::vector<Run>& runs) {
  const Window window = call.window();
  const HistoryQuery query = history_query(window.since, window.until, call.hosts);
  const Recollection past = recall(call.folder.value_or(history_path(records)), query);
  Page page = new_page();
  print_recollection(page, past, query);
  Json json = recollection_json(past);
  json.add("runs", show_runs(page, runs, window));
  std::vector<Finding> findings = past.doubts;
  call.answer(page, json, past.fabric, findings);
  for (const Episode& episode : past.episodes) {
    findings.push_back(episode.finding);
  }
  return exit_code(findings, false);
}

int run_history(const HistoryOptions& call) {
  call.refuse_together(&call.at, &call.since);
  call.refuse_together(&call.at, &call.until);
  if (!call.spec && !call.folder) {
    throw InputError({}, "SPEC is required", "give the fabric's spec, or --history DIR");
  }
  if (!call.spec) {
    return answer_from_watch(call, {}, {});
  }
  const Path records = records_of(*call.spec, call.lab);
  if (!std::filesystem::exists(*call.spec)) {
    throw InputError({*call.spec}, "there is no such file");
  }
  const std::vector<Run> runs = read_journal(journal_path(records));
  if (call.asks_watch()) {
    return answer_from_watch(call, records, runs);
  }
  Page page = new_page();
  if (runs.empty()) {
    page.line(!call.lab && LabAccess::find(*call.spec) ? "No run is recorded. For those in its lab, give --lab."
                                                       : "No run is recorded.");
  }
  Json json = Json::Object{{"runs", show_runs(page, runs, {})}};
  json.add("drains", show_drains(page, records));
  if (std::filesystem::exists(history_path(records))) {
    page.line("For the findings that 'weft watch' has logged, add --since, --at or --hosts.");
  }
  call.answer(page, json);
  return kExitOk;
}

}  // namespace

std::vector<Command> history_commands() {
  return {{"history", "List the journal's runs and the drains, or the findings that 'watch' logged",
           "weft history cluster.yaml", run_history}};
}

}  // namespace weft
