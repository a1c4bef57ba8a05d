// Undoing a whole run from the backups on its devices.

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "deploy/preflight.hpp"
#include "deploy/trials.hpp"
#include "model/directory.hpp"

namespace weft {
namespace {

/// The devices on which a wave is, or may be, still in force.
Strings in_force(const std::vector<Run>& runs, const WaveRecord& wave) {
  Strings names = wave.confirmed();
  append(names, wave.healthy ? wave.unsettled() : Strings{});
  for (const Run& run : runs) {
    for (const WaveRecord& later : run.waves) {
      for (const std::string& name : later.undoes == wave.ticket ? later.confirmed() : Strings{}) {
        std::erase(names, name);
      }
    }
  }
  return names;
}

bool is_in_force(const std::vector<Run>& runs, const Run& run) {
  return run.kind == RunKind::deploy && std::any_of(run.waves.begin(), run.waves.end(), [&](const WaveRecord& wave) {
           return !in_force(runs, wave).empty();
         });
}

Run run_to_undo(const std::vector<Run>& runs, int number, const Strings& drains) {
  const auto last = std::find_if(runs.rbegin(), runs.rend(), [&](const Run& run) { return is_in_force(runs, run); });
  const auto asked = std::find_if(runs.rbegin(), runs.rend(), [&](const Run& run) { return run.number == number; });
  if (number != 0 && (asked == runs.rend() || !is_in_force(runs, *asked))) {
    throw InputError({}, fmt::format("run {} is no deployment that is in force", number),
                     "see weft history; a drain is undone with weft undrain");
  }
  if (last == runs.rend()) {
    throw InputError({}, "no deployment in the journal is in force");
  }
  if (number != 0 && last != asked) {
    throw InputError({}, fmt::format("run {} came after run {}", last->number, number), "roll that one back first");
  }
  if (last->drains != drains) {
    throw InputError({},
                     fmt::format("the drains have changed since run {}, and its backups would undo that", last->number),
                     "put the spec back as it was, and deploy it");
  }
  return *last;
}

class Rollback {
 public:
  Rollback(const Fleet& fleet, const Order& order, const std::vector<Run>& runs, int number, Deployment& report)
      : fleet_(fleet),
        order_(order),
        report_(report),
        directory_(fleet.fabric),
        undone_(run_to_undo(runs, number, order.run.drains)),
        health_(fleet.fabric) {
    if (number == 0 && undone_.number != runs.back().number) {
      report.warnings.push_back(
          fmt::format("the last deployment in force is run {}, of {}, though run {} came later: see weft history",
                      undone_.number, undone_.began, runs.back().number));
    }
    std::set<DeviceId> all;
    for (auto wave = undone_.waves.rbegin(); wave != undone_.waves.rend(); ++wave) {
      const Devices& devices = waves_.emplace_back(&*wave, ids(in_force(runs, *wave))).second;
      all.insert(devices.begin(), devices.end());
    }
    health_.refresh(fleet, fleet.switches());
    const PortModes unmarked(fleet.fabric.ports.size(), {});
    report.problems =
        fleet.read({all.begin(), all.end()}, Fleet::Depth::survey, [&](DeviceId id, const DeviceState& device_state) {
          require_ready(fleet, order.consent, id, device_state);
          const Goal planned = fleet.goal(fleet.config(id));
          require_no_new_drain(planned.config, fleet.recipe(id).compare(planned, device_state), unmarked);
        });
    blast_radius_.emplace(fleet, BlastRadius::in_service(fleet.fabric, health_.working(), order.consent.drained));
    Hosts affected;
    for (const DeviceId id : ids(undone_.hosts)) {
      affected.insert(id);
      if (blast_radius_->guards(id)) {
        report.hosts_to_drain.push_back(fleet.fabric.devices[id].name);
      }
    }
    blast_radius_->release(affected);
  }

  [[nodiscard]] Run run() const {
    return {0, RunKind::rollback, std::to_string(undone_.number), "", order_.run.drains};
  }

