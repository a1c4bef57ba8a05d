// A deployment, a drain or an undrain, from the first look to the last wave.

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "base/pattern.hpp"
#include "base/progress_line.hpp"
#include "deploy/admission.hpp"
#include "deploy/passes.hpp"
#include "deploy/trials.hpp"
#include "model/directory.hpp"

namespace weft {
namespace {

/// Enough for a change that only moves ports in or out of service, which acts at once.
constexpr Seconds kShortSoak{0.5};

class Rollout {
 public:
  Rollout(const Fleet& fleet, const Order& order, Deployment& report)
      : fleet_(fleet),
        fabric_(fleet.fabric),
        order_(order),
        report_(report),
        found_(fleet, order, report),
        blast_radius_(fleet, BlastRadius::in_service(fabric_, found_.health.working(), order.consent.drained)),
        passes_(fleet, order, found_, blast_radius_),
        expected_{found_.modes, found_.current, {}, {}, !passes_.leaving.empty()},
        run_(order.run) {}

  /// Fills in the report, and changes nothing.
  void propose() {
    for (auto& [id, pending] : found_.pending) {
      try {
        study(id, pending);
      } catch (const Failure& failure) {
        report_.problems.push_back({fabric_.devices[id].name, failure.what()});
      }
    }
    Strings kept;
    for (const PortId port : passes_.kept_drained) {
      kept.push_back(fabric_.link_id(fabric_.link_of(port)));
    }
    std::sort(kept.begin(), kept.end());
    kept.erase(std::unique(kept.begin(), kept.end()), kept.end());
    if (!kept.empty()) {
      report_.warnings.push_back(fmt::format(
          "the switches have {} as drained, though the record of drains does not; only weft undrain opens them",
          fold_host_list(kept)));
    }
    Hosts cut = blast_radius_.cut_off(found_.health.working(), passes_.leaving);
    for (const auto& [id, links] : disrupted_) {
      if (!fabric_.devices[id].is_host()) {
        cut.merge(blast_radius_.cut_off(found_.health.working(), links));
      }
    }
    ask_consent(cut);
    for (const PortId port : passes_.entering) {
      cut.insert(fabric_.peer(port));
    }
    for (const PortId port : fabric_.ports.ids()) {
      if (passes_.modes[kLast][port].marked && !found_.modes[port].marked) {
        run_.drains.clear();  // Its backups are from before a drain, so it cannot be rolled back.
      }
    }
    run_.hosts = device_names(fabric_, {cut.begin(), cut.end()});
    if (const int timer_s = order_.pace.timer_for(longest_applying_s_); timer_s > order_.pace.timer.count()) {
      report_.warnings.push_back(
          fmt::format("a device needs about {} s for this change, so its timer is {} s", longest_applying_s_, timer_s));
    }
    forecast();
  }

  void check() {
    Devices devices;
    for (const auto& entry : first_pass_) {
      devices.push_back(entry.first);
    }
    for (Remark& problem : fleet_.run(devices, [&](DeviceId id) {
           return fleet_.recipe(id).check(goal(id, kLast), found_.pending.at(id).device_state);
         })) {
      report_.problems.push_back({std::move(problem.device), "it rejects the new config: " + problem.text});
    }
  }

  void carry_out(Trials& trials) {
    progress_.emplace(Activity{"Changing the devices", report_.waves.size(), "wave"});
    report_.waves.clear();
    const bool went_well =
        pass(trials, 0, false) && pass(trials, 0, true) && routes_are_ready() && pass(trials, 1, false);
    if (went_well) {
      admit_hosts(fleet_, order_, passes_.entering, blast_radius_, found_.health, passes_.modes[1],
                  passes_.modes[kLast], report_);
    }
    if (!went_well || !pass(trials, kLast, false)) {
      for (const auto& [id, first] : first_pass_) {
        const auto config = report_.configs.find(fabric_.devices[id].name);
        if (config != report_.configs.end() && config->second == "new" &&
            differs(id, expected_.modes, passes_.modes[kLast])) {
          config->second = "between";
        }
      }
    }
  }

 private:
  static constexpr std::size_t kLast = 2;

  [[nodiscard]] Goal goal(DeviceId id, std::size_t step) const {
    return goal_in_modes(fleet_, id, passes_.modes[step]);
  }

  [[nodiscard]] bool differs(DeviceId id, const PortModes& a, const PortModes& b) const {
    for (const PortId port : fabric_.devices[id].ports) {
      if (a[port] != b[port]) {
        return true;
      }
    }
    return false;
  }

