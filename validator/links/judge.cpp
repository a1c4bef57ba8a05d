#include <algorithm>
#include <mutex>

#include "evidence/port_names.hpp"
#include "validator/links/judged.hpp"
#include "validator/links/port_view.hpp"

namespace weft {
namespace {

constexpr std::size_t kMostProblems = 8;

LinkEnd judge_end(const PortView& port, bool in_lab) {
  LinkEnd end;
  end.restarted = port.restarted;
  const bool is_dac = port.id() != kNo<PortId> && port.fabric->link_of(port.id()).medium == Medium::dac;
  if (in_lab || (is_dac && port.module == nullptr)) {
    end.outcome(LinkCheck::light) = end.outcome(LinkCheck::module) = EndOutcome::skipped;
  } else if (port.in_use && port.module != nullptr) {
    judge_module(*port.module, port, end);
  }
  if (in_lab) {
    end.outcome(LinkCheck::error_ratio) = EndOutcome::skipped;
  } else if (port.in_use) {
    judge_error_ratio(port, end);
  }
  judge_errors_and_flaps(port, end);
  for (Complaint& complaint : end.complaints) {
    complaint.severity = std::max(complaint.severity, port.in_use ? Severity::error : Severity::warning);
  }
  return end;
}

/// A planned link that went down once and is down still is a `link-down`, and no flap.
bool went_down_for_good(const PortView& port) {
  const auto rose_again = [&](Counter counter) {
    const Count count = port.get({counter});
    return count.is_delta() && count.amount > 1;
  };
  return port.id() != kNo<PortId> && port.up == false && !rose_again(Counter::link_downs) &&
         !rose_again(Counter::link_changes);
}

class PhysicalLayerJudge : public LinkJudge {
 public:
  PhysicalLayerJudge(const Intent& intent, const LinkOptions& options)
      : intent_(intent), fabric_(intent.fabric), options_(options) {}

  void observe(const Observation& device) override {
    if (fabric_ == nullptr || (device.id != kNo<DeviceId> && intent_.expects(device.id))) {
      observe_ports(device, view_ports(device, fabric_, options_));
    }
  }

  void observe_ports(const Observation& device, const std::vector<PortView>& ports) override {
    const bool is_planned = device.id != kNo<DeviceId>;
    JudgedDevice judged{is_planned ? fabric_->devices[device.id].name : device.facts.name, device.id,
                        device.facts.in_lab};
    std::vector<Evidence> problems = device.facts.problems;
    std::stable_partition(problems.begin(), problems.end(), [](const Evidence& each) { return each.line > 0; });
    judged.ports.reserve(ports.size());
    for (const PortView& port : ports) {
      if (!port.in_use && !options_.is_triage) {
        continue;
      }
      LinkEnd end = judge_end(port, judged.in_lab);
      if (options_.is_triage && went_down_for_good(port)) {
        std::erase_if(end.complaints, [](const Complaint& each) {
          return each.symptom == Symptom::flaps && each.basis == Basis::delta;
        });
      }
      if (port.module != nullptr &&
          std::min(end.outcome(LinkCheck::light), end.outcome(LinkCheck::module)) <= EndOutcome::unsure) {
        problems.push_back({port.module->source.file, 0, "levels or thresholds are lacking for " + quote(port.name)});
      }
      judged.ports.push_back({port.name, port.id(), port.planned.size() > 1 ? port.link_ids() : Strings{},
                              port.neighbour, std::move(end)});
    }
    std::copy_n(problems.begin(), std::min(problems.size(), kMostProblems), std::back_inserter(judged.problems));
    const std::scoped_lock lock(mutex_);
    devices_.emplace(std::pair(device.id, is_planned ? 0 : device.index), std::move(judged));
  }

