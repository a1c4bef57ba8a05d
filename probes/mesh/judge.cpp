// From what flows suffered to the links that explain it.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "model/findings/threshold.hpp"
#include "probes/mesh/link_use.hpp"
#include "probes/mesh/mesh.hpp"

namespace weft::mesh {
namespace {

constexpr std::size_t kMostEvidence = 3;
constexpr std::size_t kMostNamed = 4;
const Threshold kNoise{FindingId::path_loss, 0.002, "",
                       "The chance that a flow shows a symptom with no faulty link on its path."};
const Threshold kMargin{FindingId::path_loss, 20, "times",
                        "Another link is named too, unless it is this much less likely than the best."};
const Threshold kSlowFactor{FindingId::link_slow, 20, "times",
                            "A burst is slow if its packets are this much further apart than is usual in the mesh."};
const Threshold kSlowGap{FindingId::link_slow, 200, "us", "A burst whose packets are closer than this is never slow."};
const Threshold kMissedMember{FindingId::link_unprobed, 0.01, "",
                              "Parallel links count as probed once the chance that the flows missed one is this low."};

/// What one flow says of one symptom.
enum class Sign : std::uint8_t { none, good, bad };

/// Something that a link can do to the flows that cross it.
struct Symptom {
  FindingId id;
  std::function<Sign(const Flow&)> sign;
  /// What happens on the way, from the flows that it happened to.
  std::function<std::string(const Flow& total)> words;
  std::string_view fix;
};

Sign sign_if(bool known, bool bad) {
  const Sign sign = bad ? Sign::bad : Sign::good;
  return known ? sign : Sign::none;
}

bool is_black_hole(const Flow& flow) {
  return flow.large_received == 0 && flow.large_sent > flow.overflow && 2 * flow.small_received > flow.small_sent;
}

/// One lost packet proves nothing either way, and nor does what the receiver's own socket may have dropped.
Sign loss_sign(const Flow& flow) {
  const int lost =
      flow.small_sent - flow.small_received + (is_black_hole(flow) ? 0 : flow.large_sent - flow.large_received);
  return sign_if(flow.small_sent > 0 && (lost <= 0 || lost - 1 > flow.overflow), lost > 0);
}

std::vector<Symptom> symptoms(const Results& results) {
  std::vector<int> gaps;
  for (const Flow& flow : results.flows) {
    if (flow.gap_ns > 0) {
      gaps.push_back(flow.gap_ns);
    }
  }
  std::sort(gaps.begin(), gaps.end());
  const double usual = gaps.empty() ? 1 : gaps[gaps.size() / 4];
  const int payload = results.payload;
  return {
      {FindingId::path_loss, loss_sign,
       [](const Flow& f) {
         return fmt::format("{:.1f}% of probes are lost", 100 - 100.0 * f.small_received / std::max(1, f.small_sent));
       },
       "Read the error and drop counters at both ends with 'weft verify links', and look for an ACL or a policer."},
      {FindingId::mtu_mismatch,
       [](const Flow& f) { return sign_if(f.large_received > 0 || is_black_hole(f), is_black_hole(f)); },
       [=](const Flow&) { return fmt::format("small packets pass, but those with {} bytes of data vanish", payload); },
       "Set the fabric's MTU at both ends."},
      {FindingId::dscp_mismatch, [](const Flow& f) { return sign_if(f.small_received > 0, f.wrong_dscp > 0); },
       [](const Flow& f) { return fmt::format("DSCP {} becomes {}", f.dscp, f.seen_dscp); },
       "Trust DSCP at both ends, and remove any rule that rewrites it."},
      {FindingId::ecn_cleared, [](const Flow& f) { return sign_if(f.small_received > 0, f.ecn_cleared > 0); },
       [](const Flow&) { return "the ECN bits are cleared"; },
       "Remove the rule that rewrites the whole ToS byte at either end."},
      {FindingId::link_slow,
       [=](const Flow& f) {
         return sign_if(f.gap_ns > 0, f.gap_ns > std::max(1000 * kSlowGap.value, kSlowFactor.value * usual));
       },
       [=](const Flow& f) {
         return fmt::format("bursts slow to {:.0f} Mb/s, against {:.0f} Mb/s elsewhere", 8e3 * payload / f.gap_ns,
                            8e3 * payload / usual);
       },
       "Check the speed of both ports, and look for a shaper, pauses or congestion."}};
}

class Judge {
 public:
  Judge(const routes::Graph& graph, const Results& results) : fabric_(graph.fabric), results_(results), paths_(graph) {
    if (results.fabric != fabric_.name) {
      throw InputError({results.file},
                       fmt::format("these results are of {}, not of {}", quote(results.fabric), quote(fabric_.name)));
    }
    for (const Flow& flow : results.flows) {
      for (const Ipv4 address : {flow.source, flow.target}) {
        if (paths_.endpoint(address) == kNo<EndpointId>) {
          throw InputError({results.file, flow.line}, "no NIC of the spec has the address " + address.text(),
                           "give the spec as it was when the mesh ran");
        }
      }
      courses_.push_back(paths_.course(as_known(flow)));
    }
  }