  /// The ports of a device by the names that it gives them.
  [[nodiscard]] std::map<std::string, PortId> ports_by_name(DeviceId id) const {
    std::map<std::string, PortId> ports;
    const DeviceConfig config = fleet_.config(id);
    if (const auto* network_switch = std::get_if<SwitchConfig>(&config)) {
      for (const PortConfig& port : network_switch->ports) {
        ports[port.name] = port.id;
      }
    }
    return ports;
  }

  /// No route proof covers a link that the plan lacks. Throws Failure if its far end is still in the fabric.
  [[nodiscard]] bool frees_live_port(const SettingChange& change, const DeviceState& device_state) const {
    static const Pattern kPeer(R"( description "?([\w.-]+) )");
    const auto port = device_state.facts.ports.find(change.port);
    if (!device_state.facts.network_switch.bgp || port == device_state.facts.ports.end() || !port->second.up ||
        !port->second.up->value) {
      return false;
    }
    const DeviceId peer = directory_.device(kPeer.group(change.observed));
    if (peer != kNo<DeviceId> && !order_.consent.drained.contains(peer)) {
      throw Failure(fmt::format(
          "{} still has a link to {}, and the plan has no such port; move the cable first, or give --drained",
          change.port, fabric_.devices[peer].name));
    }
    return true;
  }

  /// A switch that is silent may still forward, and nobody can tell whom the loss of its link would cut off.
  void require_known_peers(DeviceId id) const {
    for (const PortId port : fabric_.devices[id].ports) {
      const Device& peer = fabric_.device_of(fabric_.far_end(port));
      const bool whole = disrupted_.contains(id) && disrupted_.at(id).size() >= fabric_.devices[id].ports.size();
      if (found_.health.port(port).established && peer.is_configured() && peer.state == State::active &&
          !found_.health.answers(fabric_.peer(port)) &&
          (whole || !passes_.modes[kLast][port].enabled || expected_.lagging.contains(port))) {
        throw Failure(fmt::format("it would lose its session with {}, which forwards but does not answer", peer.name));
      }
    }
  }

  void study(DeviceId id, Preflight::Pending& pending) {
    const Device& device = fabric_.devices[id];
    const auto compare = [&](std::size_t step) {
      return fleet_.recipe(id).compare(goal(id, step), pending.device_state);
    };
    pending.differences = compare(kLast);
    if (pending.differences.empty()) {
      expected_.current.insert(id);
      return;
    }
    longest_applying_s_ =
        std::max(longest_applying_s_, fleet_.recipe(id).applying_s(goal(id, kLast), pending.device_state));
    std::size_t& first = first_pass_[id];
    while (first < kLast && differs(id, passes_.modes[first], passes_.modes[kLast]) && compare(first).empty()) {
      ++first;
    }
    const std::map<std::string, PortId> ports = ports_by_name(id);
    DeviceDiff& diff = report_.diffs.emplace_back(DeviceDiff{device.name, device.is_host()});
    std::int64_t unrelated = 0;
    for (const auto& [change, impact] : pending.differences) {
      const auto port = ports.find(change.port);
      const LinkId link = port == ports.end() ? kNo<LinkId> : fabric_.ports[port->second].link;
      const bool whole = impact == Impact::device || (device.is_host() && impact == Impact::port);
      const bool of_port = impact == Impact::port && link != kNo<LinkId>;
      if (whole) {
        disrupted_[id] = blast_radius_.links_of({id});
      } else if (of_port) {
        expected_.lagging.insert(port->second);
      }
      const bool interrupts = whole || (of_port && found_.health.works(link)) ||
                              (link == kNo<LinkId> && frees_live_port(change, pending.device_state));
      if (interrupts && of_port) {
        disrupted_[id].push_back(link);
      }
      diff.settings.push_back({change.observed, change.expected, interrupts});
      diff.disruptive = diff.disruptive || interrupts;
      unrelated += order_.links.contains(link) ? 0 : 1;
    }
    require_known_peers(id);
    if (unrelated > 0) {
      soaking_.insert(id);
    }
    const bool returning = order_.run.kind == RunKind::undrain && device.name == order_.run.subject;
    if (!order_.links.empty() && unrelated > 0 && !returning && !order_.consent.also_deploy) {
      throw Failure(fmt::format("it differs from the spec in {} besides; deploy first, or give --also-deploy",
                                count_of(unrelated, "setting")));
    }
  }

