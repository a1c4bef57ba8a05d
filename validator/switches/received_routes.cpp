// Sessions that are established and carry no routes.

#include <fmt/core.h>

#include <algorithm>

#include "validator/switches/survey.hpp"

namespace weft {
namespace {

constexpr std::size_t kMostEmptySessionsShown = 8;

/// A port stands for the routes that its switch receives on it.
class ReceivedRoutesCheck {
 public:
  ReceivedRoutesCheck(const SwitchSurvey& survey, const Outages& outages, const DeviceFindings& drift_of,
                      Verdict& verdict)
      : survey_(survey), fabric_(*survey.intent.fabric), outages_(outages), drift_of_(drift_of), verdict_(verdict) {}

  void run() {
    Tally& tally = verdict_.tally("bgp-routes");
    std::set<DeviceId> touched;
    for (const PortId port : fabric_.ports.ids()) {
      if (fabric_.link_of(port).is_host_link()) {
        continue;
      }
      if (receives(port)) {
        ++tally.passed;
      } else if (survey_.ends[port].no_routes && works(port) && is_owed(port)) {
        ++tally.failed;
        starved_.insert(port);
        touched.insert({fabric_.ports[port].device, fabric_.peer(port)});
      } else {
        ++tally.skipped;
      }
    }
    // Each empty session has two ends. The switch that accounts for the most is to blame, and then one that drifted.
    std::vector<DeviceId> suspects(touched.begin(), touched.end());
    std::ranges::stable_sort(suspects, std::greater<>(),
                             [&](DeviceId id) { return std::pair(cut_off(id).size(), drift(id).has_value()); });
    for (const DeviceId id : suspects) {
      report_switch(id);
    }
    for (const PortId port : starved_) {
      report_session(port);
    }
  }

 private:
  [[nodiscard]] bool receives(PortId port) const { return survey_.ends[port].routes.value_or(0) > 0; }
  [[nodiscard]] bool works(PortId port) const {
    return fabric_.in_service(fabric_.link_of(port)) && !outages_.contains(fabric_.ports[port].link);
  }
  template <typename Test>
  [[nodiscard]] bool any_port(DeviceId id, Test test) const {
    bool any = false;
    for (const PortId port : fabric_.devices[id].ports) {
      any = any || test(port);
    }
    return any;
  }
  [[nodiscard]] bool has_hosts(DeviceId id) const {
    return any_port(id, [&](PortId port) { return fabric_.link_of(port).is_host_link(); });
  }

  /// Every switch announces its own hosts to every peer. One without hosts relays those of another switch, which is
  /// certain between two switches with hosts, and otherwise where others of its role do so.
  [[nodiscard]] bool is_owed(PortId port) const {
    const DeviceId listener = fabric_.ports[port].device;
    const DeviceId speaker = fabric_.peer(port);
    if (has_hosts(speaker)) {
      return any_port(speaker, [&](PortId own) {
        return fabric_.link_of(own).is_host_link() && works(own) && !survey_.ends[own].held_back;
      });
    }
    const bool others_relay = any_port(listener, [&](PortId own) {
      return receives(own) && fabric_.devices[fabric_.peer(own)].profile == fabric_.devices[speaker].profile &&
             !has_hosts(fabric_.peer(own));
    });
    const bool listener_has_hosts = has_hosts(listener);
    return any_port(speaker, [&](PortId own) {
      const DeviceId source = fabric_.peer(own);
      return receives(own) && fabric_.devices[source].asn != fabric_.devices[listener].asn &&
             (others_relay || listener_has_hosts) && has_hosts(source);
    });
  }

  /// Its own starved ports if it receives nothing at all, and its peers' if none of them receives anything from it.
  [[nodiscard]] std::vector<PortId> cut_off(DeviceId id) const {
    const bool hears = any_port(id, [&](PortId port) { return receives(port); });
    const bool is_heard = any_port(id, [&](PortId port) { return receives(fabric_.far_end(port)); });
    std::vector<PortId> ports;
    for (const PortId port : fabric_.devices[id].ports) {
      if (!hears && starved_.contains(port)) {
        ports.push_back(port);
      }
      if (!is_heard && starved_.contains(fabric_.far_end(port))) {
        ports.push_back(fabric_.far_end(port));
      }
    }
    return ports;
  }

  /// A changed description drops no route.
  [[nodiscard]] std::optional<std::size_t> drift(DeviceId id) const {
    const std::optional<std::size_t> index = drift_of_[id];
    return index && verdict_.findings[*index].severity == Severity::error ? index : std::nullopt;
  }

  Finding& report(DeviceId id, const std::vector<PortId>& ports) {
    Finding finding{.id = FindingId::bgp_routes_missing,
                    .device = fabric_.devices[id].name,
                    .fix = std::string(kind_of(FindingId::bgp_routes_missing).fix),
                    .caused_by = drift(id),
                    .expected = "at least 1 route",
                    .observed = "0 routes"};
    if (fabric_.devices[id].observed) {
      finding.fix = "Compare the BGP summary at both ends, and check their route maps, prefix lists and networks.";
    }
    std::set<LinkId> links;
    for (const PortId port : ports) {
      links.insert(fabric_.ports[port].link);
      if (finding.evidence.size() < kMostEmptySessionsShown) {
        finding.evidence.push_back(*survey_.ends[port].no_routes);
      }
    }
    finding.links = fabric_.link_ids({links.begin(), links.end()});
    return verdict_.findings.emplace_back(std::move(finding));
  }

  void report_switch(DeviceId id) {
    const std::vector<PortId> ports = cut_off(id);
    if (ports.size() < 2) {
      return;
    }
    std::set<std::string> symptoms;
    for (const PortId port : ports) {
      symptoms.emplace(fabric_.ports[port].device == id ? "it receives no routes" : "no peer receives a route from it");
      starved_.erase(port);
    }
    Finding& finding = report(id, ports);
    finding.gist =
        "is a black hole: its BGP sessions are up, but " + join({symptoms.begin(), symptoms.end()}, ", and ");
    finding.summary = fmt::format("{} {}", finding.device, finding.gist);
  }

  void report_session(PortId port) {
    const DeviceId speaker = fabric_.peer(port);
    Finding& finding = report(fabric_.ports[port].device, {port});
    finding.port = fabric_.port_name(port);
    if (!finding.caused_by) {
      finding.caused_by = drift(speaker);
    }
    finding.gist = "the BGP session is up, but brings no routes";
    finding.summary = fmt::format("{}, {} to {}: {}", fabric_.describe(port), finding.links.front(),
                                  fabric_.describe(fabric_.far_end(port)), finding.gist);
  }

  const SwitchSurvey& survey_;
  const Fabric& fabric_;
  const Outages& outages_;
  const DeviceFindings& drift_of_;
  Verdict& verdict_;
  /// The ports that should receive routes and do not, until they are reported.
  std::set<PortId> starved_;
};

}  // namespace

void judge_received_routes(const SwitchSurvey& survey, const Outages& outages, const DeviceFindings& drift_of,
                           Verdict& verdict) {
  ReceivedRoutesCheck(survey, outages, drift_of, verdict).run();
}

}  // namespace weft
