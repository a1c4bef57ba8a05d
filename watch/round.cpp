#include "watch/round.hpp"

#include <algorithm>
#include <mutex>

#include "operations/diagnose.hpp"
#include "platforms/switch_platform.hpp"
#include "validator/switches/survey.hpp"
#include "validator/waivers.hpp"
#include "watch/state.hpp"

namespace weft {
namespace {

constexpr std::size_t kMostProblemsKept = 32;

/// The port's own count or, failing that, the sum of its priorities or queues.
void add_totals(const Samples& samples, WatchedPort& port) {
  std::map<Counter, std::map<int, std::uint64_t>> parts;
  for (const Trend& trend : trends(samples)) {
    const CounterSample& last = *trend.last;
    // `increase` refuses a value that means "unreadable".
    if (is_exported(last.counter()) && increase(last, last)) {
      std::uint64_t& value = parts[last.counter()][last.index];
      value = std::max(value, last.value);
    }
    if (last.counter() == Counter::link_changes && increase(last, last)) {
      port.link_changes = last.value;
    }
  }
  for (const auto& [counter, values] : parts) {
    std::uint64_t numbered = 0;
    std::uint64_t named = 0;
    for (const auto& [index, value] : values) {
      (index >= 0 ? numbered : named) += value;
    }
    const std::uint64_t total = values.contains(kWholePort) ? values.at(kWholePort) : std::max(numbered, named);
    if (std::ranges::count(port.totals, counter, &std::pair<Counter, std::uint64_t>::first) == 0) {
      port.totals.emplace_back(counter, total);
    }
  }
}

std::optional<bool> is_up(const Fabric& fabric, const WatchState& state, PortId id) {
  const WatchedDevice* device = lookup(state.devices, fabric.device_of(id).name);
  const WatchedPort* port = device != nullptr ? lookup(device->ports, fabric.port_name(id)) : nullptr;
  return port != nullptr ? port->up : std::nullopt;
}

/// Those in service whose state is known.
void note_links(const Fabric& fabric, WatchState& state) {
  for (const Link& link : fabric.links) {
    const std::optional<bool> a = is_up(fabric, state, link.a);
    const std::optional<bool> b = is_up(fabric, state, link.b);
    const bool down = a == false || b == false;
    if (!fabric.in_service(link) || (!down && !(a && b))) {
      continue;
    }
    state.links.push_back({fabric.link_id(link), name_in(fabric, link.a), name_in(fabric, link.b), !down});
  }
}

/// One finding for each silent device, in place of what each rule says of it.
void judge_silence(const WatchState& state, std::vector<Finding>& findings) {
  for (Finding& finding : findings) {
    const auto device = state.devices.find(finding.device);
    const bool is_of_silent =
        device != state.devices.end() ? !device->second.up : finding.scope == name_of(GapKind::absent);
    if (finding.severity == Severity::unknown && is_of_silent) {
      finding.severity = Severity::info;
    }
  }
  for (const auto& [name, device] : state.devices) {
    if (!device.up && !device.drained) {
      findings.push_back(
          {.id = FindingId::evidence_missing,
           .severity = Severity::unknown,
           .device = name,
           .summary = name + " is silent" + (device.problems.empty() ? "" : ": " + device.problems[0].text),
           .fix = "Check that it is running, and that 'weft collect' reaches it.",
           .evidence = device.problems,
           .scope = "silent"});
    }
  }
}

/// Without a spec, only the watch knows that a device was there before.
void add_vanished(WatchState& state) {
  std::set<std::string> known;
  for (const Gap& gap : state.coverage.gaps) {
    known.insert(gap.device);
  }
  for (const auto& [name, device] : state.devices) {
    if (!device.up && !device.drained && !known.contains(name)) {
      ++state.coverage.expected;
      state.coverage.gaps.push_back({.kind = GapKind::absent, .device = name});
    }
  }
}

void note(const DeviceFacts& facts, bool fresh, double now, WatchedDevice& device) {
  device.up = !facts.kinds.empty();
  device.fresh = device.up && fresh;
  if (device.fresh) {
    device.last_seen = now;
  }
  device.kinds = facts.kinds;
  std::sort(device.kinds.begin(), device.kinds.end());
  device.problems = facts.problems;
  device.problems.resize(std::min(device.problems.size(), kMostProblemsKept));
}

/// With a spec, `fabric` is not null and the ports are those in service.
std::map<std::string, WatchedPort> watched_ports(const Observation& device, const Fabric* fabric) {
  const DeviceFacts& facts = device.facts;
  std::map<std::string, WatchedPort> ports;
  const auto add = [&](const std::string& name, const std::string& own_name) -> WatchedPort& {
    WatchedPort& port = ports[name];
    if (const auto state = facts.ports.find(own_name); state != facts.ports.end() && state->second.up) {
      port.up = state->second.up->value;
    }
    if (const auto samples = facts.links.counters.find(own_name); samples != facts.links.counters.end()) {
      add_totals(samples->second, port);
    }
    return port;
  };
  const bool planned = device.id != kNo<DeviceId>;
  if (planned) {
    for (const PortId id : fabric->devices[device.id].ports) {
      const std::string& name = fabric->port_name(id);
      if (fabric->in_service(fabric->link_of(id))) {
        add(name, name_on_device(name, facts.in_lab)).link = link_at(*fabric, id);
      }
    }
  }
  for (const auto& entry : facts.links.counters) {
    if (!planned && !entry.first.empty() && ports.size() < kMostWatchedPorts) {
      add(entry.first, entry.first);
    }
  }
  for (const auto& [name, samples] : facts.links.rdma_counters) {
    const auto rdma = facts.host.rdma.find(name);
    const std::string port = rdma == facts.host.rdma.end() || rdma->second.netdev.empty() ? name : rdma->second.netdev;
    if (!port.empty() && (ports.contains(port) || ports.size() < kMostWatchedPorts)) {
      add_totals(samples, ports[port]);
    }
  }
  return ports;
}

/// Where weft configures them they are the planned ones in service, and one that a whole table lacks is down.
std::map<std::string, WatchedSession> watched_sessions(const Observation& device, const Intent& intent) {
  const std::optional<BgpTable>& table = device.facts.network_switch.bgp;
  if (!table) {
    return {};
  }
  std::map<std::string, WatchedSession> seen;
  for (const auto& [name, peer] : peers_by_name(*table)) {
    if (seen.size() < kMostWatchedPorts) {
      seen[std::string(name)] = {"", peer->hostname, peer->established, peer->established ? peer->prefixes : 0};
    }
  }
  if (device.id == kNo<DeviceId> || intent.fabric->devices[device.id].observed) {
    return seen;
  }
  const Fabric& fabric = *intent.fabric;
  std::map<std::string, WatchedSession> planned;
  for (const PortId id : fabric.devices[device.id].ports) {
    const Link& link = fabric.link_of(id);
    const Device& peer = fabric.devices[fabric.peer(id)];
    const WatchedSession* found = lookup(seen, name_on_device(fabric.port_name(id), device.facts.in_lab));
    const bool has_session = !link.is_host_link() && peer.asn != fabric.devices[device.id].asn;
    if (has_session && fabric.in_service(link) && (found != nullptr || table->whole)) {
      planned[fabric.port_name(id)] = {fabric.link_id(link), peer.name, found != nullptr && found->established,
                                       found != nullptr ? found->routes : 0};
    }
  }
  return planned;
}

}  // namespace

RoundJudge::RoundJudge(const Plan* plan, std::vector<bool> selected, double log_window)
    : plan_(plan), log_window_(log_window) {
  if (plan != nullptr) {
    intent_ = {&plan->fabric, plan->configs(), {}, std::move(selected)};
    check_waivers(plan->spec.waivers);
  }
}

void RoundJudge::follow(const Plan& plan) {
  plan_ = &plan;
  intent_.fabric = &plan.fabric;
  intent_.configs = plan.configs();
}

void RoundJudge::discover(const RoundFolders& folders, WatchState& state) {
  if (plan_ != nullptr && discovered_.findings.empty()) {
    return;
  }
  Discovered found = discover_incident({.paths = {folders.now()}});
  if (!found.plan) {
    return;
  }
  if (plan_ == nullptr) {  // They were known by their folders' names.
    state.devices.clear();
  }
  plan_ = &discovered_.plan.emplace(std::move(*found.plan));
  discovered_.findings = std::move(found.findings);
  intent_ = {&plan_->fabric, plan_->configs(), {}, {}};
}

void RoundJudge::forget(WatchState& state) const {
  if (plan_ != nullptr) {
    for (const DeviceId id : plan_->fabric.devices.ids()) {
      if (const Device& device = plan_->fabric.devices[id]; intent_.expects(id)) {
        state.devices[device.name].drained = device.state == State::drained;
      }
    }
  }
  for (auto& [name, device] : state.devices) {
    device.up = device.fresh = false;
    device.problems.clear();
    device.ports.clear();
    device.sessions.clear();
  }
  state.links.clear();
  state.coverage = {.expected = std::ssize(state.devices)};
}

RoundJudge::Outcome RoundJudge::judge(const RoundFolders& folders, double now, WatchState& state) {
  discover(folders, state);
  forget(state);
  Outcome outcome;
  std::map<std::string, DeviceFacts> baselines;
  const FabricNames names(intent_);
  std::mutex mutex;
  const RoundFilter filter = [&](const Observation& seen, const std::function<void(const Observation&)>& rules) {
    // Without a spec, a device that was silent when the fabric was found is watched all the same.
    const bool is_planned = seen.id != kNo<DeviceId>;
    if (plan_ != nullptr && !discovered_.plan && (!is_planned || !intent_.expects(seen.id))) {
      return;
    }
    const std::string& name = is_planned ? plan_->fabric.devices[seen.id].name : seen.facts.name;
    std::unique_lock lock(mutex);
    WatchedDevice& device = state.devices[name];
    LogMemory& log = logs_[name];
    note(seen.facts, folders.is_fresh(seen.facts.name), now, device);
    if (device.up) {
      outcome.answered.insert(seen.facts.name);
    }
    DeviceFacts* next_baseline = device.up ? &baselines[seen.facts.name] : nullptr;
    lock.unlock();
    std::optional<DeviceFacts> with_recent_events;
    if (device.up) {
      device.ports = watched_ports(seen, intent_.fabric);
      device.sessions = watched_sessions(seen, intent_);
      *next_baseline = baseline_part(seen.facts);
      std::map<EventKey, Event> events = log.recent_events(Node(seen, names), now, log_window_);
      if (!seen.facts.logs.events.empty()) {
        with_recent_events.emplace(seen.facts).logs.events = std::move(events);
      }
    }
    rules({seen.index, seen.id, with_recent_events ? *with_recent_events : seen.facts,
           lookup(baselines_, seen.facts.name)});
  };
  Diagnosis diagnosis = diagnose({.paths = {folders.now()},
                                  .selected = intent_.selected,
                                  .found = discovered_.findings,
                                  .follows_round = !folders.before().empty()},
                                 plan_, {}, filter);
  baselines.merge(baselines_);
  std::erase_if(baselines, [&](const auto& entry) {
    return !outcome.answered.contains(entry.first) && !folders.outlasts_silence(entry.first);
  });
  baselines_ = std::move(baselines);
  outcome.findings = std::move(diagnosis.findings);
  state.coverage = std::move(diagnosis.coverage);
  add_vanished(state);
  judge_silence(state, outcome.findings);
  if (plan_ != nullptr) {
    note_links(plan_->fabric, state);
    // A silent device may be waived too.
    apply_waivers(plan_->spec.waivers, plan_->fabric.name, false, outcome.findings);
  }
  return outcome;
}

}  // namespace weft