  void ask_consent(Hosts& cut) {
    report_.hosts_to_drain = device_names(fabric_, {cut.begin(), cut.end()});
    cut.insert(order_.consent.drained.begin(), order_.consent.drained.end());
    Strings blank;
    for (const auto& entry : disrupted_) {
      const Device& device = fabric_.devices[entry.first];
      if (!device.is_host()) {
        continue;
      }
      cut.insert(entry.first);
      if (order_.consent.bounce) {
        continue;
      }
      // A real host may use its links in ways that weft cannot see. A lab's blank one does not.
      if (fleet_.in_lab() && !blast_radius_.guards(entry.first)) {
        blank.push_back(device.name);
      } else {
        report_.hosts_to_bounce.push_back(device.name);
      }
    }
    if (!blank.empty()) {
      report_.warnings.push_back(fmt::format("outside a lab, setting up {} needs --bounce", fold_host_list(blank)));
    }
  }

  [[nodiscard]] Devices members(std::size_t step, bool hosts) const {
    Devices devices;
    for (const auto& [id, first] : first_pass_) {
      if (fabric_.devices[id].is_host() == hosts &&
          (step == first || (step > first && differs(id, passes_.modes[step - 1], passes_.modes[step])))) {
        devices.push_back(id);
      }
    }
    return devices;
  }

  [[nodiscard]] std::string purpose(std::size_t step, bool hosts) const {
    const bool leaving = !passes_.leaving.empty();
    if (step == 0 && hosts) {
      return "configure hosts";
    }
    if (step == 0 && order_.run.kind == RunKind::drain && leaving) {
      return "move traffic away";
    }
    if (step == 0) {
      return order_.run.kind == RunKind::undrain ? "raise fabric ports" : "configure switches";
    }
    const bool hosts_leave =
        std::ranges::any_of(passes_.leaving, [&](LinkId id) { return fabric_.links[id].is_host_link(); });
    const std::array<Strings, 2> kSteps{
        Strings{hosts_leave ? "shut host ports" : "end BGP sessions", "raise host ports"},
        Strings{"shut fabric ports", "announce verified hosts"}};
    const Strings& both = kSteps[step - 1];
    return leaving && !passes_.entering.empty() ? join(both, " and ") : both[leaving ? 0 : 1];
  }

  /// Calls `take` with one wave after another, until it returns false. Devices that the run has not yet tried start
  /// with a canary.
  bool each_wave(std::size_t step, bool hosts, const std::function<bool(const Wave&, const Devices&)>& take) {
    Devices left = members(step, hosts);
    const bool untried = std::any_of(left.begin(), left.end(), [&](DeviceId id) {
      return first_pass_.at(id) == step && (step == 0 || passes_.entering.empty());
    });
    for (std::size_t size = untried ? 1 : order_.pace.largest_wave; !left.empty();
         size = std::min(size * (hosts ? 4 : 2), order_.pace.largest_wave)) {
      const BlastRadius::Choice choice = blast_radius_.take_wave(found_.health.working(), left, size);
      if (!take(blast_radius_.shown(purpose(step, hosts), choice), choice.devices)) {
        return false;
      }
      if (progress_) {
        progress_->advance();
      }
    }
    return true;
  }

  void forecast() {
    for (const auto& [step, hosts] : {std::pair<std::size_t, bool>{0, false}, {0, true}, {1, false}, {kLast, false}}) {
      each_wave(step, hosts, [&](const Wave& wave, const Devices& /*devices*/) {
        report_.waves.push_back(wave);
        return true;
      });
    }
  }

  /// Failures since the proposal may have left hosts with no other way.
  bool still_safe(const Devices& devices) {
    std::vector<LinkId> lost = passes_.leaving;
    for (const DeviceId id : devices) {
      if (disrupted_.contains(id) && !fabric_.devices[id].is_host()) {
        lost.insert(lost.end(), disrupted_.at(id).begin(), disrupted_.at(id).end());
      }
    }
    const Hosts cut = blast_radius_.cut_off(found_.health.working(), lost);
    report_.hosts_to_drain = device_names(fabric_, {cut.begin(), cut.end()});
    return cut.empty();
  }

  /// A host's port is raised only if what the host then sends to it can be delivered.
  bool routes_are_ready() {
    LinkSet planned = found_.health.working();
    std::set<LinkId> down;
    for (const PortId port : passes_.entering) {
      if (expected_.modes[port].enabled) {
        continue;
      }
      planned[fabric_.ports[port].link] = 1;
      for (const LinkId link : blast_radius_.links_of({fabric_.ports[port].device})) {
        if (!fabric_.links[link].is_host_link() && fabric_.in_service(fabric_.links[link]) &&
            !found_.health.works(link)) {
          planned[*down.insert(link).first] = 1;
        }
      }
    }
    const std::vector<LinkId> lost(down.begin(), down.end());
    if (!blast_radius_.cut_off(planned, lost).empty()) {
      report_.problems.push_back({"", fmt::format("host ports stay shut, since without {} their traffic would be lost",
                                                  fold_host_list(fabric_.link_ids(lost)))});
    }
    return report_.problems.empty();
  }

