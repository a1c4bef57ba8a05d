#include "operations/slurm_job.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <set>

#include "base/clock.hpp"
#include "base/host_list.hpp"
#include "base/pattern.hpp"
#include "base/process.hpp"
#include "base/scan.hpp"

namespace weft {
namespace {

constexpr std::size_t kMostTasksNamed = 8;

/// Slurm would print local times without their zone.
Process slurm_command(Strings arguments) {
  return {.arguments = std::move(arguments), .prepare = [] { setenv("SLURM_TIME_FORMAT", "%s", 1); }};
}

Process sacct_command(const std::string& id, const Strings& more) {
  Strings arguments{"sacct", "--jobs=" + id, "--allocations", "--noheader", "--parsable2"};
  append(arguments, more);
  return slurm_command(std::move(arguments));
}

/// Nothing for "Unknown" and "None".
std::optional<double> slurm_time(std::string_view text) {
  const std::optional<std::int64_t> seconds = parse_whole(trim(text));
  return seconds > 0 ? std::optional(static_cast<double>(*seconds)) : std::nullopt;
}

Strings slurm_hosts(std::string_view list) {
  return list.empty() || list == "(null)" || list == "None assigned" ? Strings{} : expand_host_list(list, {"Slurm"});
}

/// Slurm reuses ids. An earlier record is of the same job only if it ended in a way that lets a job start again.
bool may_run_again(const JobRun& run) { return is_among(run.state, "REQUEUED NODE_FAIL PREEMPTED RESIZING"); }

bool went_wrong(const JobRun& run) { return run.end && !is_among(run.state, "COMPLETED PREEMPTED"); }

/// Without the part of a heterogeneous job.
std::string whole_job_id(const JobRun& run) { return run.id.substr(0, run.id.find('+')); }

/// Where sbatch sends the output unless it is told otherwise.
std::string default_output(const JobRun& run) { return "slurm-" + whole_job_id(run) + ".out"; }

/// The parts of a heterogeneous job are one run, and so are a job's records before and after a change of size.
std::vector<JobRun> joined_runs(std::vector<JobRun> records) {
  std::vector<JobRun> runs;
  for (JobRun& record : records) {
    const bool is_part = !runs.empty() && runs.back().id != record.id && runs.back().start == record.start;
    if (!is_part && (runs.empty() || runs.back().state != "RESIZING")) {
      runs.push_back(std::move(record));
      continue;
    }
    JobRun& run = runs.back();
    if (!is_part || went_wrong(record)) {
      run.state = record.state;
    }
    run.end = run.end && record.end ? std::max(run.end, record.end) : std::nullopt;
    std::set<std::string> hosts(run.hosts.begin(), run.hosts.end());
    hosts.insert(record.hosts.begin(), record.hosts.end());
    run.hosts = {hosts.begin(), hosts.end()};
    run.outputs.insert(run.outputs.end(), record.outputs.begin(), record.outputs.end());
  }
  return runs;
}

/// The controller knows a job's files for some minutes after its end. The accounts have them since Slurm 24.05.
std::vector<Path> named_outputs(const JobRun& run, const std::vector<JobRun>& current) {
  std::vector<Path> files;
  for (const JobRun& each : current) {
    if (whole_job_id(each) == whole_job_id(run)) {
      files.insert(files.end(), each.outputs.begin(), each.outputs.end());
    }
  }
  if (!files.empty()) {
    return files;
  }
  const Outcome answer =
      run_processes({sacct_command(whole_job_id(run), {"--expand-patterns", "--format=WorkDir,StdOut,StdErr"})}, 1)[0];
  for (const std::string_view line : split(answer.output, '\n')) {
    const std::vector<std::string_view> fields = split(line, '|');
    if (!answer.ok() || fields.size() != 3) {
      continue;
    }
    const Path folder = fields[0];
    // A job may name only the file for its errors.
    files.push_back(folder / (fields[1].empty() ? default_output(run) : std::string(fields[1])));
    if (!fields[2].empty()) {
      files.push_back(folder / fields[2]);
    }
  }
  return files;
}

std::string run_text(const JobRun& run) {
  return fmt::format("{} on {}, from {} {}", run.state, fold_host_list(run.hosts), utc_text(run.start.value_or(0)),
                     run.end ? "until " + utc_text(*run.end) : "on");
}

double utc_offset_at(double time) {
  const auto seconds = static_cast<std::time_t>(time);
  std::tm local{};
  tzset();
  localtime_r(&seconds, &local);
  return static_cast<double>(local.tm_gmtoff);
}

}  // namespace

std::string read_job_id(const Argument& argument) {
  static const Pattern kId(R"(^[1-9]\d{0,9}(?:[_+]\d{1,10})?$)");
  if (!kId.is_in(argument.text)) {
    argument.refuse("the id of a Slurm job", "write 4211, or 4211_7 for a task of an array");
  }
  return argument.text;
}

std::vector<JobRun> read_sacct(std::string_view text) {
  static const Pattern kRecord(R"(^(\d[^|.]*)\|(\w+)[^|]*\|([^|]*)\|([^|]*)\|([^|]*)\|(.*)$)");
  std::vector<JobRun> runs;
  for (const std::string_view line : split(text, '\n')) {
    if (const auto fields = kRecord.find(trim(line))) {
      JobRun run{.id = std::string(fields->at(1)),
                 .state = std::string(fields->at(2)),
                 .hosts = slurm_hosts(fields->at(5)),
                 .start = slurm_time(fields->at(3)),
                 .end = slurm_time(fields->at(4))};
      run.outputs = {Path(fields->at(6)) / default_output(run)};
      runs.push_back(std::move(run));
    }
  }
  return runs;
}

std::vector<JobRun> read_scontrol(std::string_view text) {
  // A job's name and comment are its user's text. So only the first key of a line counts, or a fixed run of keys.
  static const Pattern kJob(R"(^JobId=(\d+)(?: ArrayJobId=(\d+) ArrayTaskId=(\S+))?)");
  static const Pattern kPart(R"(^JobId=\d+ HetJobId=(\d+) HetJobOffset=(\d+))");
  static const Pattern kTimes(R"(^StartTime=(\S+) EndTime=(\S+))");
  std::vector<JobRun> runs;
  for (const std::string_view line : split(text, '\n')) {
    const auto [key, value] = key_and_value(line, '=');
    if (const auto part = kPart.find(line)) {
      runs.push_back({.id = fmt::format("{}+{}", part->at(1), part->at(2))});
    } else if (const auto job = kJob.find(line)) {
      runs.push_back(
          {.id = job->at(2).empty() ? std::string(job->at(1)) : fmt::format("{}_{}", job->at(2), job->at(3))});
    } else if (runs.empty() || value.empty()) {
      continue;
    } else if (key == "JobState") {
      runs.back().state = words(value).front();
    } else if (key == "NodeList") {
      runs.back().hosts = slurm_hosts(words(value).front());
    } else if (key == "StdOut" || key == "StdErr") {
      runs.back().outputs.emplace_back(value);
    } else if (const auto times = kTimes.find(trim(line))) {
      // Until they have come, the start is a forecast and the end is the time limit.
      JobRun& run = runs.back();
      run.start = run.state == "PENDING" ? std::nullopt : slurm_time(times->at(1));
      run.end = is_among(run.state, "RUNNING SUSPENDED CONFIGURING STOPPED") ? std::nullopt : slurm_time(times->at(2));
    }
  }
  return runs;
}

SlurmJob choose_run(const std::string& id, std::vector<JobRun> runs) {
  std::ranges::stable_sort(runs, {}, [](const JobRun& run) { return std::pair(!run.start, run.start); });
  const auto has_not_run = [](const JobRun& run) { return !run.start || run.hosts.empty(); };
  std::set<std::string> tasks;
  Strings failed;
  for (const JobRun& run : runs) {
    if (!has_not_run(run) && tasks.insert(whole_job_id(run)).second && went_wrong(run)) {
      failed.push_back(run.id);
    }
  }
  if (tasks.size() > 1) {
    failed.resize(std::min(failed.size(), kMostTasksNamed));
    throw InputError({},
                     fmt::format("job {} is an array of {} tasks, each with its own hosts and times", id, tasks.size()),
                     failed.empty() ? "name one, as in --job " + *tasks.begin()
                                    : "name one of those that did not complete: " + join(failed, ", "));
  }
  const JobRun newest = runs.at(runs.size() - 1);
  std::erase_if(runs, has_not_run);
  runs = joined_runs(std::move(runs));
  if (runs.empty() || (has_not_run(newest) && newest.id == runs.back().id && !may_run_again(runs.back()))) {
    throw InputError({}, fmt::format("job {} has not run: it is {}", id, newest.state),
                     "if it was requeued, only sacct knows its earlier runs; give --hosts, --since and --until");
  }
  auto first = runs.end() - 1;
  while (first != runs.begin() && may_run_again(*(first - 1))) {
    --first;
  }
  runs.erase(runs.begin(), first);
  const auto wrong = std::find_if(runs.rbegin(), runs.rend(), went_wrong);
  const auto chosen = wrong == runs.rend() ? runs.end() - 1 : wrong.base() - 1;
  SlurmJob job{std::move(*chosen)};
  runs.erase(chosen);
  job.others = std::move(runs);
  return job;
}

SlurmJob ask_slurm(const std::string& id) {
  const std::vector<Outcome> answers =
      run_processes({sacct_command(id, {"--duplicates", "--format=JobID,State,Start,End,NodeList,WorkDir"}),
                     slurm_command({"scontrol", "show", "job", id})},
                    2);
  const Outcome& accounts = answers[0];
  const Outcome& controller = answers[1];
  const std::vector<JobRun> recorded = read_sacct(accounts.ok() ? accounts.output : "");
  const std::vector<JobRun> current = read_scontrol(controller.ok() ? controller.output : "");
  if (recorded.empty() && current.empty()) {
    const auto said = [](const Outcome& answer) { return answer.ok() ? "no such job" : answer.problem(); };
    throw InputError(
        {}, fmt::format("cannot find job {} (sacct: {}; scontrol: {})", id, said(accounts), said(controller)),
        "without accounting, Slurm forgets a job minutes after its end; give --hosts, --since and --until");
  }
  SlurmJob job = choose_run(id, recorded.empty() ? current : recorded);
  if (std::vector<Path> files = named_outputs(job.run, current); !files.empty()) {
    job.run.outputs = std::move(files);
  }
  return job;
}

Strings add_job(const SlurmJob& job, IncidentFiles& files) {
  const JobRun& run = job.run;
  Strings notes{fmt::format("Job {}: {}.", whole_job_id(run), run_text(run))};
  for (const JobRun& other : job.others) {
    notes.push_back(fmt::format("Another run, not judged: {}.", run_text(other)));
  }
  if (files.hosts.empty()) {
    files.hosts = run.hosts;
  }
  if (!files.since) {
    files.since = {LogClock::utc, run.start.value_or(0)};
  }
  if (!files.until && run.end) {
    files.until = {LogClock::utc, *run.end};
  }
  JobHints& hints = files.job.emplace();
  hints.utc_offset = utc_offset_at(run.end.value_or(unix_time()));
  for (const Path& output : std::set<Path>(run.outputs.begin(), run.outputs.end())) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(output, ignored) || access(output.c_str(), R_OK) != 0) {
      notes.push_back(fmt::format("Its output was not read: {} is not a file to be read here.", output.string()));
      continue;
    }
    hints.outputs.push_back(output.filename());
    const auto is_it = [&](const Path& path) { return std::filesystem::equivalent(path, output, ignored); };
    if (std::filesystem::file_size(output, ignored) > 0 && std::ranges::none_of(files.paths, is_it)) {
      files.paths.push_back(output);
    }
  }
  return notes;
}

}  // namespace weft
