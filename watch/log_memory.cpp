#include "watch/log_memory.hpp"

#include <algorithm>

#include "model/event_kinds.hpp"

namespace weft {
namespace {

/// Events that have left a log are remembered, since one reading of it may have failed; but only so many.
constexpr std::size_t kMostFormerEvents = 1000;

bool is_total(EventKind kind) {
  return kind == EventKind::aer_corrected_total || kind == EventKind::aer_uncorrected_total;
}

/// Such a line describes the machine as it is now.
bool is_reading(EventKind kind) {
  return is_total(kind) || kind == EventKind::acs_line || kind == EventKind::downgraded_line ||
         kind == EventKind::read_request_line;
}

bool is_of_link(EventKind kind) {
  using enum EventKind;
  return kind == link_down || kind == link_up || kind == link_flapping || kind == link_errors || kind == module_fault ||
         kind == module_unplugged;
}

/// A log that is cut at its start can gain a line and have no more of them.
bool has_grown(const Event& before, const Event& now) {
  return now.lines > before.lines ||
         (now.last.text != before.last.text && now.last_time.value_or(1) > before.last_time.value_or(0));
}

}  // namespace

DeviceFacts baseline_part(const DeviceFacts& facts) {
  DeviceFacts part;
  part.taken = facts.taken;
  part.boot_id = facts.boot_id;
  part.links.counters = facts.links.counters;
  part.links.rdma_counters = facts.links.rdma_counters;
  for (const auto& entry : facts.logs.events) {
    if (is_total(entry.first.kind)) {
      part.logs.events.insert(entry);
    }
  }
  return part;
}

std::map<EventKey, Event> LogMemory::recent_events(const Node& node, double now, double window) {
  const DeviceFacts& facts = node.facts;
  std::map<EventKey, Event> events = facts.logs.events;
  if (rebooted(boot_id_, facts.boot_id)) {
    known_.clear();
  }
  if (!facts.boot_id.empty()) {
    boot_id_ = facts.boot_id;
  }
  if (known_.size() > events.size() + kMostFormerEvents) {
    std::erase_if(known_, [&](const auto& entry) { return !events.contains(entry.first); });
  }
  const auto is_recent = [&](const Known& known) { return known.grew && now - *known.grew <= window; };
  for (auto& [key, event] : events) {
    if (is_reading(key.kind)) {
      continue;
    }
    Known& known = known_[key];
    if (started_ && has_grown(known.event, event)) {
      if (!is_recent(known)) {
        const bool had_lines = known.event.lines > 0;
        known.old_lines = known.event.lines;
        known.old_link_downs = known.event.link_downs;
        known.first = had_lines ? event.last : event.first;
        known.first_time = had_lines ? event.last_time : event.first_time;
      }
      known.grew = now;
    }
    if (is_recent(known) && is_of_link(key.kind) && node.names.is_out_of_service(node.subject_of(key))) {
      known.grew.reset();
    }
    known.event = event;
    event.lines = std::max<std::int64_t>(event.lines - known.old_lines, 1);
    event.link_downs = std::max(event.link_downs - known.old_link_downs, std::min<std::int64_t>(event.link_downs, 1));
    event.episodes = std::min(event.episodes, event.lines);
    event.first = known.first;
    event.first_time = known.first_time;
  }
  std::erase_if(events, [&](const auto& entry) {
    const EventKind kind = entry.first.kind;
    return is_reading(kind) ? is_total(kind) && !started_ : !is_recent(known_.at(entry.first));
  });
  started_ = true;
  return events;
}

}  // namespace weft
