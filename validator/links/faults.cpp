#include <fmt/core.h>

#include <algorithm>

#include "validator/links/judged.hpp"

namespace weft {
namespace {

FindingId id_of(Symptom symptom) {
  if (symptom == Symptom::flaps) {
    return FindingId::link_flap;
  }
  return symptom >= Symptom::ratio_before_fec ? FindingId::link_errors : FindingId::module_fault;
}

/// Whether the far module's own weakness accounts for every lane that is weak here.
bool far_end_is_weak(const Complaint& here, const LinkSide& far) {
  const Complaint* weak = far.has(Symptom::weak_transmit);
  return far.has(Symptom::no_module) != nullptr || (weak != nullptr && (here.lanes & ~weak->lanes) == 0);
}

/// A flap is one finding for both ends. A device that restarts takes its links down, which is no fault of theirs.
void merge_flaps(const JudgedLink& pair) {
  const auto is_new = [&](std::size_t near) {
    const Complaint* flap = pair.sides.at(near).has(Symptom::flaps);
    return flap != nullptr && flap->basis == Basis::delta;
  };
  for (const std::size_t near : {0, 1}) {
    if (const JudgedPort* far = pair.sides.at(1 - near).port; is_new(near) && far != nullptr && far->end.restarted) {
      pair.sides.at(near).withdraw(Symptom::flaps);
      pair.sides.at(near).port->end.outcome(LinkCheck::flaps) = EndOutcome::unsure;
    }
  }
  const std::size_t near = is_new(1) && !is_new(0) ? 1 : 0;
  Complaint* kept = pair.sides.at(near).has(Symptom::flaps);
  if (const Complaint* other = pair.sides.at(1 - near).has(Symptom::flaps); kept != nullptr && other != nullptr) {
    kept->severity = std::min(kept->severity, other->severity);
    kept->evidence.insert(kept->evidence.end(), other->evidence.begin(), other->evidence.end());
    pair.sides.at(1 - near).withdraw(Symptom::flaps);
  }
}

void blame_weak_light(const Complaint& complaint, const LinkSide& far, const std::string& far_name, Finding& finding) {
  if (far_end_is_weak(complaint, far)) {
    finding.gist += ", as the far end sends too little";
    finding.fix = fmt::format("Fix the module in {} first; the fibre may be sound.", far_name);
  } else if (far.port != nullptr && far.port->end.transmit) {
    finding.gist += ", though the far end sends enough";
    finding.fix = fmt::format(
        "Inspect and clean the fibre's connectors here, at {} and at any panel between; if the light stays low, "
        "replace the fibre.",
        far_name);
    if (far.has(Symptom::weak_transmit) == nullptr) {
      finding.evidence.push_back(far.port->end.transmit->source);
    }
  } else {
    finding.gist += ", and what the far end sends is not known";
    finding.fix = fmt::format(
        "Only this end is known. Read the module in {}: if it sends too little, replace it; if not, clean the "
        "fibre's connectors at both ends.",
        far_name);
  }
}

std::string fix_for(Symptom symptom, const LinkSide& side, const std::string& far) {
  const std::string here = side.text();
  switch (symptom) {
    case Symptom::no_module:
      return fmt::format("Plug in or reseat the module in {}.", here);
    case Symptom::temperature:
      return fmt::format("Check the airflow and fans around {}; if the modules beside it are well, replace it.", here);
    case Symptom::voltage:
      return fmt::format("Reseat the module in {}; if others there show the same, check the device's power.", here);
    case Symptom::weak_transmit:
      return fmt::format("Check that {} is enabled, then replace its module; cleaning will not help.", here);
    case Symptom::module_state:
    case Symptom::strong_transmit:
      return fmt::format("Reseat the module in {}, and replace it if that does not help.", here);
    case Symptom::strong_receive:
      return fmt::format("Check that the module in {} is of the same kind; a long-reach one needs an attenuator.", far);
    default:
      return fmt::format(
          "Reseat the cable at {} and at {}, and clean it if it is fibre. If the fault stays, replace the cable, "
          "then the module at {}, then the one here.",
          here, far, far);
  }
}

Finding link_finding(const Complaint& complaint, const JudgedLink& pair, std::size_t near, const Fabric* fabric) {
  const LinkSide& side = pair.sides.at(near);
  const LinkSide& far = pair.sides.at(1 - near);
  std::string far_name = far.port != nullptr ? far.text() : "the far end";
  if (pair.link != nullptr) {
    far_name = fabric->describe(near == 0 ? pair.link->b : pair.link->a);
  }
  Finding finding{.id = id_of(complaint.symptom),
                  .severity = complaint.severity,
                  .device = side.device->name,
                  .port = side.port->name,
                  .links = pair.link != nullptr ? Strings{fabric->link_id(*pair.link)} : side.port->links,
                  .fix = fix_for(complaint.symptom, side, far_name),
                  .evidence = complaint.evidence,
                  .scope = complaint.is_scoped ? name_of(complaint.symptom) : "",
                  .expected = complaint.expected,
                  .observed = complaint.observed,
                  .gist = complaint.gist,
                  .basis = complaint.basis};
  if (complaint.symptom == Symptom::weak_receive) {
    blame_weak_light(complaint, far, far_name, finding);
  } else if (complaint.symptom == Symptom::flaps && complaint.basis == Basis::total) {
    finding.fix.insert(0, "Rule out that someone reset it as often. ");
  }
  const bool of_light = complaint.symptom >= Symptom::weak_transmit && complaint.symptom <= Symptom::strong_receive;
  if (pair.link != nullptr && pair.link->medium == Medium::aoc && of_light) {
    finding.fix = fmt::format("Replace cable {}: an active optical cable has no connector to clean.",
                              fabric->cable_id(*pair.link));
  }
  finding.summary = fmt::format("{} {} ({})", side.text(), finding.gist, finding.observed);
  return finding;
}

}  // namespace

void report_link(const JudgedLink& pair, const Fabric* fabric, std::vector<Finding>& findings) {
  merge_flaps(pair);
  std::optional<std::size_t> cause;
  std::array<std::optional<std::size_t>, 2> weak_sender;
  for (auto symptom = Symptom::no_module; symptom <= Symptom::flaps;
       symptom = static_cast<Symptom>(static_cast<int>(symptom) + 1)) {
    for (const std::size_t near : {0, 1}) {
      const Complaint* complaint = pair.sides.at(near).has(symptom);
      if (complaint == nullptr) {
        continue;
      }
      Finding finding = link_finding(*complaint, pair, near, fabric);
      const std::size_t index = findings.size();
      if (symptom == Symptom::weak_receive && far_end_is_weak(*complaint, pair.sides.at(1 - near))) {
        finding.caused_by = weak_sender.at(1 - near);
      } else if (symptom >= Symptom::ratio_before_fec) {
        finding.caused_by = cause;
      }
      if (symptom == Symptom::weak_transmit || symptom == Symptom::no_module) {
        weak_sender.at(near) = index;
      }
      if (!cause && finding.severity == Severity::error && symptom != Symptom::flaps) {
        cause = index;
      }
      findings.push_back(std::move(finding));
    }
  }
}

}  // namespace weft
