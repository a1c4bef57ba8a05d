#pragma once

#include "model/findings/ids.hpp"

namespace weft {

/// The part that a kind of finding is about.
enum class FindingSubject : std::uint8_t {
  other,
  /// The physical link: its cable, modules and carrier.
  cable,
  /// A setting that both ends of a link must share, so that either end can report the one fault.
  link_setting,
  /// The routing session over a link.
  session,
};

/// How far from a fault its effect can show.
enum class EffectReach : std::uint8_t {
  /// On the same port or link.
  port,
  machine,
  /// On any connection that may cross the faulty part.
  path,
  anywhere,
};

/// A finding that another can cause.
struct FindingEffect {
  FindingId id{};
  EffectReach reach = EffectReach::machine;
};

/// What triage makes of a host check's finding, which may be much older than the incident.
enum class TriageUse : std::uint8_t {
  /// Many a working host has it, on a port or in a program that nobody uses. It yields to a fault.
  suspect,
  /// It costs speed whenever it is there.
  always,
  /// Without a spec it is the owner's choice, unless it explains another finding.
  only_as_cause,
  /// It causes no incident.
  never,
};

/// A row of the table of findings: all that weft knows about an id, whichever rule reports it.
struct FindingKind {
  FindingId id{};
  /// What was found, as one sentence.
  std::string_view meaning;
  /// Why it matters.
  std::string_view why;
  /// What to do, in general; a finding's own `fix` names the parts. Numbered lines are a runbook.
  std::string_view fix;
  FindingSubject subject = FindingSubject::other;
  /// Triage lists the lowest first: hardware is near 100, and mere symptoms are above 400.
  int rank = 375;
  std::vector<FindingEffect> effects{};
  TriageUse in_triage = TriageUse::suspect;
  /// It can show for a moment while the fabric's routes are moving.
  bool of_routes = false;
};

/// The whole table, in order of id.
const std::vector<FindingKind>& finding_kinds();
const FindingKind& kind_of(FindingId id);

}  // namespace weft
