// Names and labels are public. They follow https://prometheus.io/docs/practices/naming/.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "watch/state.hpp"

namespace weft {
namespace {

constexpr std::size_t kMostLinksInLabel = 8;

struct PortMetric {
  Counter counter;
  /// Between "weft_port_" and "_total".
  std::string_view name;
  std::string_view help;
  bool in_microseconds = false;
};

constexpr std::array kPortMetrics{
    PortMetric{Counter::rx_bytes, "receive_bytes", "Bytes received."},
    PortMetric{Counter::tx_bytes, "transmit_bytes", "Bytes sent."},
    PortMetric{Counter::rx_packets, "receive_packets", "Packets received."},
    PortMetric{Counter::tx_packets, "transmit_packets", "Packets sent."},
    PortMetric{Counter::rx_drops, "receive_drops", "Packets dropped on the way in."},
    PortMetric{Counter::tx_drops, "transmit_drops", "Packets dropped on the way out."},
    PortMetric{Counter::rx_errors, "receive_errors", "Bad frames received."},
    PortMetric{Counter::crc_errors, "crc_errors", "Frames received with a bad checksum."},
    PortMetric{Counter::fec_uncorrected, "fec_uncorrected_blocks", "Blocks that FEC could not mend."},
    PortMetric{Counter::link_downs, "link_downs", "Times that the link went down."},
    PortMetric{Counter::rx_pfc_frames, "receive_pfc_frames", "PFC frames from the far end."},
    PortMetric{Counter::tx_pfc_frames, "transmit_pfc_frames", "PFC frames sent."},
    PortMetric{Counter::rx_pfc_us, "receive_pause_seconds", "Time for which the far end paused this port.", true},
    PortMetric{Counter::tx_pfc_us, "transmit_pause_seconds", "Time for which this port paused the far end.", true},
    PortMetric{Counter::watchdog_detections, "pfc_storms", "Storms that the PFC watchdog detected."},
    PortMetric{Counter::ecn_marks, "ecn_marked_packets", "Packets that a switch marked with ECN."},
    PortMetric{Counter::cnp_sent, "transmit_cnps", "Congestion notifications sent."},
    PortMetric{Counter::cnp_received, "receive_cnps", "Congestion notifications received."},
    PortMetric{Counter::out_of_sequence, "rdma_out_of_sequence", "RDMA packets that arrived out of sequence."},
    PortMetric{Counter::ack_timeouts, "rdma_ack_timeouts", "RDMA acknowledgements that did not come in time."},
};

std::string label(std::string_view name, std::string_view value) {
  if (value.empty() || is_word(value, "._-/")) {
    return std::string(",").append(name).append("=\"").append(value).append("\"");
  }
  // `printable` has already turned line breaks and bad UTF-8 into \xNN.
  return fmt::format(",{}=\"{}\"", name, replace_all(replace_all(printable(value), "\\", "\\\\"), "\"", "\\\""));
}

class Exposition {
 public:
  explicit Exposition(const std::string& fabric) : fabric_(label("fabric", fabric).substr(1)) {}

  Exposition& family(std::string name, std::string_view help) {
    name_ = std::move(name);
    text_ +=
        fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, name_.ends_with("_total") ? "counter" : "gauge");
    return *this;
  }

  template <typename Number>
  void sample(Number value, const std::string& labels = {}) {
    text_.append(name_).append("{").append(fabric_).append(labels).append("} ").append(fmt::to_string(value)) += '\n';
  }

  std::string take() { return std::move(text_); }

