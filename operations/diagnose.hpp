#pragma once

// Triage from start to end: files in, ranked findings out.

#include "operations/discover.hpp"
#include "platforms/readings.hpp"
#include "triage/triage.hpp"

namespace weft {

/// The evidence of one incident.
struct IncidentFiles {
  std::vector<Path> paths;
  /// The same devices, earlier.
  std::vector<Path> baseline{};
  /// Seconds between the two, for files that do not say when they were taken.
  std::optional<double> interval{};
  /// As in `TriageContext`.
  std::optional<Moment> since{};
  std::optional<Moment> until{};
  Strings hosts{};
  /// As in `Intent`.
  std::vector<bool> selected{};
  /// As in `TriageContext`.
  std::vector<Finding> found{};
  std::vector<Finding> recalled{};
  Strings watched{};
  std::optional<JobHints> job{};
  /// A `RoundFilter` gives the baseline, from an earlier round.
  bool follows_round = false;
};

/// What triage found, and what it read.
struct Diagnosis {
  /// The likeliest cause first.
  std::vector<Finding> findings;
  /// When the evidence was taken, in UTC; empty if it does not say.
  std::string taken;
  std::size_t devices = 0;
  Strings kinds;
  /// Files and commands that gave nothing, each with the reason.
  std::vector<Evidence> unread;
  /// Its gaps are among the findings already.
  Coverage coverage{};
};

/// What to collect for `diagnose`. `plan` may be null.
std::vector<Area> incident_areas(const Plan* plan, const AccessOptions& access);

/// For an incident without a spec: the fabric that its snapshots show, if any. The baseline's is preferred, since a
/// link that has died is in no later LLDP table.
Discovered discover_incident(IncidentFiles files);

/// For a caller that judges round after round, and so knows which evidence is new. It gets each device, from several
/// threads, and hands to `judge` what is to count of it.
using RoundFilter =
    std::function<void(const Observation& device, const std::function<void(const Observation&)>& judge)>;

/// `plan` may be null. `also` sees each device's facts too, from several threads.
Diagnosis diagnose(const IncidentFiles& files, const Plan* plan,
                   const std::function<void(const Observation&)>& also = {}, const RoundFilter& filter = {});

}  // namespace weft
