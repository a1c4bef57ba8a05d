#include "model/coverage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/host_list.hpp"

namespace weft {
namespace {

constexpr std::size_t kMostGapLines = 8;

/// How a kind of gap is reported.
struct GapWords {
  std::string_view gist;
  std::string_view fix;
};

/// By `GapKind`.
constexpr std::array<GapWords, 9> kGapWords{{
    {"is in the spec, but not in the evidence", "Collect from them, or select the devices to judge with --devices."},
    {"is silent", "Check that it is running, and that 'weft collect' reaches it."},
    {"refused or failed a command", "Collect again, with --sudo where the command needs root."},
    {"has a file that is cut short, damaged or gone", "Collect or copy the file again, in full."},
    {"has a file that weft does not understand", "Read the file yourself, or leave it out if it is no evidence."},
    {"lacks evidence that is expected of it", "Collect from it again with 'weft collect'."},
    {"has no earlier sample in the baseline", "Give a baseline that has it, taken before this evidence."},
    {"has evidence that is out of date", "Collect from it again."},
    {"has evidence that belongs elsewhere", "Check the spec and the names of folders and files, and collect again."},
}};

Finding unknown_finding(std::string summary, std::string_view fix) {
  return {.id = FindingId::evidence_missing,
          .severity = Severity::unknown,
          .summary = std::move(summary),
          .fix = std::string(fix)};
}

bool cites(const Finding& finding, const Evidence& reason) {
  return std::ranges::any_of(finding.evidence, [&](const Evidence& line) { return line.text.ends_with(reason.text); });
}

void cite_gap(const Gap& gap, Finding& finding) {
  if (!gap.source.text.empty() && finding.evidence.size() < kMostGapLines &&
      (finding.scope == name_of(gap.kind) || !cites(finding, gap.source))) {
    finding.evidence.push_back(gap.source);
  }
}

Finding finding_of_gap(const Gap& gap) {
  const GapWords& words = kGapWords.at(static_cast<std::size_t>(gap.kind));
  Finding finding =
      unknown_finding(fmt::format("{} {}", gap.device.empty() ? "the input" : gap.device, words.gist), words.fix);
  finding.device = gap.device;
  finding.scope = name_of(gap.kind);
  finding.gist = gap.device.empty() ? "" : words.gist;
  return finding;
}

Finding nothing_checked(const Coverage& coverage) {
  std::string summary = "no check applies to this evidence";
  if (coverage.understood == 0) {
    summary = coverage.seen == 0 ? "there is no evidence to judge" : "weft understood none of these files";
  }
  return unknown_finding(summary, "Give it dmesg, job logs, counters or a snapshot from 'weft collect'.");
}

}  // namespace

void Coverage::count(const Verdict& verdict) {
  Tally sum;
  for (const auto& [check, tally] : verdict.checks) {
    sum += tally;
  }
  // A rule for fragments of output speaks only of a fault, and has no subjects to count.
  const auto is_fault = [](const Finding& finding) { return finding.severity < Severity::unknown; };
  if (sum.failed == 0 && std::ranges::any_of(verdict.findings, is_fault)) {
    sum.failed = 1;
  }
  checks += sum;
}

void report_gaps(const Coverage& coverage, std::vector<Finding>& findings) {
  const std::size_t judged = findings.size();
  std::map<std::string, std::size_t> said;
  for (std::size_t i = 0; i < judged; ++i) {
    if (findings[i].id == FindingId::evidence_missing && findings[i].severity == Severity::unknown &&
        !findings[i].device.empty()) {
      said.emplace(findings[i].device, i);
    }
  }
  std::map<std::pair<std::string, GapKind>, std::size_t> places;
  Strings absent;
  for (const Gap& gap : coverage.gaps) {
    if (gap.kind <= GapKind::incomplete && said.contains(gap.device)) {
      cite_gap(gap, findings[said.at(gap.device)]);
    } else if (gap.kind == GapKind::absent) {
      absent.push_back(gap.device);
    } else if (gap.kind != GapKind::unrecognised || coverage.understood > 0) {
      const auto [place, is_new] = places.try_emplace({gap.device, gap.kind}, findings.size());
      if (is_new) {
        findings.push_back(finding_of_gap(gap));
      }
      cite_gap(gap, findings[place->second]);
    }
  }
  // Files that belong elsewhere were set aside, which is why the rules miss them.
  for (Finding& finding : std::span(findings).first(judged)) {
    const auto misfiled = places.find({finding.device, GapKind::misfiled});
    if (finding.id == FindingId::evidence_missing && !finding.caused_by && misfiled != places.end() &&
        std::ranges::any_of(findings[misfiled->second].evidence,
                            [&](const Evidence& reason) { return cites(finding, reason); })) {
      finding.caused_by = misfiled->second;
    }
  }
  if (!absent.empty()) {
    Finding& finding = findings.emplace_back(finding_of_gap({.kind = GapKind::absent}));
    finding.summary = fmt::format("there is no evidence of {} of the spec: {}", count_of(std::ssize(absent), "device"),
                                  fold_host_list(absent));
  }
  const auto speaks = [](const Finding& finding) {
    return finding.severity == Severity::error || finding.severity == Severity::unknown;
  };
  if (coverage.checked() == 0 && std::ranges::none_of(findings, speaks)) {
    findings.push_back(nothing_checked(coverage));
  }
  const auto is_harmless = [](const Finding& finding) {
    return finding.severity == Severity::info && !finding.caused_by;
  };
  const auto harmless = static_cast<std::size_t>(std::ranges::find_if(findings, is_harmless) - findings.begin());
  const auto goes_last = [&](std::size_t i) { return i >= harmless && i < judged; };
  reorder(findings, [&](std::size_t a, std::size_t b) { return !goes_last(a) && goes_last(b); });
}

}  // namespace weft