 private:
  std::string fabric_;
  std::string name_;
  std::string text_;
};

void add_rounds(Exposition& out, const WatchState& state) {
  out.family("weft_watch_rounds_total", "Rounds of collection, failed or not.").sample(state.rounds);
  out.family("weft_watch_failed_rounds_total", "Rounds that could not be judged.").sample(state.failed_rounds);
  out.family("weft_watch_last_success_timestamp_seconds", "When a round last brought new evidence; 0 if none has.")
      .sample(state.last_success);
  out.family("weft_watch_round_duration_seconds", "How long the last round took.").sample(state.round_seconds);
  out.family("weft_watch_interval_seconds", "The time from one round to the next.").sample(state.interval);
}

void add_devices(Exposition& out, const WatchState& state) {
  out.family("weft_device_up", "1 if the device answered in the last round.");
  for (const auto& [name, device] : state.devices) {
    out.sample(device.up ? 1 : 0, label("device", name) + label("state", device.drained ? "drained" : "active"));
  }
  out.family("weft_device_last_seen_timestamp_seconds", "When the device last gave new evidence.");
  for (const auto& [name, device] : state.devices) {
    if (device.last_seen) {
      out.sample(*device.last_seen, label("device", name) + label("state", device.drained ? "drained" : "active"));
    }
  }
}

void add_links(Exposition& out, const WatchState& state) {
  out.family("weft_link_up", "1 if both ends of a link in service are up, 0 if either is down; else absent.");
  for (const WatchedLink& link : state.links) {
    out.sample(link.up ? 1 : 0, label("link", link.id) + label("a_device", link.a.device) +
                                    label("a_port", link.a.port) + label("b_device", link.b.device) +
                                    label("b_port", link.b.port));
  }
}

void add_ports(Exposition& out, const WatchState& state) {
  std::vector<std::pair<std::string, const WatchedPort*>> ports;
  for (const auto& [device, watched] : state.devices) {
    for (const auto& [name, port] : watched.ports) {
      ports.emplace_back(label("device", device) + label("port", name) + label("link", port.link), &port);
    }
  }
  out.family("weft_port_up", "1 if the port has a link.");
  for (const auto& [labels, port] : ports) {
    if (port->up) {
      out.sample(*port->up ? 1 : 0, labels);
    }
  }
  for (const PortMetric& metric : kPortMetrics) {
    out.family(fmt::format("weft_port_{}_total", metric.name), metric.help);
    for (const auto& [labels, port] : ports) {
      for (const auto& [counter, total] : port->totals) {
        if (counter == metric.counter && metric.in_microseconds) {
          out.sample(static_cast<double>(total) / 1e6, labels);
        } else if (counter == metric.counter) {
          out.sample(total, labels);
        }
      }
    }
  }
}

void add_sessions(Exposition& out, const WatchState& state) {
  std::vector<std::pair<std::string, const WatchedSession*>> sessions;
  for (const auto& [device, watched] : state.devices) {
    for (const auto& [port, session] : watched.sessions) {
      sessions.emplace_back(
          label("device", device) + label("port", port) + label("link", session.link) + label("peer", session.peer),
          &session);
    }
  }
  out.family("weft_bgp_session_up", "1 if this end has the BGP session established.");
  for (const auto& [labels, session] : sessions) {
    out.sample(session->established ? 1 : 0, labels);
  }
  out.family("weft_bgp_routes_received", "IPv4 routes that this end has from the session.");
  for (const auto& [labels, session] : sessions) {
    if (session->routes) {
      out.sample(*session->routes, labels);
    }
  }
}

void add_coverage(Exposition& out, const WatchState& state) {
  const Coverage& coverage = state.coverage;
  out.family("weft_coverage_complete", "1 if the last round made checks and lacked no evidence.")
      .sample(state.is_covered() ? 1 : 0);
  out.family("weft_coverage_devices", "Devices that the last round expected, saw and understood.");
  out.sample(coverage.expected, label("stage", "expected"));
  out.sample(coverage.seen, label("stage", "seen"));
  out.sample(coverage.understood, label("stage", "understood"));
  out.family("weft_coverage_checks", "Checks of the last round.");
  out.sample(coverage.checks.passed, label("outcome", "passed"));
  out.sample(coverage.checks.failed, label("outcome", "failed"));
  out.sample(coverage.checks.unknown, label("outcome", "unknown"));
  out.family("weft_coverage_gaps", "Pieces of evidence that the last round lacked or could not use.");
  for (const std::string& kind : names_of<GapKind>()) {
    out.sample(std::ranges::count_if(coverage.gaps, [&](const Gap& gap) { return name_of(gap.kind) == kind; }),
               label("kind", kind));
  }
}

/// So that one fault raises one alert.
void add_consequences(Exposition& out, const WatchState& state) {
  std::map<std::string, Severity> exported;
  out.family("weft_finding_explained", "1 for each open finding that another, at least as grave, explains.");
  const auto shown = std::span(state.findings).first(std::min(state.findings.size(), kMostFindingSeries));
  for (const OpenFinding& open : shown) {
    exported[finding_key(state.fabric, open.finding)] = open.finding.severity;
  }
  for (const OpenFinding& open : shown) {
    if (const auto cause = exported.find(open.cause);
        cause != exported.end() && cause->second <= open.finding.severity) {
      out.sample(1, label("key", finding_key(state.fabric, open.finding)) + label("cause", open.cause));
    }
  }
}

void add_findings(Exposition& out, const WatchState& state) {
  const std::vector<OpenFinding>& all = state.findings;
  out.family("weft_findings", "Open findings.");
  for (const Severity severity : {Severity::error, Severity::warning, Severity::unknown}) {
    out.sample(std::ranges::count_if(all, [&](const OpenFinding& open) { return open.finding.severity == severity; }),
               label("severity", name_of(severity)));
  }
  out.family("weft_findings_unconfirmed", "Open findings whose evidence the last round lacked.")
      .sample(std::ranges::count_if(all, &OpenFinding::unconfirmed));
  out.family("weft_finding_open", "1 for each open finding, up to a limit, the gravest first.");
  for (std::size_t i = 0; i < std::min(all.size(), kMostFindingSeries); ++i) {
    const Finding& finding = all[i].finding;
    Strings links = finding.links;
    links.resize(std::min(links.size(), kMostLinksInLabel));
    out.sample(1, label("id", name_of(finding.id)) + label("severity", name_of(finding.severity)) +
                      label("device", finding.device) + label("port", finding.port) + label("link", join(links, ",")) +
                      label("key", finding_key(state.fabric, finding)));
  }
}

}  // namespace

bool is_exported(Counter counter) { return std::ranges::count(kPortMetrics, counter, &PortMetric::counter) > 0; }

std::string metrics_text(const WatchState& state) {
  Exposition out(state.fabric);
  add_rounds(out, state);
  add_devices(out, state);
  if (state.exports_ports) {
    add_links(out, state);
    add_ports(out, state);
    add_sessions(out, state);
  }
  add_coverage(out, state);
  add_findings(out, state);
  add_consequences(out, state);
  return out.take();
}

}  // namespace weft
