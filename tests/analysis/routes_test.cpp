#include <algorithm>
#include <set>
#include <tuple>

#include "analysis/host_guard.hpp"
#include "analysis/routes/proof.hpp"
#include "analysis/routes/prover.hpp"
#include "tests/support/support.hpp"

namespace weft::test {
namespace {

using routes::Sweep;

RouteProof prove(const Plan& plan, const routes::Scenarios& scenarios) {
  return routes::prove({plan.fabric, plan.configs(), {}}, scenarios);
}

std::string counts(const Plan& plan, Sweep sweep) {
  const RouteProof proof = prove(plan, {sweep});
  return fmt::format("{} scenarios, {} unreachable, {} cyclic", proof.scenarios, proof.with_unreachable,
                     proof.with_deadlock);
}

constexpr std::string_view kUnfiltered = "routing: {policy: unfiltered}";

Plan per_port(int hosts, std::string_view more = "") {
  return make_plan(spec_of("kind: zcube, nics_per_switch: 4",
                           hosts_of(hosts, 1, "ports: 2, speed: 200G", "addressing: per-port"), "ports: 8, speed: 200G",
                           more));
}

Plan roft(int hosts, int ports, std::string_view more = "") {
  return make_plan(
      spec_of("kind: roft", hosts_of(hosts, 2, "speed: 200G"), fmt::format("ports: {}, speed: 200G", ports), more));
}

/// Gives the spines of each pod one ASN, and the cores another, as RFC 7938 does.
Plan roft_with_shared_asns() {
  Plan plan = roft(8, 4, kUnfiltered);
  int spines = 0;
  for (Device& device : plan.fabric.devices) {
    const std::string& role = plan.fabric.profile_name(device);
    device.asn = role == "core" ? 65000 : (role == "spine" ? 65001U + static_cast<unsigned>(spines++ / 2) : device.asn);
  }
  return plan;
}

/// All that a proof found, as text.
std::string findings_of(const RouteProof& proof) {
  std::string text = fmt::format("{} scenarios, {} unreachable, {} cyclic, {} switches", proof.scenarios,
                                 proof.with_unreachable, proof.with_deadlock, proof.max_switches);
  text += fmt::format("; healthy: {} lost, cycle of {}", proof.healthy.unreachable, proof.healthy.cycle.size());
  for (const auto& [switches, paths] : proof.path_lengths) {
    text += fmt::format("; {} paths of {}", paths, switches);
  }
  for (const TableSize& table : proof.tables) {
    text += fmt::format("; {} routes, {} wide", table.routes, table.widest);
  }
  for (const RouteFaults& faults : proof.failing) {
    const auto part = faults.failed_links.empty() ? static_cast<unsigned>(faults.failed_switches.at(0))
                                                  : static_cast<unsigned>(faults.failed_links.at(0));
    text += fmt::format("; {}: {} lost, cycle of {}", part, faults.unreachable, faults.cycle.size());
  }
  return text;
}

/// The plan's configs, with the policy of about one peer group in `one_in` drawn at random.
ConfigSource scrambled(const Plan& plan, unsigned seed, int one_in) {
  return [configs = plan.configs(), seed, one_in](DeviceId id) {
    auto config = configs(id);
    if (auto* self = std::get_if<SwitchConfig>(&config)) {
      Random random(seed * 1000 + static_cast<unsigned>(id));
      for (PeerGroup& group : self->bgp.groups) {
        if (random.between(1, one_in) == 1) {
          group.marks = random.between(0, 1) == 1;
          group.relay = std::array{Relay::none, Relay::unmarked, Relay::unmarked, Relay::all}[random.between(0, 3)];
        }
      }
    }
    return config;
  };
}

}  // namespace

TEST_CASE("a healthy ZCube delivers across at most two switches, and survives any one failure") {
  const RouteProof proof = prove(zcube(32, 8, 12), {});
  CHECK(proof.path_lengths == std::map<int, std::int64_t>{{1, 448}, {2, 1536}});
  CHECK(proof.max_switches == 3);
  CHECK(counts(zcube(32, 8, 12), Sweep::single) == "88 scenarios, 0 unreachable, 0 cyclic");
}

TEST_CASE("under every pair of failures, unfiltered eBGP can deadlock and the default policy cannot") {
  CHECK(counts(zcube(32, 8, 12, kUnfiltered), Sweep::pairs) == "3828 scenarios, 0 unreachable, 16 cyclic");
  CHECK(counts(zcube(64, 8, 16), Sweep::pairs) == "21528 scenarios, 0 unreachable, 0 cyclic");
}

TEST_CASE("small ZCubes survive any one failure, and never form a cycle") {
  const std::array lost_pairs{0, 22, 45, 48, 10, 0};
  for (int m = 1; m <= 6; ++m) {
    CAPTURE(m);
    const Plan plan = zcube(m * m, m, 2 * m);
    CHECK(prove(plan, {}).with_unreachable == 0);
    CHECK(prove(plan, {Sweep::pairs}).with_unreachable == lost_pairs[m - 1]);
    for (int size = 2; size <= 2 * m * m; size += m) {
      CHECK(prove(plan, {Sweep::random, 300, size}).with_deadlock == 0);
    }
  }
}

TEST_CASE("a class for each side frees an address per port of cycles, and without it there is one while healthy") {
  CHECK(counts(per_port(16), Sweep::pairs) == "1540 scenarios, 0 unreachable, 0 cyclic");
  CHECK(prove(per_port(16, kUnfiltered), {Sweep::none}).healthy.cycle.size() == 4);
}

TEST_CASE("valley-free trees never form a cycle") {
  for (const Plan& plan : {roft(8, 8), roft(8, 4)}) {
    CHECK(prove(plan, {}).with_unreachable == 0);
    CHECK(prove(plan, {Sweep::random, 300, 5}).with_deadlock == 0);
  }
}

TEST_CASE("the proof of single failures agrees with the exhaustive one, on drained fabrics and odd policies too") {
  const std::string mixed =
      "[{names: 'a[1-8]', gpus: 1, nic: {speed: 200G}}, {names: 'b[1-8]', gpus: 1, nic: {speed: 200G}, addressing: "
      "per-port}]";
  constexpr unsigned kTrials = 16;
  std::set<std::pair<bool, bool>> outcomes;
  Random random(20);
  for (const Plan& plan :
       {zcube(16, 4, 8), zcube(14, 4, 10, kUnfiltered), zcube(9, 3, 6), zcube(8, 4, 8), zcube(23, 4, 10),
        zcube(33, 6, 12), per_port(14), per_port(12, kUnfiltered), roft(8, 4), roft(13, 6), roft(7, 8, kUnfiltered),
        roft_with_shared_asns(),
        make_plan(spec_of("kind: roft", hosts_of(6, 2, "ports: 2, speed: 200G"), "ports: 8, speed: 200G")),
        make_plan(spec_of("kind: zcube, nics_per_switch: 4", mixed, "ports: 8, speed: 200G"))}) {
    CAPTURE(plan.shape.description);
    for (unsigned trial = 0; trial < kTrials; ++trial) {
      CAPTURE(trial);
      routes::Failures drained;
      for (unsigned count = trial / 2; count > 0; --count) {
        const LinkId link = random.pick(plan.fabric.links);
        if (random.between(0, 11) == 0) {
          drained.switches.push_back(plan.fabric.ports[plan.fabric.links[link].b].device);
        } else {
          drained.links.push_back(link);
        }
      }
      const routes::Graph graph(plan.fabric, trial % 2 == 0 ? plan.configs() : scrambled(plan, trial, 4), drained);
      const RouteProof quick = routes::prove(graph, {});
      REQUIRE(findings_of(quick) == findings_of(routes::prove(graph, {.exhaustive = true})));
      outcomes.emplace(quick.with_unreachable > 0, quick.with_deadlock > 0);
    }
  }
  CHECK(outcomes.size() == 4);
}

TEST_CASE("one failure stands for those of its twins only where router ids have no say") {
  // Each role gets one odd policy, so that its switches stay twins. Some of those tie marked routes with unmarked ones.
  const auto by_role = [](const Plan& plan, unsigned seed) {
    return [&plan, seed](DeviceId id) {
      auto config = plan.config(id);
      if (auto* self = std::get_if<SwitchConfig>(&config)) {
        const unsigned odd_one = static_cast<unsigned>(id) % 3 == seed % 7 ? 1 : 0;
        Random random(seed * 1000 + 2 * plan.fabric.devices[id].profile + odd_one);
        for (PeerGroup& group : self->bgp.groups) {
          if (random.between(0, 2) == 0) {
            group.marks = random.between(0, 1) == 1;
            group.relay = random.between(0, 1) == 0 ? Relay::unmarked : Relay::all;
          }
        }
      }
      return config;
    };
  };
  std::size_t followers = 0;
  for (const Plan& plan : {roft(8, 4), roft(8, 8), roft(13, 6), roft(18, 8), per_port(12)}) {
    CAPTURE(plan.shape.description);
    for (unsigned trial = 0; trial < 24; ++trial) {
      CAPTURE(trial);
      const routes::Graph graph(plan.fabric, by_role(plan, trial), {});
      const std::vector<routes::Node> twins = routes::first_twins(graph);
      followers += twins.size() - std::set(twins.begin(), twins.end()).size();
      REQUIRE(findings_of(routes::prove(graph, {})) == findings_of(routes::prove(graph, {.exhaustive = true})));
    }
  }
  CHECK(followers > 500);
}

TEST_CASE("the routes and turns to a twin are those that a search afresh gives") {
  Random random(21);
  int followers = 0;
  for (const Plan& plan : {roft(16, 8), roft(40, 8), roft(13, 6), roft(20, 8, kUnfiltered), per_port(16)}) {
    CAPTURE(plan.shape.description);
    for (unsigned trial = 0; trial < 12; ++trial) {
      CAPTURE(trial);
      routes::Failures drained;
      for (unsigned count = trial / 2; count > 0; --count) {
        drained.links.push_back(random.pick(plan.fabric.links));
      }
      const routes::Graph graph(plan.fabric, trial % 2 == 0 ? plan.configs() : scrambled(plan, trial, 6), drained);
      const auto surveyed = [&](routes::TwinUse twins) {
        routes::Baseline baseline(graph);
        baseline.by_destination.resize(baseline.reliance.emplace(graph).supports.size());
        routes::Prover prover(graph);
        for (const auto& run : routes::destination_runs(graph, twins)) {
          followers += static_cast<int>(std::ranges::count_if(run, &routes::Stop::follows_twin));
          prover.survey(run, &baseline);
        }
        routes::Turns real(graph);
        RouteProof unused;
        prover.hand_over(baseline, real, unused);
        std::ranges::sort(baseline.reliance->relayed);
        return std::tuple(baseline.by_destination, baseline.reliance->supports, baseline.reliance->relayed,
                          baseline.turns, real);
      };
      REQUIRE((surveyed(routes::TwinUse::together) == surveyed(routes::TwinUse::ignored)));
    }
  }
  CHECK(followers > 200);
}

TEST_CASE("losses that share a proof cut off the hosts that the first harmful one does alone") {
  Random random(22);
  std::set<bool> outcomes;
  for (const Plan& plan : {zcube(16, 4, 8), zcube(9, 3, 6), per_port(14), roft(8, 4), roft(16, 8)}) {
    CAPTURE(plan.shape.description);
    for (int trial = 0; trial < 40; ++trial) {
      LinkSet working(plan.fabric.links.size(), 1);
      std::vector<std::vector<LinkId>> losses(3);
      for (int count = trial % 4; count > 0; --count) {
        working[random.pick(plan.fabric.links)] = 0;
      }
      for (int count = trial / 2; count > 0; --count) {
        if (const LinkId link = random.pick(plan.fabric.links);
            trial % 3 == 0 || !plan.fabric.links[link].is_host_link()) {
          losses[random.between(0, 2)].push_back(link);
        }
      }
      const HostGuard guard(plan.fabric, plan.configs(), HostGuard::in_service(plan.fabric, working, {}));
      HostSet alone;
      for (std::size_t i = 0; i < losses.size() && alone.empty(); ++i) {
        alone = guard.cut_off(working, losses[i]);
      }
      REQUIRE(guard.first_cut_off(working, losses) == alone);
      outcomes.insert(alone.empty());
    }
  }
  CHECK(outcomes.size() == 2);
}

TEST_CASE("repairing only what failures touch gives the verdict of working everything out afresh") {
  const std::string mixed =
      "[{names: 'a[1-8]', gpus: 1, nic: {speed: 200G}}, {names: 'b[1-8]', gpus: 1, nic: {speed: 200G}, addressing: "
      "per-port}]";
  std::set<std::pair<bool, bool>> outcomes;
  for (const Plan& plan :
       {zcube(16, 4, 8), zcube(14, 4, 10, kUnfiltered), zcube(9, 3, 6), zcube(8, 4, 8), zcube(24, 4, 10), per_port(14),
        per_port(12, kUnfiltered), roft(8, 4), roft(7, 8, kUnfiltered), roft_with_shared_asns(),
        make_plan(spec_of("kind: zcube, nics_per_switch: 4", mixed, "ports: 8, speed: 200G"))}) {
    CAPTURE(plan.shape.description);
    const routes::Graph graph(plan.fabric, plan.configs(), {});
    routes::Baseline baseline(graph);
    routes::Prover prover(graph);
    baseline.by_destination.resize(graph.destinations.size() * graph.switches.size());
    baseline.lengths_by_switch.resize(baseline.by_destination.size());
    for (const auto& run : routes::destination_runs(graph, routes::TwinUse::together)) {
      prover.survey(run, &baseline);
    }
    routes::Turns real(graph);
    RouteProof unused;
    prover.hand_over(baseline, real, unused);
    baseline.cyclic = baseline.turns.find_cycle().has_value();

    Random random(6);
    for (int trial = 0; trial < 250; ++trial) {
      routes::Failures failures;
      for (int count = random.between(1, 8); count > 0; --count) {
        const LinkId link = random.pick(plan.fabric.links);
        if (random.between(0, 7) == 0) {
          failures.switches.push_back(plan.fabric.ports[plan.fabric.links[link].b].device);
        } else {
          failures.links.push_back(link);
        }
      }
      const routes::Verdict quick = prover.screen(baseline, failures);
      const RouteFaults afresh = routes::healthy_faults({plan.fabric, plan.configs(), failures});
      REQUIRE(quick.unreachable == (afresh.unreachable > 0));
      REQUIRE(quick.deadlock == !afresh.cycle.empty());
      REQUIRE(prover.examine(failures).unreachable == afresh.unreachable);
      outcomes.emplace(quick.unreachable, quick.deadlock);
    }
  }
  CHECK(outcomes.size() >= 3);
}

}  // namespace weft::test
