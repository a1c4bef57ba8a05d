#include <fmt/core.h>

#include <algorithm>

#include "validator/links/judged.hpp"

namespace weft {
namespace {

constexpr std::size_t kPortsNamed = 3;

/// What a check lacks, by `EndOutcome::absent`, `unsure` and `idle`.
constexpr std::array<std::array<std::string_view, 3>, kLinkChecks> kLacking{{
    {"light levels", "thresholds for light", "light on lanes that may be unused"},
    {"module temperature", "thresholds for temperature"},
    {"bit error ratio", "bit error ratio", "link to measure errors on, as the port is down"},
    {"error counters", "unbroken pair of samples to tell new errors from old"},
    {"count of link downs", "unbroken pair of samples to tell new link downs from old"},
}};

constexpr std::string_view kCollectLinks =
    "Collect the device's transceiver data and counters; on a host, modules need root.";
constexpr std::string_view kSoakAgain =
    "Totals may be old, and a restart or a clear loses them. Collect again after a soak, and give this snapshot as "
    "--baseline.";
constexpr std::string_view kCheckIdlePort =
    "If the port should carry traffic, check its cable and its far end. A spec says which ports should.";

}  // namespace

void count_and_name_gaps(const JudgedDevice& device, Verdict& verdict) {
  Strings gists;
  Strings gaps;
  bool any_known = false;
  std::string_view fix = kCollectLinks;
  for (std::size_t check = 0; check < kLinkChecks; ++check) {
    Tally& tally = verdict.tally(name_of(static_cast<LinkCheck>(check)));
    std::array<Strings, 3> lacking;
    for (const JudgedPort& port : device.ports) {
      const EndOutcome outcome = port.end.outcomes.at(check);
      any_known = any_known || (outcome != EndOutcome::absent && outcome != EndOutcome::skipped);
      // Without a spec, nothing says that a port has a module or FEC at all.
      if (outcome == EndOutcome::skipped || (outcome == EndOutcome::absent && port.id == kNo<PortId>)) {
        ++tally.skipped;
      } else if (outcome <= EndOutcome::idle) {
        ++tally.unknown;
        lacking.at(static_cast<std::size_t>(outcome)).push_back(port.name.empty() ? "an unnamed port" : port.name);
      } else {
        ++(outcome == EndOutcome::passed ? tally.passed : tally.failed);
      }
    }
    for (std::size_t kind = 0; kind < lacking.size(); ++kind) {
      if (!lacking.at(kind).empty()) {
        gists.push_back("no " + std::string(kLacking.at(check).at(kind)));
        if (kind == static_cast<std::size_t>(EndOutcome::idle)) {
          fix = kCheckIdlePort;
        } else if (kind == static_cast<std::size_t>(EndOutcome::unsure) &&
                   check >= static_cast<std::size_t>(LinkCheck::errors) && fix != kCheckIdlePort) {
          fix = kSoakAgain;
        }
        gaps.push_back(fmt::format("{} ({})", gists.back(), first_few(lacking.at(kind), kPortsNamed)));
      }
    }
  }
  const bool damaged = !device.problems.empty() && device.problems.front().line > 0;
  const bool unplanned = device.id == kNo<DeviceId>;
  if (!any_known && (unplanned || !gaps.empty())) {
    gaps = gists = {"no evidence about its links"};
  } else if (gaps.empty() && damaged && unplanned) {
    gaps = gists = {"evidence that cannot be read"};
  } else if (gaps.empty()) {
    return;
  }
  const std::string file = damaged ? "; " + device.problems.front().file + " is damaged or cut short" : "";
  verdict.findings.push_back({.id = FindingId::evidence_missing,
                              .severity = Severity::unknown,
                              .device = device.name,
                              .summary = fmt::format("{} has {}{}", device.name, join(gaps, "; "), file),
                              .fix = std::string(fix),
                              .evidence = device.problems,
                              .scope = "links",
                              .gist = "has " + join(gists, "; ")});
}

}  // namespace weft