  Judgement judge() {
    const auto arrived = [](const Flow& flow) { return flow.small_received > 0; };
    if (results_.flows.empty() || std::ranges::any_of(results_.flows, arrived)) {
      for (const Symptom& symptom : symptoms(results_)) {
        locate(symptom);
      }
    } else {
      out_.findings.push_back({.id = FindingId::evidence_missing,
                               .severity = Severity::unknown,
                               .summary = "no probe reached any host",
                               .fix = "Let the mesh's UDP port through the hosts' firewalls, or choose another with "
                                      "--udp-port. An RDMA NIC keeps 4791 for itself.",
                               .scope = "probes"});
    }
    report_strays();
    report_silence();
    count_coverage();
    return std::move(out_);
  }

 private:
  struct Suspect {
    /// Flows with the symptom that may have crossed it, and that nothing explains yet.
    std::vector<std::size_t> bad;
    /// Flows without it that did cross it.
    int good = 0;
    /// Where switches choose paths by load: how many more good flows crossed it, if they spread evenly, and whether
    /// some bad flow may have gone another way.
    double likely_good = 0;
    bool in_doubt = false;

    /// The log of how much likelier these flows are if it is faulty. A fault need not touch them all: loss can be
    /// rare, and a bundle has other members.
    [[nodiscard]] double score() const {
      const auto count = static_cast<double>(bad.size());
      const double spared = good + likely_good;
      const double share = std::min(0.95, count / (count + spared));
      return count * std::log(share / kNoise.value) + spared * std::log(1 - share);
    }
  };

  /// The flow without the hops that its other packets need not have taken.
  [[nodiscard]] Flow as_known(Flow flow) const {
    if (fabric_.is_adaptive() && flow.hops.size() > kHopsKnownIfAdaptive) {
      flow.hops.resize(kHopsKnownIfAdaptive);
    }
    return flow;
  }

  [[nodiscard]] bool is_collected() const { return paths_.graph().collected != nullptr; }

  [[nodiscard]] bool is_left_to_load(const Crossing& crossing) const {
    return fabric_.is_adaptive() && !crossing.is_certain();
  }

  /// Blames the way that explains most, and again for the flows that are left.
  void locate(const Symptom& symptom) {
    std::map<std::size_t, Suspect> suspects;
    for (const Sign sign : {Sign::bad, Sign::good}) {
      for (std::size_t i = 0; i < courses_.size(); ++i) {
        if (symptom.sign(results_.flows[i]) != sign) {
          continue;
        }
        for (const Crossing& crossing : courses_[i].crossings) {
          if (sign == Sign::bad) {
            suspects[crossing.way].bad.push_back(i);
            suspects[crossing.way].in_doubt |= is_left_to_load(crossing);
          } else if (crossing.is_certain() && suspects.contains(crossing.way)) {
            ++suspects[crossing.way].good;
          } else if (is_left_to_load(crossing) && suspects.contains(crossing.way)) {
            suspects[crossing.way].likely_good += crossing.share;
          }
        }
      }
    }
    while (!suspects.empty()) {
      const Suspect best = std::ranges::max_element(suspects, [](const auto& a, const auto& b) {
                             return a.second.score() < b.second.score();
                           })->second;
      std::vector<std::size_t> ways;
      for (auto& [way, suspect] : suspects) {
        const double score = suspect.score();
        const std::size_t shared = std::erase_if(
            suspect.bad, [&](std::size_t i) { return std::binary_search(best.bad.begin(), best.bad.end(), i); });
        const bool as_likely = score > best.score() - std::log(kMargin.value) || (best.in_doubt && suspect.in_doubt);
        if (shared == best.bad.size() && (as_likely || shared == 1)) {
          ways.push_back(way);
        }
      }
      std::erase_if(suspects, [](const auto& entry) { return entry.second.bad.empty(); });
      blame(symptom, ways, best);
    }
  }

  [[nodiscard]] PortId port_at(LinkId id, DeviceId device) const {
    const Link& link = fabric_.links[id];
    return fabric_.ports[link.a].device == device ? link.a : link.b;
  }

