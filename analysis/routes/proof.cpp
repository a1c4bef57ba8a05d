#include "analysis/routes/proof.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <random>
#include <ranges>
#include <set>

#include "analysis/routes/prover.hpp"
#include "base/parallel.hpp"

namespace weft::routes {
namespace {

constexpr std::size_t kShownOfEachKind = 5;

/// Numbers the scenarios, so that any thread can make any one.
class Sweeper {
 public:
  Sweeper(const Graph& graph, const Scenarios& scenarios) : scenarios_(scenarios) {
    for (const Switch& self : graph.switches) {
      if (self.first_arc != self.last_arc || !self.host_links.empty()) {
        switches_.push_back(self.device);
      }
    }
    std::sort(switches_.begin(), switches_.end());
    for (const LinkId link : graph.fabric.links.ids()) {
      if (graph.live[link] != 0) {
        links_.push_back(link);
      }
    }
    const auto parts = static_cast<std::int64_t>(this->parts());
    count_ = std::array<std::int64_t, 4>{0, parts, parts * (parts - 1) / 2,
                                         scenarios.trials}[static_cast<std::size_t>(scenarios.sweep)];
    if (count_ > kMostScenarios) {
      throw InputError(
          {}, fmt::format("{} pass the limit of {}", count_of(count_, "scenario"), with_commas(kMostScenarios)),
          "sample them with --failures random --size 2");
    }
    if (scenarios.sweep == Sweep::random && scenarios.size > parts) {
      throw InputError({}, fmt::format("--size is {}, but only {} links and switches can fail", scenarios.size, parts));
    }
  }

  [[nodiscard]] std::size_t count() const { return static_cast<std::size_t>(count_); }

  [[nodiscard]] Failures operator[](std::size_t index) const {
    std::set<std::size_t> chosen;
    if (scenarios_.sweep == Sweep::single) {
      chosen = {index};
    } else if (scenarios_.sweep == Sweep::pairs) {
      const auto second = static_cast<std::size_t>((1 + std::sqrt(1 + 8 * static_cast<double>(index))) / 2);
      chosen = {index - second * (second - 1) / 2, second};
    } else {
      std::seed_seq seeds{scenarios_.seed, std::uint64_t{index}};
      for (std::mt19937_64 engine(seeds); std::ssize(chosen) < scenarios_.size;) {
        chosen.insert(engine() % parts());
      }
    }
    Failures failures;
    for (const std::size_t part : chosen) {
      if (part < switches_.size()) {
        failures.switches.push_back(switches_[part]);
      } else {
        failures.links.push_back(links_[part - switches_.size()]);
      }
    }
    return failures;
  }

 private:
  [[nodiscard]] std::size_t parts() const { return switches_.size() + links_.size(); }

  Scenarios scenarios_;
  std::vector<DeviceId> switches_;
  std::vector<LinkId> links_;
  std::int64_t count_ = 0;
};

std::vector<DeviceId> find_islands(const Graph& graph) {
  Partition joined(static_cast<std::uint32_t>(graph.switches.size()));
  for (const Arc& arc : graph.arcs) {
    joined.join(arc.from, arc.to);
  }
  for (const Zone& zone : graph.zones) {
    std::map<std::uint32_t, DeviceId> parts;
    for (Node node = 0; node < zone.links.size(); ++node) {
      if (zone.links[node] > 0) {
        parts.emplace(joined.find(node), graph.switches[node].device);
      }
    }
    if (parts.size() > 1) {
      const auto switches = std::views::values(parts);
      return {switches.begin(), switches.end()};
    }
  }
  return {};
}

/// Whether router ids decided any healthy route.
bool has_ties(const Baseline& baseline) {
  const std::vector<std::uint8_t>& supports = baseline.reliance.value().supports;
  for (std::size_t i = 0; i < supports.size(); ++i) {
    if (supports[i] == 0 && baseline.by_destination[i].exists() && baseline.by_destination[i].length > 0) {
      return true;
    }
  }
  return false;
}

/// For each single failure, the first that differs from it only by an exchange of twins.
std::vector<std::size_t> first_alike(const Graph& graph, const std::vector<Node>& twins, const Sweeper& sweeper) {
  std::map<std::pair<Node, Node>, std::size_t> known;
  std::vector<std::size_t> firsts(sweeper.count());
  for (std::size_t index = 0; index < firsts.size(); ++index) {
    const Failures failure = sweeper[index];
    if (!failure.switches.empty()) {
      firsts[index] = known.try_emplace({twins[graph.node_of[failure.switches.front()]], kNone}, index).first->second;
    } else if (const ArcId arc = graph.arc_of[failure.links.front()]; arc != kNone) {
      const auto ends = std::minmax(twins[graph.arcs[arc].from], twins[graph.arcs[arc].to]);
      firsts[index] = known.try_emplace(ends, index).first->second;
    } else {
      firsts[index] = index;
    }
  }
  return firsts;
}

/// What a proof keeps of the healthy routes, for the scenarios that follow.
enum class KeptRoutes : std::uint8_t { none, all, with_reliance };

class Proof {
 public:
  Proof(const Graph& graph, KeptRoutes kept, TwinUse twins) : graph_(graph), baseline_(graph) {
    while (provers_.size() < worker_count()) {
      provers_.emplace_back(graph);
    }
    const bool keep_routes = kept != KeptRoutes::none;
    if (kept == KeptRoutes::with_reliance) {
      baseline_.by_destination.resize(baseline_.reliance.emplace(graph).supports.size());
    } else if (keep_routes) {
      baseline_.by_destination.resize(graph.destinations.size() * graph.switches.size());
      baseline_.lengths_by_switch.resize(baseline_.by_destination.size());
    }
    const std::vector<std::vector<Stop>> runs = destination_runs(graph, twins);
    in_parallel({"Computing routes", runs.size()}, [&](std::size_t run, std::size_t worker) {
      provers_[worker].survey(runs[run], keep_routes ? &baseline_ : nullptr);
    });
    Turns real_turns(graph);
    for (Prover& prover : provers_) {
      prover.hand_over(baseline_, real_turns, result);
    }
    baseline_.cyclic = baseline_.turns.find_cycle().has_value();
    provers_.front().survey_remnants(baseline_);
    if (!baseline_.irregular.empty() || (baseline_.cyclic && real_turns.find_cycle())) {
      result.healthy = provers_.front().examine({});
    }
    result.healthy.islands = find_islands(graph);
    std::erase_if(result.path_lengths, [](const auto& entry) { return entry.second == 0; });
    result.max_switches = result.path_lengths.empty() ? 0 : result.path_lengths.rbegin()->first;
    for (Node node = 0; node < graph.switches.size(); ++node) {
      result.tables[node].routes +=
          graph.switches[node].bgp.last_resort || !graph.switches[node].resorts.empty() ? 1 : 0;
    }
  }

