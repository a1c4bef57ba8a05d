#include "watch/watch.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>

#include "base/clock.hpp"
#include "operations/diagnose.hpp"
#include "operations/gather.hpp"
#include "report/findings.hpp"
#include "watch/live_table.hpp"
#include "watch/state.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

void check_source(const WatchOptions& options) {
  if (!fs::is_directory(options.from)) {
    throw InputError({options.from}, "this is not a folder", "--from takes a folder that something else refreshes");
  }
  if (options.access.lab || options.access.local) {
    throw InputError({}, fmt::format("{} does not go with --from", options.access.lab ? "--lab" : "--local"));
  }
  for (const Path& written : {options.output, options.textfile, options.history}) {
    if (options.is_in_source(written)) {
      throw InputError({written}, "this is inside the folder of --from, and would be read as evidence");
    }
  }
}

/// It also makes the output folder.
WatchOptions checked(WatchOptions options) {
  if (!options.from.empty()) {
    check_source(options);
  }
  if (fs::exists(options.textfile) && !fs::is_regular_file(options.textfile)) {
    throw InputError({options.textfile}, "this is not a plain file, and weft will not replace it");
  }
  std::error_code error;
  if (!options.output.empty() &&
      (fs::create_directories(options.output, error), error || access(options.output.c_str(), W_OK) != 0)) {
    throw InputError({options.output},
                     "cannot use this as the output folder: " + (error ? error.message() : errno_text()));
  }
  return options;
}

double wall_time() { return std::floor(unix_time() * 1000) / 1000; }

/// No failure ends the watch: it becomes an event.
bool attempt(const std::string& prefix, std::vector<WatchEvent>& events, const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    const auto* own = dynamic_cast<const Error*>(&error);
    events.push_back({WatchEventKind::failed, wall_time(), prefix + (own != nullptr ? own->text() : error.what())});
    return false;
  }
}

}  // namespace

bool WatchOptions::is_in_source(const Path& path) const {
  const auto whole = [](const Path& each) { return (fs::weakly_canonical(fs::absolute(each)) / "").string(); };
  return !from.empty() && !path.empty() && whole(path).starts_with(whole(from));
}

Watch::Watch(WatchOptions options, const Plan* plan, RoundEvents round_events)
    : options_(checked(std::move(options))),
      plan_(plan),
      round_events_(round_events),
      folders_(options_.from),
      judge_(plan, plan == nullptr ? std::vector<bool>() : selected_devices(options_.access, plan->fabric),
             options_.log_window.count()) {
  state_.fabric = plan == nullptr ? "" : plan->fabric.name;
  state_.interval = options_.interval.count();
  state_.exports_ports = !options_.no_port_metrics;
  if (plan != nullptr) {
    drained_.emplace(*plan, options_.read_drains);
    follow_drains();
  }
  if (options_.from.empty()) {
    make_access(options_.access, plan_);  // For its errors.
  }
  if (!options_.history.empty()) {
    history_.emplace(options_.history);
  }
  if (options_.listen) {
    endpoint_.emplace(*options_.listen, metrics_text(state_));
  }
  // A last round's file stays, with its age, until there is something to replace it with.
  if (!options_.textfile.empty() && !fs::is_regular_file(options_.textfile)) {
    replace_file(options_.textfile, metrics_text(state_));
  }
}

bool Watch::run(const std::function<void(const std::vector<WatchEvent>&)>& tell, const std::function<void()>& idle) {
  const std::string url = endpoint_ ? endpoint_->url() : "";
  tell({{.what = WatchEventKind::started,
         .time = wall_time(),
         .text = fmt::format("a round every {:g}s{}", state_.interval, url.empty() ? "" : "; metrics at " + url),
         .details = {{"url", Json::or_null(url)}}}});
  while (!Interruption::happened()) {
    const auto next = Clock::now() + options_.interval;
    const auto events = round();
    if (!events) {
      break;
    }
    tell(*events);
    if (state_.rounds == options_.count) {
      return true;
    }
    while (Clock::now() < next && !Interruption::happened()) {
      std::this_thread::sleep_for(std::min<Seconds>(next - Clock::now(), Seconds(0.1)));
      idle();
    }
  }
  return false;
}

