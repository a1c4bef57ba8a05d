#include "validator/logs/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/scan.hpp"
#include "evidence/logs/line_time.hpp"

namespace weft {
namespace {

constexpr std::size_t kMostEvidence = 8;

/// Names the NIC that the spec puts at this address, by the port of its function, and adds the links of the whole card.
void place_on_card(const Fabric& fabric, const Device& host, const std::string& pci, Culprit& subject) {
  for (const NicId id : host.nics) {
    const Nic& nic = fabric.nics[id];
    if (card_of(fabric.groups[host.profile].rails[nic.rail].pci) != card_of(pci)) {
      continue;
    }
    for (const EndpointId each : nic.endpoints) {
      const Endpoint& endpoint = fabric.endpoints[each];
      if (subject.links.empty() || pci.ends_with(fmt::format(".{}", subject.links.size()))) {
        subject.port = fabric.text(endpoint.interface);
      }
      append(subject.links, links_at(fabric, endpoint));
    }
  }
}

void add_times(Finding& finding, const Entries& entries, const LogFacts& logs) {
  for (const Entry* entry : entries) {
    finding.lasting = finding.lasting || entry->second.still_down;
    for (const Burst& burst : entry->second.bursts) {
      widen_time(finding, dated(burst.first, logs.booted), dated(burst.last, logs.booted));
    }
  }
}

void add_connections(Finding& finding, const Entries& entries, const LogFacts& logs) {
  std::set<FailedConnection> connections;
  for (const Entry* entry : entries) {
    const EventKey& key = entry->first;
    if (key.kind == EventKind::retry_exceeded || !key.remote_gid.empty() || !key.peer.empty()) {
      connections.insert({key.local_gid, key.remote_gid, key.peer});
    }
  }
  // A collective waits for every rank.
  if (finding.id == FindingId::collective_timeout) {
    for (const auto& [rank, host] : logs.rank_hosts) {
      connections.insert({.peer = host});
    }
    for (const Entry* entry : entries) {
      connections.insert({.peer = entry->first.host});
    }
  }
  finding.connections.assign(connections.begin(), connections.end());
}

}  // namespace

FabricNames::FabricNames(const Intent& intent) : fabric_(intent.fabric) {
  if (fabric_ != nullptr) {
    directory_.emplace(*fabric_);
    for (const EndpointId id : fabric_->endpoints.ids()) {
      endpoints_[fabric_->endpoints[id].address.address.bits] = id;
    }
  }
}

EndpointId FabricNames::endpoint(const std::string& gid) const {
  const std::optional<Ipv4> address = gid_address(gid);
  return address && endpoints_.contains(address->bits) ? endpoints_.at(address->bits) : kNo<EndpointId>;
}

std::string FabricNames::describe(const std::string& gid) const {
  if (const EndpointId id = endpoint(gid); id != kNo<EndpointId>) {
    return fabric_->describe(id);
  }
  return gid_address(gid) ? gid_address(gid)->text() : gid;
}

DeviceId FabricNames::device_of(const std::string& name, const EventKey& key) const {
  if (const EndpointId own = endpoint(key.local_gid); own != kNo<EndpointId>) {
    return fabric_->nics[fabric_->endpoints[own].nic].host;
  }
  return directory_ ? directory_->system(name) : kNo<DeviceId>;
}

void FabricNames::resolve(Culprit& subject) const {
  const DeviceId id = device_of(subject.device, {});
  place(subject, id, PortNames({}, fabric_, id), "");
}

void FabricNames::place(Culprit& subject, DeviceId id, const PortNames& ports, const std::string& pci) const {
  if (id == kNo<DeviceId>) {
    return;
  }
  subject.device = fabric_->devices[id].name;
  const std::string name = ports.port_of(subject.port);
  const PortId spelled = directory_->port(id, name);
  const std::span<const PortId> planned = spelled != kNo<PortId> ? std::span(&spelled, 1) : ports.planned(name);
  for (const PortId port : planned) {
    subject.port = planned.size() == 1 ? fabric_->port_name(port) : name;
    subject.links.push_back(link_at(*fabric_, port));
  }
  if (planned.empty() && !pci.empty()) {
    place_on_card(*fabric_, fabric_->devices[id], pci, subject);
  }
}

bool FabricNames::is_out_of_service(const Culprit& subject) const {
  const auto is_in_service = [&](const std::string& link) {
    return fabric_->in_service(fabric_->links[directory_->link(link)]);
  };
  return directory_ && !subject.links.empty() && std::ranges::none_of(subject.links, is_in_service);
}

Entries Node::events(std::initializer_list<EventKind> kinds) const {
  Entries entries;
  for (const EventKind kind : kinds) {
    for (auto entry = facts.logs.events.lower_bound({kind});
         entry != facts.logs.events.end() && entry->first.kind == kind; ++entry) {
      if (entry->second.lines > 0) {
        entries.push_back(&*entry);
      }
    }
  }
  std::ranges::stable_sort(
      entries, {}, [](const Entry* each) { return std::tie(each->second.first.file, each->second.first.line); });
  return entries;
}

bool Node::outlived(const Entry& entry) const {
  const auto work = facts.logs.last_progress.find(entry.second.last.file);
  return work != facts.logs.last_progress.end() && work->second > entry.second.last.line;
}

bool Node::has_fault(Severity least) const {
  return std::ranges::any_of(findings, [&](const Finding& each) { return each.severity <= least; });
}

Culprit Node::subject_of(const EventKey& key) const {
  const bool is_own = key.host.empty() || contains(lower(facts.name), lower(key.host.substr(0, key.host.find('.'))));
  Culprit subject{is_own ? facts.name : key.host};
  const DeviceId id = names.device_of(subject.device, key);
  const PortNames& ports = port_names_.try_emplace(id, facts, names.fabric(), id).first->second;
  subject.port = ports.port_of(key);
  subject.card = card_of(key.pci.empty() ? ports.pci_of(subject.port) : key.pci);
  names.place(subject, id, ports, key.pci);
  return subject;
}

std::map<Culprit, Entries> Node::grouped(const Entries& entries, By by) const {
  std::map<Culprit, Entries> groups;
  std::map<std::pair<std::string, std::string>, Culprit> first_of_card;
  for (const Entry* entry : entries) {
    Culprit subject = subject_of(entry->first);
    if (by == By::machine) {
      subject = {subject.device};
    } else if (by == By::card && !subject.card.empty()) {
      subject = first_of_card.try_emplace({subject.device, subject.card}, subject).first->second;
    }
    groups[subject].push_back(entry);
  }
  return groups;
}

void Node::report_each(const Entries& entries, By by, LogFinding said, std::string (*detail)(const Entries&)) {
  for (const auto& [subject, group] : grouped(entries, by)) {
    said.detail = detail != nullptr ? detail(group) : "";
    report(subject, group, said);
  }
}

Finding& Node::report(const Culprit& subject, const Entries& entries, const LogFinding& said) {
  const std::string where(trim(subject.device + " " + subject.port));
  findings.push_back({.id = said.id,
                      .severity = said.severity,
                      .device = subject.device,
                      .port = subject.port,
                      .links = subject.links,
                      .summary = where + (where.empty() ? "" : ": ") + said.gist + said.detail,
                      .fix = said.fix,
                      .caused_by = said.caused_by,
                      .gist = said.gist,
                      .basis = said.basis,
                      .latent = said.latent});
  cards_.resize(findings.size());
  cards_.back() = subject.card;
  add_evidence(findings.back(), entries);
  add_times(findings.back(), entries, facts.logs);
  add_connections(findings.back(), entries, facts.logs);
  return findings.back();
}

std::optional<std::size_t> Node::find(FindingId id, const Culprit& subject) const {
  for (std::size_t i = 0; i < cards_.size(); ++i) {
    const Finding& finding = findings[i];
    const bool same_card = cards_[i].empty() || subject.card.empty() || cards_[i] == subject.card;
    const bool same_machine =
        finding.device == subject.device || finding.device == facts.name || subject.device == facts.name;
    if (finding.id == id && finding.severity != Severity::info && same_card && same_machine) {
      return i;
    }
  }
  return std::nullopt;
}

void add_evidence(Finding& finding, const Entries& entries) {
  for (const Entry* entry : entries) {
    if (finding.evidence.size() < kMostEvidence) {
      finding.evidence.push_back(entry->second.first);
    }
  }
  if (entries.size() == 1 && entries.front()->second.last.line != entries.front()->second.first.line) {
    finding.evidence.push_back(entries.front()->second.last);
  }
}

}  // namespace weft