  /// The ids of the first few.
  [[nodiscard]] std::string some_ids(const std::vector<LinkId>& links) const {
    Strings named = fabric_.link_ids(links);
    if (named.size() > kMostNamed) {
      named.resize(kMostNamed);
      named.emplace_back("and others");
    }
    return join(named, ", ");
  }

  [[nodiscard]] std::string describe(const Way& way) const {
    if (way.links.size() == 1) {
      return fmt::format("on {}, from {} to {}", some_ids(way.links), fabric_.describe(port_at(way.links[0], way.from)),
                         fabric_.describe(port_at(way.links[0], way.to)));
    }
    return fmt::format("from {} to {}, on one or more of {} parallel links ({})", fabric_.devices[way.from].name,
                       fabric_.devices[way.to].name, way.links.size(), some_ids(way.links));
  }

  [[nodiscard]] Evidence evidence(const Flow& flow) const {
    Strings hops;
    const Flow known = as_known(flow);
    for (const Ipv4 hop : known.hops) {
      hops.push_back(hop.bits == 0 ? "*" : hop.text());
    }
    return {results_.file.empty() ? std::string(kResultsFile) : results_.file,
            static_cast<int>(flow.line != 0 ? flow.line : &flow - results_.flows.data() + 2),
            fmt::format("{} port {} to {}, by {}: {} of {} small and {} of {} large packets arrived",
                        fabric_.describe(paths_.endpoint(flow.source)), flow.port,
                        fabric_.describe(paths_.endpoint(flow.target)), join(hops, " "), flow.small_received,
                        flow.small_sent, flow.large_received, flow.large_sent)};
  }

  void blame(const Symptom& symptom, const std::vector<std::size_t>& ways, const Suspect& best) {
    const Way& first = paths_.ways()[ways.front()];
    Finding finding{.id = symptom.id,
                    .severity = best.bad.size() > 1 ? Severity::error : Severity::warning,
                    .device = fabric_.devices[first.from].name,
                    .fix = std::string(symptom.fix),
                    .basis = Basis::event};
    if (ways.size() == 1 && first.links.size() == 1 && !best.in_doubt) {
      finding.port = fabric_.port_name(port_at(first.links[0], first.from));
    } else {
      finding.scope = fabric_.link_id(fabric_.links[first.links[0]]);
    }
    Flow total = results_.flows[best.bad.front()];
    for (const std::size_t i : best.bad) {
      if (i != best.bad.front() && total.small_sent < 100'000'000) {
        total.small_sent += results_.flows[i].small_sent;
        total.small_received += results_.flows[i].small_received;
      }
      if (finding.evidence.size() < kMostEvidence) {
        finding.evidence.push_back(evidence(results_.flows[i]));
      }
    }
    std::set<LinkId> links;
    Strings places;
    for (const std::size_t index : ways) {
      const Way& way = paths_.ways()[index];
      links.insert(way.links.begin(), way.links.end());
      if (places.size() < kMostNamed) {
        places.push_back(describe(way));
      }
    }
    finding.links = fabric_.link_ids({links.begin(), links.end()});
    if (ways.size() == 1 && links.size() > 1) {
      finding.fix += " To tell the links apart, drain one and probe again.";
    }
    finding.summary =
        fmt::format("{} {}{} ({} of {})", symptom.words(total), join(places, "; or "),
                    ways.size() > kMostNamed ? fmt::format("; or in {} other places", ways.size() - kMostNamed) : "",
                    best.bad.size(), count_of(std::ssize(best.bad) + best.good, "flow"));
    if (best.in_doubt) {
      finding.summary += "; the switches choose paths by load, so the probes are not known to have gone that way";
    }
    out_.findings.push_back(std::move(finding));
  }

  void report_strays() {
    Finding finding{.id = FindingId::path_unplanned,
                    .severity = Severity::unknown,
                    .fix = "Run 'weft verify cabling' and 'weft verify switches'.",
                    .basis = Basis::event};
    std::int64_t count = 0;
    for (std::size_t i = 0; i < courses_.size(); ++i) {
      if (courses_[i].crossings.empty() && ++count <= static_cast<std::int64_t>(kMostEvidence)) {
        finding.evidence.push_back(evidence(results_.flows[i]));
      }
    }
    if (count > 0) {
      finding.summary = fmt::format("{} took a path that the {} lack, and went unjudged", count_of(count, "flow"),
                                    is_collected() ? "collected tables" : "planned routes");
      if (is_collected()) {
        finding.fix += " Check that each host routes by source address, so that a probe leaves by its own NIC.";
      }
      out_.findings.push_back(std::move(finding));
    }
  }