void Watch::follow_drains() {
  if (drained_) {
    plan_ = &drained_->look();
    judge_.follow(*plan_);
  }
}

RoundJudge::Outcome Watch::collect_and_judge() {
  follow_drains();
  folders_.begin();
  if (options_.from.empty()) {
    // The round before gives the first sample of counters, so only the first round takes two.
    const Seconds between =
        folders_.before().empty() ? std::clamp(options_.interval, Seconds(0.1), Seconds(2)) : Seconds{};
    take_snapshot({.access = options_.access, .areas = incident_areas(plan_, options_.access), .interval = between},
                  plan_, folders_.now());
  }
  follow_drains();
  RoundJudge::Outcome outcome = judge_.judge(folders_, wall_time(), state_);
  if (drained_) {
    drained_->excuse_transients(outcome.findings);
  }
  return outcome;
}

std::optional<std::vector<WatchEvent>> Watch::round() {
  const Clock::time_point start = Clock::now();
  RoundJudge::Outcome outcome;
  std::vector<WatchEvent> events;
  const std::string earlier_failure = std::exchange(state_.failure, {});
  const bool failed = !attempt("", events, [&] { outcome = collect_and_judge(); });
  if (failed && Interruption::happened()) {
    return std::nullopt;
  }
  const double now = wall_time();
  ++state_.rounds;
  if (failed) {
    ++state_.failed_rounds;
    state_.failure = events.back().text;
    judge_.forget(state_);
  }
  if (state_.failure == earlier_failure && round_events_ != RoundEvents::all) {
    events.clear();
  }
  if (std::ranges::any_of(state_.devices, [](const auto& each) { return each.second.fresh; })) {
    state_.last_success = now;
    if (drained_) {
      drained_->advance();
    }
  }
  RoundNews news{.time = now,
                 .changes = track_findings(state_, outcome.findings, now, options_.hold.count()),
                 .fabric = judge_.fabric()};
  events.insert(events.end(), news.changes.begin(), news.changes.end());
  if (!failed) {
    attempt("cannot save the snapshots: ", events, [&] { save(news, events); });
    attempt("cannot keep this round for the next: ", events, [&] { folders_.advance(outcome.answered); });
  }
  state_.round_seconds = std::round(Seconds(Clock::now() - start).count() * 1000) / 1000;
  log(news, events);
  attempt("", events, [&] { publish(); });
  const bool has_news = state_.rounds == 1 || !events.empty() || state_.failure != earlier_failure;
  if (round_events_ == RoundEvents::all || (round_events_ == RoundEvents::with_news && has_news)) {
    events.push_back({.what = WatchEventKind::round,
                      .time = now,
                      .text = round_text(state_) + ". " + coverage_text(state_.coverage),
                      .details = {{"round", state_.rounds},
                                  {"ok", !failed},
                                  {"open", state_.findings.size()},
                                  {"coverage", coverage_json(state_.coverage)}}});
  }
  return events;
}

void Watch::save(RoundNews& news, std::vector<WatchEvent>& events) const {
  Json::Array opened;
  for (const WatchEvent& event : news.changes) {
    if (event.what == WatchEventKind::opened && event.about && event.about->finding.severity < Severity::unknown) {
      opened.push_back(event_json(state_.fabric, event));
    }
  }
  if (!options_.output.empty() && !opened.empty()) {
    const std::string folder = save_incident(folders_, options_.output, news.time, std::move(opened), options_.keep);
    news.saved = folder;
    events.push_back({WatchEventKind::saved, news.time, folder, {}, {{"folder", folder}}});
  }
}

void Watch::log(const RoundNews& news, std::vector<WatchEvent>& events) {
  std::vector<WatchEvent> told_before;
  history_failed_ = history_ && !attempt("cannot write the history: ", history_failed_ ? told_before : events,
                                         [&] { history_.value().record(state_, news); });
}

void Watch::publish() {
  const std::string metrics = endpoint_ || !options_.textfile.empty() ? metrics_text(state_) : "";
  if (endpoint_) {
    endpoint_->publish(metrics);
  }
  if (!options_.textfile.empty()) {
    replace_file(options_.textfile, metrics);
  }
}

}  // namespace weft
