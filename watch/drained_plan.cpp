#include "watch/drained_plan.hpp"

#include <utility>

#include "model/directory.hpp"
#include "model/findings/kinds.hpp"
#include "validator/judge.hpp"

namespace weft {

DrainedPlan::DrainedPlan(const Plan& undrained, std::function<DrainsNow()> read)
    : undrained_(undrained), read_(std::move(read)) {}

const Plan& DrainedPlan::look() {
  const DrainsNow now = read_();
  ++this_round_.count;
  for (const Drain& drain : now.drains) {
    this_round_.at_rest[drain.name] += now.is_changing ? 0 : 1;
  }
  std::set<std::string> names;
  std::vector<Drain> drains;
  for (const Looks* looks : {&last_round_, &this_round_}) {
    for (const auto& entry : looks->at_rest) {
      if (names.insert(entry.first).second) {
        drains.push_back({entry.first});
      }
    }
  }
  if (names != names_) {
    names_ = std::move(names);
    drained_.reset();
  }
  if (!drained_ && !drains.empty()) {
    Plan& plan = drained_.emplace(undrained_);
    plan.drained = apply_drains(drains, plan.fabric, plan.record_warnings);
  }
  return drained_ ? *drained_ : undrained_;
}

void DrainedPlan::advance() { last_round_ = std::exchange(this_round_, {}); }

void DrainedPlan::excuse_transients(std::vector<Finding>& findings) const {
  std::set<std::string> changing;
  for (const std::string& name : names_) {
    const auto was_at_rest = [&](const Looks& looks) {
      const int* at_rest = lookup(looks.at_rest, name);
      return looks.count == (at_rest != nullptr ? *at_rest : 0);
    };
    if (!was_at_rest(last_round_) || !was_at_rest(this_round_)) {
      changing.insert(name);
    }
  }
  if (changing.empty()) {
    return;
  }
  const Fabric& fabric = undrained_.fabric;
  const Directory directory(fabric);
  std::set<std::string> switches = changing;
  for (const std::string& name : changing) {
    if (const LinkId link = directory.link(name); link != kNo<LinkId>) {
      switches.insert({fabric.device_of(fabric.links[link].a).name, fabric.device_of(fabric.links[link].b).name});
    }
  }
  for (Finding& finding : findings) {
    if (kind_of(finding.id).of_routes || (finding.id == FindingId::config_drift && switches.contains(finding.device))) {
      finding.severity = Severity::info;
      finding.latent = true;
    }
  }
}

}  // namespace weft