  Verdict finish() override {
    if (fabric_ != nullptr) {
      add_silent_devices();
      judge_planned_links();
    }
    judge_other_ports();
    if (options_.is_triage) {
      count_judged();
      return std::move(verdict_);
    }
    bool in_lab = false;
    for (const auto& entry : devices_) {
      count_and_name_gaps(entry.second, verdict_);
      in_lab = in_lab || entry.second.in_lab;
    }
    if (in_lab) {
      verdict_.findings.push_back({.id = FindingId::optics_skipped,
                                   .severity = Severity::info,
                                   .summary = "a lab has no optics or FEC, so only errors and flaps were checked"});
    }
    return std::move(verdict_);
  }

 private:
  void add_silent_devices() {
    for (const DeviceId id : fabric_->devices.ids()) {
      if (!options_.is_triage && !devices_.contains({id, 0})) {
        observe({0, id, DeviceFacts{}});
      }
    }
  }

  void judge_planned_links() {
    Table<PortId, LinkSide> sides(fabric_->ports.size());
    for (auto& [index, device] : devices_) {
      for (JudgedPort& port : device.ports) {
        if (port.id != kNo<PortId>) {
          sides[port.id] = {&device, &port};
        }
      }
    }
    for (const Link& link : fabric_->links) {
      if (fabric_->in_service(link)) {
        report_link({{sides[link.a], sides[link.b]}, &link}, fabric_, verdict_.findings);
      } else {
        for (const std::string& check : names_of<LinkCheck>()) {
          verdict_.tally(check).skipped += 2;
        }
      }
    }
  }

  /// Without a spec, two ports are a link if each is the other's only LLDP neighbour.
  void judge_other_ports() {
    std::map<PortName, LinkSide> by_name;
    std::vector<LinkSide> sides;
    for (auto& [index, device] : devices_) {
      for (JudgedPort& port : device.ports) {
        if (port.id == kNo<PortId>) {
          sides.push_back({&device, &port});
          if (!port.neighbour.device.empty()) {
            by_name.emplace(PortName{short_name(device.name), port.name}, sides.back());
          }
        }
      }
    }
    const auto far_of = [&](const LinkSide& side) {
      const auto found = by_name.find({short_name(side.port->neighbour.device), side.port->neighbour.port});
      return found == by_name.end() || found->second.port == side.port ? LinkSide{} : found->second;
    };
    for (const LinkSide& side : sides) {
      const LinkSide far = far_of(side);
      if (far.port == nullptr || far_of(far).port != side.port) {
        report_link({{side, {}}}, fabric_, verdict_.findings);
      } else if (side.text() < far.text()) {
        report_link({{side, far}}, fabric_, verdict_.findings);
      }
    }
  }

  /// Triage takes whatever the files hold, so a check that a port has no evidence for is skipped.
  void count_judged() {
    for (std::size_t check = 0; check < kLinkChecks; ++check) {
      Tally& tally = verdict_.tally(name_of(static_cast<LinkCheck>(check)));
      for (const auto& entry : devices_) {
        for (const JudgedPort& port : entry.second.ports) {
          const EndOutcome outcome = port.end.outcomes.at(check);
          // A total that is small beside the traffic fails no job, though a sign-off wants a second sample.
          const bool is_small = outcome == EndOutcome::unsure && port.end.has_ratios &&
                                check >= static_cast<std::size_t>(LinkCheck::errors);
          if (outcome == EndOutcome::passed || is_small) {
            ++tally.passed;
          } else if (outcome == EndOutcome::failed) {
            ++tally.failed;
          } else {
            ++tally.skipped;
          }
        }
      }
    }
  }

  const Intent& intent_;
  const Fabric* fabric_;
  LinkOptions options_;
  std::mutex mutex_;
  /// By id, and then those that no spec has by place in the snapshot.
  std::map<std::pair<DeviceId, std::size_t>, JudgedDevice> devices_;
  Verdict verdict_;
};

}  // namespace

std::unique_ptr<LinkJudge> make_link_judge(const Intent& intent, const LinkOptions& options) {
  return std::make_unique<PhysicalLayerJudge>(intent, options);
}

std::unique_ptr<Judge> link_judge(const Intent& intent) { return make_link_judge(intent, {}); }

}  // namespace weft
