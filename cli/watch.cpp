#include "watch/watch.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "base/clock.hpp"
#include "cli/access_options.hpp"
#include "deploy/journal.hpp"
#include "watch/history.hpp"
#include "watch/live_table.hpp"

namespace weft {
namespace {

constexpr std::ptrdiff_t kEventsKept = 16;
constexpr double kLongestTime = 604'800;

struct WatchCommandOptions : Invocation {
  std::optional<Path> spec;
  WatchOptions how;
  bool no_history = false;
  bool plain = false;
  bool strict = false;

  WatchCommandOptions() {
    declare(
        {{"SPEC", "", "The fabric's YAML spec; without one, --devices or this machine", &spec},
         {"--interval", "TIME", "From one round to the next; 30s by default", within(&how.interval, 0.01, kLongestTime),
          Occurs::not_empty},
         {"--count", "N", "Stop after this many rounds, and exit by what is open", within(&how.count, 1, 1'000'000'000),
          Occurs::not_empty},
         {"--from", "DIR", "Read this folder, which something else refreshes, and collect nothing",
          Binding::by<&Field::line>(&how.from), Occurs::not_empty},
         {"--listen", "[ADDRESS:]PORT", "Serve /metrics; on loopback unless an address is given", &how.listen},
         {"--textfile", "FILE", "Write the metrics here, for node_exporter", Binding::by<&Field::line>(&how.textfile),
          Occurs::not_empty},
         {"--no-port-metrics", "", "Export no series for each link, port or BGP session", &how.no_port_metrics},
         output_parameter(Binding::by<&Field::line>(&how.output), "Save the snapshots before and at each new fault",
                          Occurs::not_empty),
         {"--keep", "N", "How many of those to keep; 20 by default", within(&how.keep, 1, 100'000), Occurs::not_empty},
         {"--history", "DIR", "Log the findings here; by default NAME.history, beside the spec",
          Binding::by<&Field::line>(&how.history), Occurs::not_empty},
         {"--no-history", "", "Keep no such log", &no_history},
         {"--hold", "TIME", "A finding clears once it has been gone this long; 1m by default",
          within(&how.hold, 0, kLongestTime), Occurs::not_empty},
         {"--log-window", "TIME", "How long a new line of a log counts; 15m by default",
          within(&how.log_window, 0, kLongestTime), Occurs::not_empty},
         {"--plain", "", "A line for each event, even on a terminal", &plain},
         {"--strict", "", "With --count, exit with 1 on a warning", &strict}});
    declare_access(*this, how.access);
    declare({local_parameter(how.access), lab_of_parameter(how.access)});
  }
};

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && terminal != nullptr && std::string_view(terminal) != "dumb";
}

/// It changes no mode of the terminal, so there is nothing to restore, and the last table stays.
void redraw(const WatchState& state, const std::vector<WatchEvent>& recent) {
  winsize size{};
  const bool has_size = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 1;
  Page page = new_page();
  print_live_table(page, state, recent, unix_time(), has_size ? Screen{size.ws_row, size.ws_col - 1U} : Screen{});
  print("\x1b[H" + replace_all(page.text(), "\n", "\x1b[K\n") + "\x1b[J");
}

/// As `Watch::run`, with a table that is drawn again after each round and each second.
bool watch_live(Watch& watch) {
  std::vector<WatchEvent> recent;
  std::chrono::steady_clock::time_point drawn;
  const auto tell = [&](const std::vector<WatchEvent>& events) {
    recent.insert(recent.end(), events.begin(), events.end());
    recent.erase(recent.begin(), recent.end() - std::min(std::ssize(recent), kEventsKept));
    redraw(watch.state(), recent);
    drawn = std::chrono::steady_clock::now();
  };
  return watch.run(tell, [&] {
    if (std::chrono::steady_clock::now() - drawn >= Seconds(1)) {
      tell({});
    }
  });
}

/// As `Watch::run`, with a line for each event.
bool watch_lines(Watch& watch, bool as_json) {
  const auto tell = [&](const std::vector<WatchEvent>& events) {
    for (const WatchEvent& event : events) {
      Page page = new_page();
      print_event(page, event);
      print(as_json ? event_json(watch.state().fabric, event).dump() + "\n" : page.text());
    }
  };
  return watch.run(tell, [] {});
}

int watch_exit_code(const WatchState& state, bool strict) {
  std::vector<Finding> findings;
  findings.reserve(state.findings.size());
  for (const OpenFinding& open : state.findings) {
    findings.push_back(open.finding);
  }
  const int code = exit_code(findings, strict);
  return code == kExitOk && !state.is_covered() ? kExitUnknown : code;
}

bool can_write_folder(const Path& folder) {
  std::error_code ignored;
  if (std::filesystem::exists(folder, ignored)) {
    return std::filesystem::is_directory(folder, ignored) && access(folder.c_str(), W_OK) == 0;
  }
  return access(std::filesystem::absolute(folder).parent_path().c_str(), W_OK) == 0;
}

/// A history that nobody asked for must not make a watch fail, as it would beside a spec in /etc.
WatchOptions with_history(const WatchCommandOptions& call) {
  call.refuse_together(&call.no_history, &call.how.history);
  WatchOptions options = call.how;
  if (call.spec && !call.no_history && options.history.empty()) {
    const Path beside = history_path(records_of(*call.spec, options.access.lab && options.from.empty()));
    if (options.is_in_source(beside)) {
      fmt::print(stderr, "No history is kept, since the spec is inside the folder of --from. Give --history DIR.\n");
    } else if (!can_write_folder(beside)) {
      fmt::print(stderr, "No history is kept, since {} cannot be written. Give --history DIR.\n",
                 printable(beside.string()));
    } else {
      options.history = beside;
    }
  }
  return options;
}

int run_watch(const WatchCommandOptions& call) {
  const AccessOptions& access = call.how.access;
  for (const Strings* selector : {&access.devices, &access.racks, &access.roles}) {
    if (call.has(selector) && !call.how.from.empty() && !call.spec) {
      throw InputError({}, call.argument(selector)->name + " with --from needs a spec");
    }
  }
  const std::unique_ptr<Plan> plan = call.spec ? std::make_unique<Plan>(undrained_plan(*call.spec)) : nullptr;
  const bool live = !call.wants_json() && !call.plain && can_redraw();
  const RoundEvents in_text = live ? RoundEvents::none : RoundEvents::with_news;
  const Interruption interruption;
  WatchOptions options = with_history(call);
  options.read_drains = [&] {
    const Path records = records_of(call.spec.value(), access.lab);
    const Path journal = journal_path(records);
    const std::vector<Run> runs = Journal::is_open(journal) ? read_journal(journal) : std::vector<Run>{};
    const bool is_changing =
        !runs.empty() && (runs.back().kind == RunKind::drain || runs.back().kind == RunKind::undrain);
    return DrainsNow{read_drains(drains_path(records)), is_changing};
  };
  Watch watch(std::move(options), plan.get(), call.wants_json() ? RoundEvents::all : in_text);
  // A reader that goes away is then an error, and the scratch folder is removed. Programs that weft starts would
  // inherit SIG_IGN, but not a handler.
  std::signal(SIGPIPE, [](int /*number*/) {});
  const bool finished = live ? watch_live(watch) : watch_lines(watch, call.wants_json());
  return finished ? watch_exit_code(watch.state(), call.strict) : kExitOk;
}

}  // namespace

std::vector<Command> watch_commands() {
  return {{"watch", "Collect and triage again and again, and export metrics",
           "weft watch cluster.yaml --listen 9477 -o incidents", run_watch}};
}

}  // namespace weft