  [[nodiscard]] std::vector<Remark> strays(const Devices& devices, std::size_t step) const {
    return fleet_.read(devices, Fleet::Depth::survey, [&](DeviceId id, const DeviceState& device_state) {
      if (const auto left = fleet_.recipe(id).compare(goal(id, step), device_state);
          !left.empty() && !order_.consent.trust_config) {
        throw Failure(fmt::format("after the change it still differs in {}, such as '{}'",
                                  count_of(std::ssize(left), "setting"), left.front().change.text()));
      }
    });
  }

  bool pass(Trials& trials, std::size_t step, bool hosts) {
    return each_wave(step, hosts, [&](const Wave& wave, const Devices& devices) {
      WaveWork work{wave, {}};
      std::map<DeviceId, DeviceState> device_states;
      report_.problems = fleet_.read(devices, Fleet::Depth::survey, [&](DeviceId id, DeviceState& device_state) {
        require_ready(fleet_, order_.consent, id, device_state);
        const Goal wanted = goal(id, step);
        const std::vector<Difference> differences = fleet_.recipe(id).compare(wanted, device_state);
        require_no_new_drain(wanted.config, differences, expected_.modes);
        if (!differences.empty()) {
          work.applying_s = std::max(work.applying_s, fleet_.recipe(id).applying_s(wanted, device_state));
          device_states[id] = std::move(device_state);
        }
      });
      if (!report_.problems.empty() || !still_safe(devices)) {
        return false;
      }
      work.soak = std::min(kShortSoak, order_.pace.soak);
      for (const DeviceId id : devices) {
        bool carries = false;
        for (const PortId port : fabric_.devices[id].ports) {
          expected_.modes[port] = passes_.modes[step][port];
          expected_.lagging.erase(port);
          carries = carries || found_.health.works(fabric_.ports[port].link);
        }
        expected_.current.insert(id);
        work.soak = soaking_.erase(id) != 0 && carries ? order_.pace.soak : work.soak;
        if (device_states.contains(id)) {
          work.devices.push_back(id);
        }
        if (disrupted_.erase(id) != 0) {
          work.disrupted.push_back(id);
        }
      }
      if (work.devices.empty()) {
        return true;
      }
      work.shown.devices = device_names(fabric_, work.devices);
      work.stage = [&](DeviceId id, const Ticket& ticket) {
        return fleet_.recipe(id).stage(ticket, goal(id, step), device_states.at(id));
      };
      work.strays = [&] { return strays(work.devices, step); };
      trials.open(run_);
      const bool passed = trials.try_wave(work, blast_radius_, found_.health, expected_);
      found_.health.refresh(fleet_, passed ? fleet_.switches() : Devices{});
      return passed;
    });
  }

  const Fleet& fleet_;
  const Fabric& fabric_;
  const Order& order_;
  Deployment& report_;
  Directory directory_{fabric_};
  Preflight found_;
  BlastRadius blast_radius_;
  Passes passes_;
  Expectation expected_;
  Run run_;
  /// For each device that has a change, the first pass that it is in.
  std::map<DeviceId, std::size_t> first_pass_;
  // Until a device's first wave: the links that it interrupts, and whether it changes more than the state of ports.
  std::map<DeviceId, std::vector<LinkId>> disrupted_;
  std::set<DeviceId> soaking_;
  int longest_applying_s_ = 0;
  /// Counts the waves that are carried out, against those that were forecast.
  std::optional<ProgressLine> progress_;
};

}  // namespace

Deployment deploy(const Fleet& fleet, const Order& order, Journal* journal) {
  Deployment report{fleet.fabric.name};
  std::optional<Trials> trials;
  if (journal != nullptr) {
    trials.emplace(fleet, order, *journal, report).recover();
  }
  const ProgressLine progress({"Comparing the devices with the plan"});
  Rollout rollout(fleet, order, report);
  rollout.propose();
  if (trials && !report.is_blocked()) {
    rollout.check();
  }
  if (trials && !report.is_blocked()) {
    order.starting();
    rollout.carry_out(*trials);
    trials->close(order.run);
  }
  return report;
}

}  // namespace weft