  void report_silence() {
    for (const auto& [host, reason] : results_.silent) {
      out_.findings.push_back({.id = FindingId::evidence_missing,
                               .severity = Severity::unknown,
                               .device = host,
                               .summary = fmt::format("{} ran no probes: {}", host, reason),
                               .fix = "Fix that, and run the mesh again.",
                               .gist = "ran no probes: " + reason});
    }
  }

  void count_coverage() {
    std::vector<int> flows(paths_.ways().size());
    std::set<LinkId> left_to_load;
    for (std::size_t i = 0; i < courses_.size(); ++i) {
      const Flow& flow = results_.flows[i];
      for (const Crossing& crossing : courses_[i].crossings) {
        flows[crossing.way] +=
            crossing.is_certain() && flow.small_received > 0 && loss_sign(flow) != Sign::none ? 1 : 0;
        const std::vector<LinkId>& links = paths_.ways()[crossing.way].links;
        if (is_left_to_load(crossing) || (fabric_.is_adaptive() && links.size() > 1)) {
          left_to_load.insert(links.begin(), links.end());
        }
      }
    }
    const std::set<std::string> hosts(results_.hosts.begin(), results_.hosts.end());
    std::map<LinkId, int> directions;
    std::set<LinkId> bundled;
    // A pinned link is part of two ways from each end.
    std::set<std::pair<LinkId, DeviceId>> counted;
    for (std::size_t i = 0; i < flows.size(); ++i) {
      const Way& way = paths_.ways()[i];
      // A switch that chooses by load may send every probe over one of several idle links.
      const bool spreads = way.links.size() == 1 || !fabric_.is_adaptive();
      for (const LinkId link : way.links) {
        const bool enough = spreads && flows[i] >= way.flows_for(kMissedMember.value);
        directions[link] += enough && counted.emplace(link, way.from).second ? 1 : 0;
        if (way.links.size() > 1) {
          bundled.insert(link);
        }
      }
    }
    std::set<std::string> blamed;
    for (const Finding& finding : out_.findings) {
      if (finding.links.size() == 1) {
        blamed.insert(finding.links.front());
      }
    }
    const Table<LinkId, int> in_use = directions_in_use(paths_.graph());
    std::vector<LinkId> unprobed;
    std::vector<LinkId> untraceable;
    for (const auto& [id, count] : directions) {
      const Device& near = fabric_.device_of(fabric_.links[id].a);
      if (near.is_host() && !hosts.contains(near.name)) {
        continue;
      }
      Coverage& coverage = out_.coverage;
      ++coverage.links;
      if (count < 2 && count >= in_use[id]) {
        ++coverage.idle;
        continue;
      }
      auto& probed = bundled.contains(id) ? coverage.in_bundles : coverage.crossed;
      ++(count < 2 ? coverage.unknown : probed);
      if (count < 2 && !results_.silent.contains(near.name) && !blamed.contains(fabric_.link_id(fabric_.links[id]))) {
        (left_to_load.contains(id) ? untraceable : unprobed).push_back(id);
      }
    }
    report_unprobed(unprobed);
    report_untraceable(untraceable);
  }

  void report_untraceable(const std::vector<LinkId>& links) {
    if (!links.empty()) {
      out_.findings.push_back(
          {.id = FindingId::link_unprobed,
           .severity = Severity::unknown,
           .links = fabric_.link_ids(links),
           .summary = fmt::format("with balance: {}, the switches choose paths by load, so no probe is known to have "
                                  "crossed {} ({}); the mesh locates a fault only on a link that a flow cannot avoid",
                                  name_of(fabric_.balance), count_of(std::ssize(links), "link"), some_ids(links)),
           .fix =
               "Read their counters with 'weft verify links', or run the mesh while the switches have balance: hash.",
           .scope = "adaptive"});
    }
  }

  void report_unprobed(const std::vector<LinkId>& unprobed) {
    if (!unprobed.empty()) {
      out_.findings.push_back(
          {.id = FindingId::link_unprobed,
           .severity = Severity::unknown,
           .links = fabric_.link_ids(unprobed),
           .summary = fmt::format("no probe is known to have crossed {} in both directions: {}",
                                  count_of(std::ssize(unprobed), "link"), some_ids(unprobed)),
           .fix = fmt::format("Check that they are up{}, that switches send ICMP time-exceeded, and that hosts beyond "
                              "them take part.",
                              is_collected() ? " and carry routes" : "")});
    }
  }

  const Fabric& fabric_;
  const Results& results_;
  Paths paths_;
  std::vector<Course> courses_;
  Judgement out_;
};

}  // namespace

Judgement judge_mesh(const routes::Graph& graph, const Results& results) { return Judge(graph, results).judge(); }

}  // namespace weft::mesh
