#include "validator/switches/link_findings.hpp"

#include <fmt/core.h>

#include "validator/switches/agreement.hpp"

namespace weft {
namespace {

/// The finding for a topic, and the topic's name in a sentence.
struct TopicWords {
  FindingId id;
  std::string_view noun;
  /// Where the finding's own fix is for hosts.
  std::string_view fix{};
};

constexpr std::array<TopicWords, kTopics> kWords{{
    {FindingId::link_down, "link"},
    {FindingId::bgp_session_down, "BGP session"},
    {FindingId::bgp_peer_wrong, "neighbour's ASN"},
    {FindingId::speed_mismatch, "speed"},
    {FindingId::fec_mismatch, "FEC"},
    {FindingId::mtu_mismatch, "MTU", "Set the planned MTU at both ends."},
    {FindingId::pfc_mismatch, "PFC priority list"},
    {FindingId::dscp_mismatch, "DSCP map"},
    {FindingId::bond_mismatch, "permanent neighbour",
     "Run 'weft deploy', or on the switch 'ip neighbour replace ADDRESS lladdr MAC dev PORT nud permanent'."},
    {FindingId::ecn_off, "ECN marking"},
    {FindingId::pfc_watchdog_off, "PFC watchdog"},
}};

const TopicWords& words_of(Topic topic) { return kWords[static_cast<std::size_t>(topic)]; }

/// Empty if the end is not known.
std::string value_at_end(const SwitchSurvey& survey, Topic topic, PortId port) {
  const EndSurvey& end = survey.ends[port];
  if (const Deviation* deviation = end.deviation(topic)) {
    return deviation->observed;
  }
  if (end.result(topic) != EndResult::good) {
    return "";
  }
  return survey.intent.fabric->device_of(port).observed ? shown_value(survey, topic, port)
                                                        : planned_value(survey, topic, port);
}

/// Adds a link and its evidence to a finding, which becomes an error if the fault does harm there.
void add_faulty_link(const SwitchSurvey& survey, Topic topic, PortId port, Finding& finding) {
  const Fabric& fabric = *survey.intent.fabric;
  const PortId far = fabric.far_end(port);
  finding.links.push_back(link_at(fabric, port));
  // A link works with any FEC that both ends share.
  const bool agreed = topic == Topic::fec && value_at_end(survey, topic, port) == value_at_end(survey, topic, far);
  for (const PortId end : {port, far}) {
    if (const Deviation* deviation = survey.ends[end].deviation(topic)) {
      if (!deviation->mild && !agreed) {
        finding.severity = Severity::error;
      }
      if (!deviation->source.file.empty() && finding.evidence.size() < kMostEvidenceLines) {
        finding.evidence.push_back(deviation->source);
      }
    }
  }
}

}  // namespace

std::string_view noun_of(Topic topic) { return words_of(topic).noun; }

std::string observed_at_ends(const SwitchSurvey& survey, Topic topic, PortId port, bool briefly) {
  const std::string near = value_at_end(survey, topic, port);
  const PortId other = survey.intent.fabric->far_end(port);
  const bool omit =
      topic == Topic::peer || topic >= Topic::ecn || (briefly && survey.ends[other].result(topic) != EndResult::bad);
  const std::string far = omit ? "" : value_at_end(survey, topic, other);
  if (near.empty() || far.empty()) {
    return near.empty() ? far + " at the other end" : near;
  }
  return near == far ? near + " at both ends" : fmt::format("{} here and {} at the other end", near, far);
}

Finding link_finding(const SwitchSurvey& survey, Topic topic, const std::vector<PortId>& ports) {
  const Fabric& fabric = *survey.intent.fabric;
  const PortId port = ports.front();
  const PortId far = fabric.far_end(port);
  const bool alone = ports.size() == 1;
  const TopicWords& words = words_of(topic);
  const std::string near = value_at_end(survey, topic, port);
  Finding finding{.id = words.id,
                  .severity = Severity::warning,
                  .device = fabric.device_of(port).name,
                  .port = alone ? fabric.port_name(port) : "",
                  .fix = std::string(words.fix.empty() ? kind_of(words.id).fix : words.fix),
                  .expected = planned_value(survey, topic, port),
                  .observed = near.empty() ? value_at_end(survey, topic, far) : near};
  for (const PortId each : ports) {
    add_faulty_link(survey, topic, each, finding);
  }
  finding.gist = fmt::format("the {} is {}", words.noun, observed_at_ends(survey, topic, port, !alone));
  if (const Deviation* deviation = survey.ends[port].deviation(topic);
      deviation != nullptr && !deviation->expected.empty()) {
    finding.expected = deviation->expected;
    finding.gist += deviation->reason.empty() ? "" : ", but " + deviation->reason;
    if (!deviation->fix.empty()) {
      finding.fix = deviation->fix;
    }
  } else if (topic > Topic::session) {
    finding.gist += ", but the plan has " + finding.expected;
  }
  finding.summary = alone ? fmt::format("{}, {} to {}: {}", fabric.describe(port), finding.links.front(),
                                        fabric.describe(far), finding.gist)
                          : fmt::format("{}, on {} links: {}", finding.device, ports.size(), finding.gist);
  finding.scope = alone ? "" : finding.links.front();
  return finding;
}

}  // namespace weft