  void sweep(const Sweeper& sweeper) {
    const std::vector<Verdict> verdicts = screen_all(sweeper);
    result.scenarios = std::ssize(verdicts);
    std::vector<std::size_t> shown;
    for (std::size_t index = 0; index < verdicts.size(); ++index) {
      const Verdict& verdict = verdicts[index];
      result.max_switches = std::max(result.max_switches, verdict.max_switches);
      // A fault of the healthy fabric comes back in nearly every scenario, and is shown once.
      const auto is_news = [](bool found, std::int64_t& count, bool known) {
        return found && static_cast<std::size_t>(++count) <= kShownOfEachKind && !known;
      };
      const bool new_loss = is_news(verdict.unreachable, result.with_unreachable, result.healthy.unreachable > 0);
      if (is_news(verdict.deadlock, result.with_deadlock, !result.healthy.cycle.empty()) || new_loss) {
        shown.push_back(index);
      }
    }
    result.failing.resize(shown.size());
    in_parallel({"Examining faults", shown.size(), "scenario"}, [&](std::size_t index, std::size_t worker) {
      result.failing[index] = provers_[worker].examine(sweeper[shown[index]]);
    });
  }

  [[nodiscard]] bool has_holes(const Failures& failures) {
    return provers_.front().screen(baseline_, failures).unreachable;
  }

  RouteProof result;

 private:
  /// One single failure stands for all that are like it, unless router ids had a say in its verdict.
  std::vector<Verdict> screen_all(const Sweeper& sweeper) {
    std::vector<std::size_t> firsts(sweeper.count());
    std::iota(firsts.begin(), firsts.end(), 0);
    if (baseline_.reliance && !has_ties(baseline_)) {
      const std::vector<Node> twins = first_twins(graph_);
      firsts = first_alike(graph_, twins, sweeper);
      baseline_.first_twin = first_twin_destinations(graph_, twins);
    }
    std::vector<Verdict> verdicts(firsts.size());
    in_parallel({"Proving routes", verdicts.size(), "scenario"}, [&](std::size_t index, std::size_t worker) {
      if (firsts[index] == index) {
        verdicts[index] = provers_[worker].screen(baseline_, sweeper[index]);
      }
    });
    in_parallel({"Proving like routes", verdicts.size(), "scenario"}, [&](std::size_t index, std::size_t worker) {
      if (const Verdict& first = verdicts[firsts[index]]; firsts[index] != index) {
        verdicts[index] = first.met_tie ? provers_[worker].screen(baseline_, sweeper[index]) : first;
      }
    });
    return verdicts;
  }

  const Graph& graph_;
  Baseline baseline_;
  std::deque<Prover> provers_;
};

}  // namespace

RouteProof prove(const Graph& graph, const Scenarios& scenarios) {
  const Sweeper sweeper(graph, scenarios);
  const bool by_reliance = scenarios.sweep == Sweep::single && !scenarios.exhaustive && !graph.shares_asns;
  Proof proof(graph, by_reliance ? KeptRoutes::with_reliance : KeptRoutes::all,
              scenarios.exhaustive ? TwinUse::ignored : TwinUse::together);
  if (scenarios.sweep != Sweep::none) {
    proof.sweep(sweeper);
  } else {
    proof.result.scenarios = 1;
    proof.result.with_unreachable = proof.result.healthy.unreachable > 0 ? 1 : 0;
    proof.result.with_deadlock = proof.result.healthy.cycle.empty() ? 0 : 1;
  }
  return std::move(proof.result);
}

RouteFaults healthy_faults(const Graph& graph) {
  return Proof(graph, KeptRoutes::none, TwinUse::together).result.healthy;
}

std::size_t count_until_holes(const Graph& graph, const std::vector<Failures>& scenarios) {
  Proof proof(graph, KeptRoutes::all, TwinUse::together);
  std::size_t count = 0;
  while (count < scenarios.size() && !proof.has_holes(scenarios[count])) {
    ++count;
  }
  return count;
}

}  // namespace weft::routes
