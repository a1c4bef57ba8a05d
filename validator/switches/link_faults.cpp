#include "validator/switches/link_faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "model/findings/threshold.hpp"
#include "validator/switches/link_findings.hpp"

namespace weft {
namespace {

const Threshold kMostApart{
    FindingId::link_down, 4, "links",
    "More than this on one device make one finding, if they are all that it has or share a wrong setting."};

/// A link with a fault, seen from the end that is to blame.
struct Fault {
  PortId port{};
  std::optional<std::size_t> cause;
};

class LinkFaultJudge {
 public:
  LinkFaultJudge(const SwitchSurvey& survey, const DeviceFindings& drift_of, Verdict& verdict)
      : survey_(survey), fabric_(*survey.intent.fabric), drift_of_(drift_of), verdict_(verdict), found_(fabric_) {}

  LinkFaults run(Topic last) {
    for (std::size_t topic = 0; topic <= static_cast<std::size_t>(last); ++topic) {
      judge(static_cast<Topic>(topic));
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] DeviceId owner(PortId port) const { return fabric_.ports[port].device; }
  [[nodiscard]] bool either(const Link& link, Topic topic, EndResult result) const {
    return survey_.ends[link.a].result(topic) == result || survey_.ends[link.b].result(topic) == result;
  }

  /// One end can vouch for a link or a session, but only for its own settings.
  [[nodiscard]] EndResult result_of(const Link& link, Topic topic) const {
    const bool down = either(link, Topic::link, EndResult::bad);
    // A port without a link shows no true speed or FEC, and one that is shut has no neighbours.
    const bool needs_link = topic == Topic::speed || topic == Topic::fec || topic == Topic::neighbour;
    if (!fabric_.in_service(link) || (down && needs_link) ||
        (!survey_.intent.expects(owner(link.a)) && !survey_.intent.expects(owner(link.b)))) {
      return EndResult::skipped;
    }
    if (either(link, topic, EndResult::bad)) {
      return EndResult::bad;
    }
    const bool good =
        either(link, topic, EndResult::good) || (topic == Topic::link && either(link, Topic::session, EndResult::good));
    if (either(link, topic, EndResult::unknown) && (!good || topic > Topic::session)) {
      return EndResult::unknown;
    }
    return good ? EndResult::good : EndResult::skipped;
  }

  [[nodiscard]] Fault fault_of(LinkId id, Topic topic) const {
    const Link& link = fabric_.links[id];
    // The end to blame: one that differs, then one that does harm, then one that has drifted or is shut down.
    const auto rank = [&](PortId port) {
      const EndSurvey& end = survey_.ends[port];
      const Deviation* deviation = end.deviation(topic);
      return std::tuple(deviation != nullptr, deviation != nullptr && !deviation->mild,
                        end.drifted[static_cast<std::size_t>(topic)], end.shut_down && topic == Topic::link);
    };
    Fault fault{rank(link.b) > rank(link.a) ? link.b : link.a, {}};
    if (const auto outage = found_.outages.find(id); topic == Topic::session && outage != found_.outages.end()) {
      fault.cause = outage->second;
      return fault;
    }
    for (const PortId port : {fabric_.far_end(fault.port), fault.port}) {
      const EndSurvey& end = survey_.ends[port];
      if (end.drifted[static_cast<std::size_t>(topic)] &&
          (topic <= Topic::session || end.result(topic) == EndResult::bad)) {
        fault.cause = drift_of_[owner(port)];
      }
    }
    return fault;
  }

  void judge(Topic topic) {
    Tally& tally = verdict_.tally(name_of(topic));
    std::map<LinkId, Fault> faults;
    for (const LinkId id : fabric_.links.ids()) {
      const Link& link = fabric_.links[id];
      if (link.is_host_link() && (topic == Topic::session || topic == Topic::peer)) {
        continue;
      }
      const EndResult result = result_of(link, topic);
      ++*std::array{&tally.skipped, &tally.unknown, &tally.passed, &tally.failed}[static_cast<std::size_t>(result)];
      if (result == EndResult::bad) {
        faults.emplace(id, fault_of(id, topic));
      } else if (result == EndResult::unknown && topic <= Topic::session) {
        found_.doubtful.insert(id);
      }
      for (const PortId port : {link.a, link.b}) {
        if (result >= EndResult::unknown && survey_.ends[port].result(topic) == EndResult::unknown &&
            (result == EndResult::unknown || topic > Topic::session)) {
          found_.gaps[owner(port)][topic].push_back(id);
        }
      }
    }
    if (topic <= Topic::session && !faults.empty()) {
      report_whole_devices(topic, faults);
    }
    report_rest(topic, faults);
  }

  /// The devices at the ends of the faults. Of two with as many, one that has drifted comes first.
  [[nodiscard]] std::vector<DeviceId> most_faults_first(const std::map<LinkId, Fault>& faults) const {
    std::map<DeviceId, int> counts;
    std::vector<DeviceId> devices;
    for (const auto& entry : faults) {
      for (const PortId port : {fabric_.links[entry.first].a, fabric_.links[entry.first].b}) {
        if (++counts[owner(port)] == 1) {
          devices.push_back(owner(port));
        }
      }
    }
    std::ranges::sort(devices, {}, [&](DeviceId id) { return std::tuple(-counts.at(id), !drift_of_[id], id); });
    return devices;
  }

  /// A device that has lost every link, or every session, has one fault and not many.
  void report_whole_devices(Topic topic, std::map<LinkId, Fault>& faults) {
    for (const DeviceId id : most_faults_first(faults)) {
      std::vector<Fault> own;
      bool all = true;
      for (const PortId port : fabric_.devices[id].ports) {
        if (const auto found = faults.find(fabric_.ports[port].link); found != faults.end()) {
          own.push_back({port, found->second.cause});
          all = all && own.back().cause == own.front().cause;
        } else {
          all = all && result_of(fabric_.link_of(port), topic) != EndResult::good;
        }
      }
      // A device that answers may have lost its few links one by one. Sessions with one cause, or none, do not go so.
      const bool one_by_one = topic == Topic::link && survey_.devices[index_of(id)].answered;
      if (!all || static_cast<double>(own.size()) <= (one_by_one ? kMostApart.value : 1)) {
        continue;
      }
      Finding& finding = report(topic, own);
      finding.gist = fmt::format("has no {} left: all {} are down", noun_of(topic), own.size());
      finding.summary = fmt::format("{} {}", finding.device, finding.gist);
      if (topic == Topic::link) {
        finding.fix = "Check that the device is powered and has booted.";
        found_.off[id] = verdict_.findings.size() - 1;
      }
      for (const Fault& fault : own) {
        faults.erase(fabric_.ports[fault.port].link);
      }
    }
  }

  void report_rest(Topic topic, const std::map<LinkId, Fault>& faults) {
    std::map<std::tuple<DeviceId, std::string, std::optional<std::size_t>>, std::vector<Fault>> alike;
    for (const auto& [id, fault] : faults) {
      alike[{owner(fault.port), observed_at_ends(survey_, topic, fault.port, true), fault.cause}].push_back(fault);
      // Each switch has these for itself, so neither end stands for the other.
      if (const PortId far = fabric_.far_end(fault.port);
          topic >= Topic::ecn && survey_.ends[far].result(topic) == EndResult::bad) {
        alike[{owner(far), observed_at_ends(survey_, topic, far, true), {}}].push_back({far, {}});
      }
    }
    for (const auto& [key, group] : alike) {
      // Each link that is down needs its own repair, unless the config is the cause.
      const bool many = static_cast<double>(group.size()) > kMostApart.value;
      if (topic >= Topic::ecn || (many && (topic > Topic::peer || group.front().cause))) {
        report(topic, group);
        continue;
      }
      for (const Fault& fault : group) {
        report(topic, {fault});
      }
    }
  }

  Finding& report(Topic topic, const std::vector<Fault>& faults) {
    std::vector<PortId> ports;
    for (const Fault& fault : faults) {
      ports.push_back(fault.port);
      if (topic <= Topic::session) {
        found_.outages.emplace(fabric_.ports[fault.port].link, verdict_.findings.size());
      }
    }
    Finding& finding = verdict_.findings.emplace_back(link_finding(survey_, topic, ports));
    finding.caused_by = faults.front().cause;
    return finding;
  }

  const SwitchSurvey& survey_;
  const Fabric& fabric_;
  const DeviceFindings& drift_of_;
  Verdict& verdict_;
  LinkFaults found_;
};

}  // namespace

LinkFaults judge_link_faults(const SwitchSurvey& survey, Topic last, const DeviceFindings& drift_of, Verdict& verdict) {
  return LinkFaultJudge(survey, drift_of, verdict).run(last);
}

}  // namespace weft
