#include "evidence/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/host_list.hpp"
#include "base/pattern.hpp"
#include "evidence/copies.hpp"
#include "evidence/port_names.hpp"
#include "model/findings/threshold.hpp"
#include "platforms/lab_rendering.hpp"

namespace weft {
namespace {

const Threshold kStaleHours{FindingId::evidence_missing, 2, "hours",
                            "A device's evidence is stale if it is this much older than the newest device's."};
constexpr double kSecondsPerHour = 3600;

/// The reverse of `utc_text`.
std::optional<double> seconds_of_utc(const std::string& text) {
  static const Pattern kUtc(R"(^(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d))");
  const auto match = kUtc.find(text);
  if (!match) {
    return std::nullopt;
  }
  const auto part = [&](std::size_t group) { return static_cast<int>(parse_decimal(match->at(group)).value_or(0)); };
  const std::chrono::sys_days day = std::chrono::year(part(1)) / part(2) / part(3);
  const auto time = day + std::chrono::hours(part(4)) + std::chrono::minutes(part(5)) + std::chrono::seconds(part(6));
  return static_cast<double>(time.time_since_epoch().count());
}

/// By the manifest, or else by the latest sample that has a time.
std::optional<double> time_of_evidence(const DeviceFacts& facts) {
  std::optional<double> time = seconds_of_utc(facts.taken);
  if (!time) {
    for (const auto& [port, samples] : facts.links.counters) {
      for (const CounterSample& sample : samples) {
        time = std::max(time, sample.origin->time);
      }
    }
  }
  return time;
}

bool has_samples(const DeviceFacts& facts) {
  return !facts.links.counters.empty() || !facts.links.rdma_counters.empty();
}

/// Why the baseline can give no delta for the device at all; empty if it can.
std::string baseline_flaw(const Observation& device) {
  if (device.before == nullptr || !has_samples(*device.before)) {
    return "the baseline has no counters of this device";
  }
  if (device.before->collected_from != device.facts.collected_from && device.id != kNo<DeviceId> &&
      !device.before->collected_from.empty() &&
      short_name(device.before->collected_from) != short_name(device.facts.name)) {
    return "the baseline's files were collected from " + quote(device.before->collected_from);
  }
  const std::optional<double> now = time_of_evidence(device.facts);
  if (now && time_of_evidence(*device.before) > now) {
    return "the baseline is the later of the two";
  }
  return is_copy_of(device.facts.links, device.before->links) ? "the baseline is a copy of the same reading" : "";
}

/// The planned ports in service that have counters.
std::set<PortId> counted_ports(const DeviceFacts& facts, const Fabric& fabric, DeviceId id) {
  const PortNames names(facts, &fabric, id);
  std::set<PortId> ports;
  for (const SamplesByName* table : {&facts.links.counters, &facts.links.rdma_counters}) {
    for (const auto& [name, samples] : *table) {
      const std::span<const PortId> planned = names.planned(names.port_of(name));
      ports.insert(planned.begin(), planned.end());
    }
  }
  return ports;
}

Strings uncounted_ports(const DeviceFacts& facts, const Fabric& fabric, DeviceId id) {
  const std::set<PortId> counted = counted_ports(facts, fabric, id);
  Strings names;
  for (const PortId port : fabric.devices[id].ports) {
    if (!counted.empty() && !counted.contains(port) && fabric.in_service(fabric.link_of(port))) {
      names.push_back(fabric.port_name(port));
    }
  }
  return names;
}

/// The ports that have counters now and none in the baseline. Interfaces that a spec does not have come and go.
Strings ports_without_baseline(const Observation& device, const Fabric* fabric) {
  Strings names;
  if (device.id != kNo<DeviceId>) {
    const std::set<PortId> earlier = counted_ports(*device.before, *fabric, device.id);
    for (const PortId port : counted_ports(device.facts, *fabric, device.id)) {
      if (!earlier.contains(port) && fabric->in_service(fabric->link_of(port))) {
        names.push_back(fabric->port_name(port));
      }
    }
    return names;
  }
  for (const auto& [name, samples] : device.facts.links.counters) {
    if (!name.empty() && !device.before->links.counters.contains(name)) {
      names.push_back(name);
    }
  }
  return names;
}

/// Whether a gap is in what this reading gives, in either sample.
bool is_gap_in(const Gap& gap, const Reading& reading) {
  return gap.command == reading.command ||
         replace_all(Path(gap.source.file).filename().string(), "-2.", ".") == reading.file;
}

}  // namespace

CoverageRecorder::CoverageRecorder(EvidenceNeeds needs) : needs_(std::move(needs)) {
  if (needs_.fabric != nullptr) {
    directory_.emplace(*needs_.fabric);
  }
}

bool CoverageRecorder::matters(DeviceId id) const {
  if (id == kNo<DeviceId>) {
    return needs_.fabric == nullptr || is_incident();
  }
  const Device& device = needs_.fabric->devices[id];
  return device.managed && device.state != State::planned && device.state != State::drained &&
         (!needs_.matters || needs_.matters(id));
}

std::optional<Gap> CoverageRecorder::misfiled(const Observation& device) const {
  const DeviceFacts& facts = device.facts;
  if (!directory_ || device.id == kNo<DeviceId>) {
    return std::nullopt;
  }
  if (facts.is_of_other_fabric(needs_.fabric->name)) {
    return Gap{GapKind::misfiled, {"", 0, "it was collected for the fabric " + quote(facts.collected_for)}};
  }
  Strings names = facts.prompted_on;
  names.push_back(facts.collected_from);
  for (const std::string& name : names) {
    if (const DeviceId other = directory_->system(name); other != kNo<DeviceId> && other != device.id) {
      return Gap{GapKind::misfiled, {"", 0, "its files say that they are from " + quote(name)}};
    }
  }
  return std::nullopt;
}

std::vector<Gap> CoverageRecorder::gaps_in_files(const Observation& device) const {
  std::vector<Gap> gaps = device.facts.gaps;
  if (is_incident() || gaps.empty()) {
    return gaps;
  }
  const std::vector<Area> all{Area::cabling, Area::links, Area::hosts, Area::switches, Area::logs};
  std::vector<Reading> others;
  if (device.id == kNo<DeviceId>) {
    others = readings_for(nullptr, all);
  } else {
    const DeviceConfig config = needs_.configs(device.id);
    others = device.facts.in_lab ? readings_for_lab(config, all) : readings_for(&config, all);
  }
  std::erase_if(others, [&](const Reading& reading) {
    return std::ranges::find_first_of(reading.areas, needs_.areas) != reading.areas.end();
  });
  std::erase_if(gaps, [&](const Gap& gap) {
    return gap.kind == GapKind::unrecognised ||
           std::ranges::any_of(others, [&](const Reading& reading) { return is_gap_in(gap, reading); });
  });
  return gaps;
}

void CoverageRecorder::observe(const Observation& device, const std::function<void(const Observation&)>& see) {
  const DeviceFacts& facts = device.facts;
  const Fabric* fabric = needs_.fabric;
  const bool is_planned = device.id != kNo<DeviceId>;
  const bool has_ports = has_samples(facts) || facts.neighbours || !facts.ports.empty() || !facts.taken.empty();
  Record record{.name = is_planned ? fabric->devices[device.id].name : facts.name,
                .id = device.id,
                .is_snapshot = facts.has_folder && (is_planned || has_ports),
                .simulated = facts.simulated || (device.before != nullptr && device.before->simulated),
                .kinds = facts.kinds,
                .time = time_of_evidence(facts),
                .collected_from = facts.collected_from,
                .gaps = gaps_in_files(device)};
  const auto has_content = [](const Gap& gap) { return gap.kind == GapKind::unrecognised || gap.kind == GapKind::cut; };
  record.seen = !facts.kinds.empty() || std::ranges::any_of(facts.gaps, has_content);
  if (facts.kinds.empty() && record.gaps.empty()) {
    record.gaps.push_back({GapKind::silent, facts.problems.empty() ? Evidence{} : facts.problems.front()});
  }
  const DeviceFacts* before = device.before;
  if (needs_.has_baseline && has_samples(facts)) {
    if (const std::string flaw = baseline_flaw(device); !flaw.empty()) {
      record.gaps.push_back({GapKind::no_baseline, {"", 0, flaw}});
      before = nullptr;
    } else if (const Strings ports = ports_without_baseline(device, fabric); !ports.empty()) {
      record.gaps.push_back(
          {GapKind::no_baseline, {"", 0, "the baseline has no counters of " + fold_host_list(ports)}});
    }
  }
  if (is_incident() && is_planned) {
    record.uncounted = uncounted_ports(facts, *fabric, device.id);
  }
  const std::optional<Gap> wrong = misfiled(device);
  if (wrong) {
    record.gaps = {*wrong};
  }
  // A manifest speaks for the whole folder, and a prompt only for one file.
  if (wrong && !facts.collected_from.empty()) {
    DeviceFacts none;
    none.name = facts.name;
    none.problems = {wrong->source};
    record.kinds.clear();
    see({device.index, device.id, none, nullptr});
  } else {
    see({device.index, device.id, facts, before});
  }
  const std::scoped_lock lock(mutex_);
  records_[device.index] = std::move(record);
}

/// A log or a paste is about one incident, but a snapshot stands for the fabric.
void CoverageRecorder::add_fabric_gaps(Coverage& coverage) const {
  const Fabric& fabric = *needs_.fabric;
  using Peers = std::pair<bool, std::size_t>;
  const auto peers_of = [&](DeviceId id) { return Peers(fabric.devices[id].is_host(), fabric.devices[id].profile); };
  std::map<DeviceId, const Record*> planned;
  std::map<Peers, std::size_t> sizes;
  std::map<Peers, std::size_t> manifests;
  std::map<Peers, std::map<std::string, std::size_t>> kinds;
  for (const auto& [index, record] : records_) {
    if (record.id != kNo<DeviceId>) {
      planned[record.id] = &record;
      sizes[peers_of(record.id)] += record.kinds.empty() ? 0 : 1;
      manifests[peers_of(record.id)] += record.collected_from.empty() ? 0 : 1;
      for (const std::string& kind : record.kinds) {
        ++kinds[peers_of(record.id)][kind];
      }
    }
  }
  if (planned.empty() && !records_.empty()) {
    coverage.gaps.push_back({GapKind::misfiled, {"", 0, "none of its devices is in the spec " + quote(fabric.name)}});
  }
  // Either end proves a cable, so cabling alone needs no device in particular.
  const bool needs_all = needs_.areas != std::vector{Area::cabling};
  for (const DeviceId id : fabric.devices.ids()) {
    const std::string& name = fabric.devices[id].name;
    const auto found = planned.find(id);
    if (matters(id) && found == planned.end() && needs_all) {
      ++coverage.expected;
      coverage.gaps.push_back({.kind = GapKind::absent, .device = name});
    }
    if (!matters(id) || found == planned.end() || found->second->kinds.empty()) {
      continue;
    }
    const Record& record = *found->second;
    if (record.collected_from.empty() && 2 * manifests[peers_of(id)] >= sizes[peers_of(id)]) {
      coverage.gaps.push_back(
          {GapKind::incomplete, {"", 0, "its peers have a manifest, which shows their files to be whole"}, "", name});
    }
    if (!is_incident()) {
      continue;
    }
    for (const auto& [kind, count] : kinds[peers_of(id)]) {
      if (2 * count >= sizes[peers_of(id)] && std::ranges::count(record.kinds, kind) == 0 && kind != "log") {
        coverage.gaps.push_back({GapKind::incomplete, {"", 0, fmt::format("its peers have {}", kind)}, "", name});
      }
    }
    if (!record.uncounted.empty()) {
      coverage.gaps.push_back(
          {GapKind::incomplete, {"", 0, "there are no counters of " + fold_host_list(record.uncounted)}, "", name});
    }
  }
}

Coverage CoverageRecorder::finish() const {
  std::optional<double> newest;
  std::set<std::string> names;
  bool is_snapshot = !is_incident();
  for (const auto& [index, record] : records_) {
    newest = std::max(newest, matters(record.id) ? record.time : std::nullopt);
    names.insert(record.name);
    is_snapshot = is_snapshot || record.is_snapshot;
  }
  Coverage coverage;
  for (const auto& [index, record] : records_) {
    if (!matters(record.id)) {
      continue;
    }
    ++coverage.expected;
    coverage.simulated = coverage.simulated || record.simulated;
    coverage.seen += record.seen ? 1 : 0;
    coverage.understood += record.kinds.empty() ? 0 : 1;
    std::vector<Gap> gaps = record.gaps;
    if (record.time && newest && *newest - *record.time > kStaleHours.value * kSecondsPerHour) {
      gaps.push_back(
          {GapKind::stale,
           {"", 0, fmt::format("it is from {}, and the newest from {}", utc_text(*record.time), utc_text(*newest))}});
    }
    if (record.id == kNo<DeviceId> && !record.collected_from.empty() && record.collected_from != record.name &&
        names.contains(record.collected_from)) {
      gaps.push_back({GapKind::misfiled, {"", 0, "its files say that they are from " + quote(record.collected_from)}});
    }
    for (Gap& gap : gaps) {
      gap.device = record.name;
      coverage.gaps.push_back(std::move(gap));
    }
  }
  if (needs_.fabric != nullptr && is_snapshot) {
    add_fabric_gaps(coverage);
  }
  return coverage;
}

}  // namespace weft