  /// Without `trials`, it only lists the waves. Today's failures may split a wave of the run.
  void go(Trials* trials) {
    report_.waves.clear();
    for (auto [record, left] : waves_) {
      while (!left.empty()) {
        if (!undo(*record, blast_radius_->take_wave(health_.working(), left, left.size()), trials)) {
          return;
        }
      }
    }
  }

  /// Trials call what they put in force "new", and here that is the old config.
  void name_configs(const std::vector<Run>& runs) const {
    std::set<std::string> left;
    for (const WaveRecord& wave : undone_.waves) {
      const Strings names = in_force(runs, wave);
      left.insert(names.begin(), names.end());
    }
    for (auto& [device, config] : report_.configs) {
      if (config == "new") {
        config = left.contains(device) ? "between" : "old";
      } else if (config == "old") {
        config = "new";
      }
    }
  }

 private:
  [[nodiscard]] Devices ids(const Strings& names) const {
    Devices devices;
    for (const std::string& name : names) {
      if (fleet_.fabric.devices[devices.emplace_back(directory_.require_device(name, {}))].observed) {
        throw InputError({}, fmt::format("run {} changed {}, which is observed now", undone_.number, name),
                         "take it out of states.observed to undo the run");
      }
    }
    return devices;
  }

  bool undo(const WaveRecord& record, const BlastRadius::Choice& choice, Trials* trials) {
    const Fabric& fabric = fleet_.fabric;
    WaveWork work{blast_radius_->shown(fmt::format("undo run {}", undone_.number), choice), choice.devices,
                  ids(record.disrupted), record.ticket};
    if (!work.disrupted.empty()) {
      append(report_.hosts_to_drain, work.shown.at_risk);
    }
    if (trials == nullptr) {
      report_.waves.push_back(work.shown);
      return true;
    }
    work.soak = order_.pace.soak;
    work.applying_s = record.applying_s;
    work.stage = [&](DeviceId id, const Ticket& ticket) {
      return fleet_.recipe(id).stage_backup(ticket, record.ticket);
    };
    Expectation expected{.withdraws = !undone_.hosts.empty()};
    for (const LinkId link : blast_radius_->links_of(work.disrupted)) {
      expected.lagging.insert(fabric.links[link].a);
    }
    return !report_.is_blocked() && trials->try_wave(work, *blast_radius_, health_, expected);
  }

  const Fleet& fleet_;
  const Order& order_;
  Deployment& report_;
  Directory directory_;
  Run undone_;
  std::vector<std::pair<const WaveRecord*, Devices>> waves_;
  Health health_;
  std::optional<BlastRadius> blast_radius_;
};

}  // namespace

int undone_by(const std::vector<Run>& runs, const Run& run) {
  const auto last = std::find_if(runs.rbegin(), runs.rend(), [&](const Run& later) {
    return later.kind == RunKind::rollback && later.subject == std::to_string(run.number);
  });
  return last == runs.rend() || is_in_force(runs, run) ? 0 : last->number;
}

Deployment roll_back(const Fleet& fleet, const Order& order, const std::vector<Run>& runs, int number,
                     Journal* journal) {
  Deployment report{fleet.fabric.name};
  std::optional<Trials> trials;
  if (journal != nullptr) {
    trials.emplace(fleet, order, *journal, report).recover();
    // A rollback that was killed may lack only its last record.
    const Run* last = runs.empty() ? nullptr : &runs.back();
    if (last != nullptr && last->kind == RunKind::rollback && last->result == RunResult::unfinished &&
        std::any_of(runs.begin(), runs.end(), [&](const Run& run) { return undone_by(runs, run) == last->number; })) {
      trials->close(Run(*last));
      return report;
    }
  }
  Rollback rollback(fleet, order, runs, number, report);
  rollback.go(nullptr);
  if (trials && !report.is_blocked()) {
    trials->open(rollback.run());
    rollback.go(&*trials);
    trials->close(rollback.run());
    rollback.name_configs(runs);
  }
  return report;
}

}  // namespace weft
