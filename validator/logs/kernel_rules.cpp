// What the kernel and switches log of GPUs, NICs and links. The deepest causes come first, so later rules can find
// them.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/scan.hpp"
#include "model/findings/threshold.hpp"
#include "validator/logs/node.hpp"

namespace weft {
namespace {

using enum EventKind;

const Threshold kTwoLinkDownsGap{FindingId::link_flap, 600, "s",
                                 "In a log, two link-down events less than this apart are a flap."};
const Threshold kMeanLinkDownGap{
    FindingId::link_flap, 43'200, "s",
    "In a log, three or more link-down events less than this apart on average are a flap."};
constexpr int kXidOffTheBus = 79;
constexpr int kXidRecoveryNote = 154;

struct XidMeaning {
  Severity severity;
  std::string_view text;
};

/// Xid 74, and from the fifth generation of NVLink on, 144 to 150.
bool is_nvlink_xid(std::int64_t number) { return number == 74 || (number >= 144 && number <= 150); }

/// From NVIDIA's catalogue of Xid errors.
XidMeaning xid_meaning(int number) {
  static const std::map<int, XidMeaning> kKnown{
      {13, {Severity::warning, "a graphics exception, usually the program's"}},
      {31, {Severity::warning, "a page fault, usually the program's"}},
      {43, {Severity::warning, "a program's own fault"}},
      {45, {Severity::info, "a clean-up after a program was ended"}},
      {48, {Severity::error, "a double-bit ECC error"}},
      {63, {Severity::warning, "memory was retired"}},
      {64, {Severity::error, "memory could not be retired"}},
      {kXidOffTheBus, {Severity::error, "the GPU fell off the bus"}},
      {92, {Severity::warning, "many single-bit ECC errors"}},
      {94, {Severity::warning, "a contained memory error"}},
      {95, {Severity::error, "an uncontained memory error"}},
      {119, {Severity::error, "the GPU's system processor stopped answering"}},
      {120, {Severity::error, "the GPU's system processor failed"}},
      {kXidRecoveryNote, {Severity::info, "a note of the recovery that is needed"}}};
  if (is_nvlink_xid(number)) {
    return {Severity::error, "an NVLink error"};
  }
  return kKnown.contains(number) ? kKnown.at(number) : XidMeaning{Severity::error, "see NVIDIA's catalogue"};
}

void nvlink_faults(Node& node) {
  const Entries faults = only(node.events({nvlink_fault, xid}), [&](const Entry& entry) {
    return entry.first.kind == xid ? is_nvlink_xid(entry.first.number(EventField::xid)) : !node.outlived(entry);
  });
  for (const auto& [subject, entries] : node.grouped(faults, By::machine)) {
    const Entries of_switches = with_field(of_kind(entries, nvlink_fault), EventField::xid);
    LogFinding said{.id = FindingId::nvlink_fault,
                    .gist = "NVLink, an NVSwitch or the fabric manager failed",
                    .fix =
                        "This is not the Ethernet fabric. Read 'systemctl status nvidia-fabricmanager' and "
                        "'nvidia-smi nvlink -s'. Stop the fabric manager, reset the GPUs, and start it again. If "
                        "only NVLink SHARP fails, NCCL_NVLS_ENABLE=0 does without it."};
    if (!of_switches.empty()) {
      said.detail = fmt::format(": SXid {}", of_switches.front()->first.field(EventField::xid));
    }
    if (const std::string& pci = entries.front()->first.pci; !pci.empty()) {
      said.detail += " at " + pci;
    }
    if (of_switches.size() == entries.size() && with_field(entries, EventField::fatal).empty()) {
      said.severity = Severity::warning;
      said.gist = "an NVSwitch reported an error that is not fatal";
    }
    node.report(subject, entries, said);
  }
}

void gpu_errors(Node& node) {
  const auto number = [](const Entry* entry) {
    return leading_int(entry->first.field(EventField::xid)).value_or(kXidOffTheBus);
  };
  for (const auto& [subject, entries] : node.grouped(node.events({xid}), By::card)) {
    const auto severity = [&](const Entry* entry) { return xid_meaning(number(entry)).severity; };
    const int gravest = number(std::ranges::min(entries, {}, severity));
    const XidMeaning meaning = xid_meaning(gravest);
    LogFinding said{
        .id = FindingId::gpu_xid,
        .severity = gravest == kXidRecoveryNote ? Severity::warning : meaning.severity,
        .gist = fmt::format("Xid {}: {}", gravest, meaning.text),
        .fix = "Run the program under compute-sanitizer; suspect the GPU only if other programs meet it too."};
    if (meaning.severity == Severity::error) {
      said.fix =
          "Drain the host, save nvidia-bug-report.sh, and reset the GPU or power-cycle. This is not the network.";
    }
    if (gravest == kXidOffTheBus) {
      said.caused_by = node.find(FindingId::pcie_aer_uncorrectable, {subject.device});
    }
    node.report(subject, entries, said);
  }
  node.report_each(node.events({gpu_fault}), By::card,
                   {.id = FindingId::gpu_fault,
                    .gist = "the GPU hung or failed",
                    .fix = "Drain the host and run the GPU vendor's diagnostics."},
                   bracketed_details);
}

std::string firmware_fix(const Strings& reasons, bool offline) {
  if (contains(lower(join(reasons, " ")), "temperature")) {
    return "Check the airflow over the card, then reset it.";
  }
  if (offline) {
    return "The card is not answering on PCIe at all: look in the BMC's event log, then reseat it.";
  }
  return "Drain the host, save 'devlink health dump show' for the vendor, then reset the card or power-cycle.";
}

/// Every function of a card repeats its firmware's report, and a card that PCIe has cut off only seems to have one.
void firmware_faults(Node& node) {
  const bool offline = node.has({pci_offline, pci_error_handler});
  for (const auto& [subject, entries] : node.grouped(node.events({firmware_fault, firmware_timeout}), By::card)) {
    auto pcie = node.find(FindingId::pcie_aer_uncorrectable, subject);
    if (!pcie && offline) {
      pcie = node.find(FindingId::pcie_aer_uncorrectable, {subject.device});
    }
    if (pcie) {
      node.report(subject, entries,
                  {.id = FindingId::firmware_fault,
                   .severity = Severity::info,
                   .gist = "the driver lost its firmware when PCIe failed",
                   .caused_by = pcie});
      continue;
    }
    std::int64_t episodes = 0;
    for (const Entry* entry : entries) {
      episodes = std::max(episodes, entry->second.episodes);
    }
    node.report(subject, entries,
                {.id = FindingId::firmware_fault,
                 .gist = of_kind(entries, firmware_fault).empty() ? "the NIC's firmware stopped answering"
                                                                  : "the NIC's firmware reported a fault",
                 .detail = bracketed_details(entries) + (episodes > 1 ? how_often(episodes, {}) : ""),
                 .fix = firmware_fix(details_of(entries), offline)});
  }
}

/// A module's flag may be of the past, or of an unused lane, so it yields to a level that can be held to its threshold.
bool is_measured(const Node& node, std::string_view alarm) {
  constexpr std::array<std::string_view, kQuantities> kWords{"rx", "power", "bias", "temperature", ""};
  const std::string name = lower(alarm);
  const auto quantity = static_cast<Quantity>(
      std::ranges::find_if(kWords, [&](auto word) { return contains(name, word); }) - kWords.begin());
  return std::ranges::any_of(node.facts.links.modules, [&](const auto& each) {
    const Thresholds& limits = each.second.limits(quantity);
    return (contains(name, "low") ? limits.low_alarm : limits.high_alarm) &&
           std::ranges::count(each.second.levels, quantity, &Level::quantity) > 0;
  });
}

void logged_module_faults(Node& node) {
  const Entries faults = only(node.events({module_fault}), [&](const Entry& entry) {
    return !entry.first.has(EventField::alarm) || !is_measured(node, entry.first.field(EventField::alarm));
  });
  node.report_each(faults, By::card,
                   {.id = FindingId::module_fault,
                    .gist = "the transceiver or cable reports a fault",
                    .fix = "Read the module's levels at both ends. If it is hot, check the airflow; if it draws too "
                           "much power, use one that the port supports; otherwise reseat or replace it."},
                   bracketed_details);
}

/// Where no line says that a port went down, those that say that it came back stand for them.
Entries link_down_lines(const Node& node) {
  Entries lines = node.events({link_down, link_flapping});
  for (const Entry* up : node.events({link_up})) {
    EventKey key = up->first;
    key.kind = link_down;
    const auto down = node.facts.logs.events.find(key);
    if (down != node.facts.logs.events.end() && down->second.lines == 0 && down->second.link_downs > 0) {
      lines.push_back(up);
    }
  }
  return lines;
}

bool is_flap(std::int64_t link_downs, const Entries& entries) {
  const Threshold& gap = link_downs == 2 ? kTwoLinkDownsGap : kMeanLinkDownGap;
  return link_downs >= 2 && span_of(entries).value_or(0) / static_cast<double>(link_downs - 1) < gap.value;
}

std::optional<std::size_t> cause_of_link_down(const Node& node, const Culprit& subject) {
  for (const FindingId id : {FindingId::pcie_aer_uncorrectable, FindingId::firmware_fault, FindingId::module_fault}) {
    if (const auto cause = node.find(id, subject)) {
      return cause;
    }
  }
  return std::nullopt;
}

/// A port that goes down once and comes back was reset by someone.
void report_logged_link_down(Node& node, const Culprit& subject, const Entries& entries, bool still_down) {
  const bool hit_a_job = node.has({retry_exceeded});
  // A library also speaks of ports that it then does without.
  const bool was_spare = subject.card.empty() && !hit_a_job && node.has({run_finished});
  LogFinding said{.id = FindingId::link_down,
                  .severity = Severity::info,
                  .gist = still_down ? "the port went down and stayed down" : "the port went down and came back",
                  .fix = still_down || hit_a_job ? "Check the cable and the switch port's log for that moment." : "",
                  .caused_by = cause_of_link_down(node, subject)};
  if (!said.caused_by && still_down && node.names.is_out_of_service(subject)) {
    // A drain shuts the port, but the link may as well have been drained because it died.
    said.severity = Severity::warning;
    said.latent = true;
    said.gist = "the port went down, and its link is out of service";
    said.fix = "If that was before the link was drained, check the cable and the switch port's log for that moment.";
  } else if (!said.caused_by && still_down && !was_spare) {
    said.severity = Severity::error;
  } else if (!said.caused_by && hit_a_job) {
    said.severity = Severity::warning;
  }
  const auto is_on_card = [&](const Entry& entry) { return entry.first.pci.starts_with(subject.card); };
  add_evidence(node.report(subject, entries, said), only(node.events({module_unplugged}), is_on_card));
}

/// A port that was never up since boot is not cabled, and has no link-down events.
void logged_link_changes(Node& node) {
  for (const auto& [subject, entries] : node.grouped(link_down_lines(node), By::port)) {
    std::int64_t link_downs = 0;
    bool still_down = false;
    for (const Entry* entry : entries) {
      const auto& [key, event] = *entry;
      link_downs = std::max(link_downs, key.kind == link_up ? event.lines - 1 : event.link_downs);
      still_down = still_down || (event.still_down && event.link_downs > 0);
    }
    if (is_flap(link_downs, entries) || !of_kind(entries, link_flapping).empty()) {
      node.report(subject, entries,
                  {.id = FindingId::link_flap,
                   .gist = "the port keeps going down and up",
                   .detail = link_downs > 1 ? how_often(link_downs, entries) : "",
                   .fix = "Drain the link. Clean and reseat both ends, then check it with 'weft verify links'.",
                   .caused_by = cause_of_link_down(node, subject)});
    } else if (link_downs > 0) {
      report_logged_link_down(node, subject, entries, still_down);
    }
  }
}

/// One port that never came up is not cabled, but a host on which none did has no network.
void no_port_up(Node& node) {
  if (node.has_fault(Severity::warning) || node.has({link_up, rdma_used, run_finished}) || !node.facts.ports.empty() ||
      !node.facts.host.rdma.empty()) {
    return;
  }
  node.report_each(node.events({link_down}), By::machine,
                   {.id = FindingId::link_down,
                    .severity = Severity::warning,
                    .gist = "no port comes up in this log",
                    .fix = "If that is still so, check the cables, and that both ends have the same speed and FEC.",
                    .latent = true});
}

void pauses(Node& node) {
  node.report_each(
      node.events({pause_deadlock}), By::port,
      {.id = FindingId::pfc_deadlock,
       .gist = "the switch reports a PFC deadlock",
       .fix = "Vendors say this of any queue that stays paused. Collect the fabric and triage it with --spec "
              "to see whether there is a cycle."});
  for (const auto& [subject, entries] : node.grouped(node.events({pause_storm}), By::port)) {
    node.report(subject, entries,
                {.id = FindingId::pfc_storm,
                 .gist = "pause frames have stalled this port",
                 .detail = how_often(lines_in(entries), entries),
                 .fix = "Look at the device on its other end: the source is the first one that sends pauses but "
                        "receives none."});
  }
}

/// Measured error ratios are better evidence, where there are any.
void logged_link_errors(Node& node) {
  if (!node.facts.links.signals.empty()) {
    return;
  }
  node.report_each(node.events({link_errors}), By::port,
                   {.id = FindingId::link_errors,
                    .gist = "the port reports bad signal integrity",
                    .fix = "Clean both ends of the cable, then replace it."});
}

}  // namespace

void apply_kernel_rules(Node& node) {
  for (const auto rule : {nvlink_faults, gpu_errors, firmware_faults, logged_module_faults, logged_link_changes, pauses,
                          logged_link_errors, no_port_up}) {
    rule(node);
  }
}

}  // namespace weft
