// The routes of each length follow from the shorter ones alone. So there is one converged state, whatever the
// order of updates, and both a search from the origins and a local repair arrive at it.

#include "analysis/routes/bgp.hpp"

#include <algorithm>
#include <utility>

namespace weft::routes {
namespace {

Best extend(Best route, const Arc& arc) {
  Best longer;
  longer.length = (route.length + 1) & Best::kAbsent;
  longer.marked = longer.exists() && (route.marked || arc.marks);
  return longer;
}

bool may_relay(const Arc& arc, Best route) {
  return route.exists() && (arc.relay == Relay::all || (arc.relay == Relay::unmarked && !route.marked));
}

}  // namespace

Bgp::Bgp(const Graph& graph, const Damage& damage)
    : graph_(graph),
      damage_(damage),
      own_(graph.switches.size()),
      parent_(own_.size()),
      hops_(own_.size() * graph.words),
      losses_(own_.size()),
      has_hops_(own_.size()),
      is_touched_(own_.size()),
      is_queued_(own_.size()),
      has_losses_(own_.size()) {}

void Bgp::begin(const Destination& destination) {
  destination_ = &destination;
  former_origin_ = kNone;
  ++round_;
  queue_.clear();
  touched_.clear();
}

bool Bgp::holds_own_asn(const Arc& arc) const {
  for (Node node = arc.to; node != kNone; node = parent_[node]) {
    if (const std::uint32_t asn = graph_.switches[node].bgp.asn;
        node == arc.from || (asn != 0 && asn == graph_.switches[arc.from].bgp.asn)) {
      return true;
    }
  }
  return false;
}

bool Bgp::passes(ArcId id, Best route) const {
  const Arc& arc = graph_.arcs[id];
  if (!route.exists() || !damage_.is_up(id)) {
    return false;
  }
  if (route.length > 0 &&
      (!may_relay(arc, route) || !is_relayed(destination_->prefix, graph_.switches[arc.to].bgp.relayed))) {
    return false;
  }
  return !graph_.shares_asns || !holds_own_asn(arc);
}

void Bgp::converge(const Destination& destination) {
  begin(destination);
  routes_ = own_;
  std::fill(own_.begin(), own_.end(), Best{});
  for (const Node origin : destination.origins) {
    own_[origin].length = 0;
    parent_[origin] = kNone;
    queue_.push_back(origin);
  }
  const auto announce = [&](ArcId id) {
    const Arc& arc = graph_.arcs[id];
    const Best offer = extend(own_[arc.to], arc);
    Best& held = own_[arc.from];
    const bool better =
        offer.length < held.length || (offer.exists() && offer.length == held.length && arc.to < parent_[arc.from]);
    if (better && passes(id, own_[arc.to])) {
      if (!held.exists()) {
        queue_.push_back(arc.from);
      }
      held = offer;
      parent_[arc.from] = arc.to;
    }
  };
  for (std::size_t next = 0; next < queue_.size(); ++next) {
    const Switch& self = graph_.switches[queue_[next]];
    const Best route = own_[queue_[next]];
    if (route.length == 0) {
      for (ArcId id = self.first_arc; id < self.last_arc; ++id) {
        announce(graph_.arcs[id].reverse);
      }
    } else {
      std::for_each(audience(self, route).begin(), audience(self, route).end(), announce);
    }
  }
}

void Bgp::follow_twin(const Destination& destination) {
  const Node origin = destination.origins.front();
  const Switch& self = graph_.switches[origin];
  if (own_[origin].exists() && !audience(self, own_[origin]).empty()) {
    converge(destination);
    return;
  }
  former_origin_ = destination_->origins.front();
  destination_ = &destination;
  std::swap(own_[origin], own_[former_origin_]);
  has_hops_[origin] = has_hops_[former_origin_] = 0;
  for (ArcId id = self.first_arc; id < self.last_arc; ++id) {
    has_hops_[graph_.arcs[id].to] = 0;
  }
}

template <typename Visit>
void Bgp::each_offer(Node node, Visit visit) const {
  const std::vector<Node>& origins = destination_->origins;
  bool direct = false;
  // In order of router id, like the relayers. There are at most two.
  for (std::size_t i = 0; i < origins.size(); ++i) {
    const Node origin = origins[origins.front() < origins.back() ? i : origins.size() - 1 - i];
    if (const ArcId id = graph_.arc_between(node, origin); id != kNone && passes(id, routes_[origin])) {
      direct = true;
      if (visit(id, extend(routes_[origin], graph_.arcs[id]))) {
        return;
      }
    }
  }
  if (direct) {
    return;
  }
  for (const ArcId id : graph_.switches[node].relayers) {
    const Best route = routes_[graph_.arcs[id].to];
    if (may_relay(graph_.arcs[id], route) && passes(id, route) && visit(id, extend(route, graph_.arcs[id]))) {
      return;
    }
  }
}

Best Bgp::choose(Node node) const {
  Best best;
  each_offer(node, [&](ArcId /*id*/, Best offer) {
    best = offer.length < best.length ? offer : best;
    return false;
  });
  return best;
}

/// A shortcut for when nothing better can have come: the first offer of the same length settles it.
bool Bgp::still_holds(Node node) const {
  bool holds = false;
  each_offer(node, [&](ArcId /*id*/, Best offer) {
    holds = offer == routes_[node];
    return offer.length <= routes_[node].length;
  });
  return holds;
}

void Bgp::touch(Node node) {
  if (std::exchange(is_touched_[node], round_) != round_) {
    touched_.push_back(node);
  }
}

bool Bgp::can_spare_offer(Node node, std::span<const std::uint8_t> supports) {
  if (supports.empty() || is_touched_[node] == round_) {
    return false;
  }
  if (std::exchange(has_losses_[node], round_) != round_) {
    losses_[node] = 1;  // The failure itself may have taken one.
  }
  return ++losses_[node] < supports[node];
}

bool Bgp::repair(const Destination& destination, std::span<const Best> before, std::span<const Node> shaken,
                 std::span<const std::uint8_t> supports) {
  begin(destination);
  routes_ = before;
  if (graph_.shares_asns) {
    return false;  // Then a route depends on its whole path, which `before` does not hold.
  }
  const auto enqueue = [&](Node node) {
    if (routes_[node].length != 0 && std::exchange(is_queued_[node], round_) != round_) {
      queue_.push_back(node);
    }
  };
  std::for_each(shaken.begin(), shaken.end(), enqueue);
  std::size_t budget = 16 + own_.size() / 4;
  for (std::size_t next = 0; next < queue_.size(); ++next) {
    const Node node = queue_[next];
    is_queued_[node] = 0;
    const Best old = routes_[node];
    const Best now = is_touched_[node] != round_ && still_holds(node) ? old : choose(node);
    if (now == old) {
      continue;
    }
    if (--budget == 0) {
      return false;
    }
    if (routes_.data() != own_.data()) {
      std::copy(before.begin(), before.end(), own_.begin());
      routes_ = own_;
    }
    own_[node] = now;
    touch(node);
    for (const ArcId id : audience(graph_.switches[node], old.exists() && !old.marked ? old : now)) {
      const Node listener = graph_.arcs[id].from;
      const bool gains = now.length < own_[listener].length && passes(id, now);
      if (gains) {
        touch(listener);
      }
      if (gains ||
          (old.length + 1 == own_[listener].length && passes(id, old) && !can_spare_offer(listener, supports))) {
        enqueue(listener);
      }
    }
  }
  return true;
}

bool Bgp::has_tie(Node node) {
  bool differs = false;
  if (routes_[node].exists()) {
    for_each_arc(next_hops(node), graph_.switches[node].first_arc, [&](ArcId id) {
      const Arc& arc = graph_.arcs[id];
      differs = differs || (arc.marks || routes_[arc.to].marked) != routes_[node].marked;
    });
  }
  return differs;
}

bool Bgp::carries(ArcId id) const {
  const Arc& arc = graph_.arcs[id];
  return routes_[arc.from].exists() && routes_[arc.to].length + 1 == routes_[arc.from].length &&
         passes(id, routes_[arc.to]);
}

std::vector<ArcId> Bgp::last_resort(Node node, Ipv4 address) const {
  const Switch& self = graph_.switches[node];
  std::vector<ArcId> chosen;
  if (self.bgp.last_resort && self.bgp.last_resort->range.contains(address)) {
    return chosen;
  }
  const auto offered = [&](ArcId id) { return *graph_.switches[graph_.arcs[id].to].bgp.last_resort; };
  for (const ArcId id : self.resorts) {
    if (damage_.is_up(id) && offered(id).range.contains(address) &&
        (chosen.empty() || offered(id).prepend == offered(chosen.front()).prepend)) {
      chosen.push_back(id);
    }
  }
  return chosen;
}

ArcSet Bgp::next_hops(Node node) {
  const std::span set(hops_.data() + node * graph_.words, graph_.words);
  if (std::exchange(has_hops_[node], round_) == round_) {
    return set;
  }
  std::fill(set.begin(), set.end(), 0);
  const auto add = [&](ArcId id) {
    const ArcId bit = id - graph_.switches[node].first_arc;
    set[bit / 64] |= std::uint64_t{1} << (bit % 64);
  };
  if (!routes_[node].exists()) {
    for (const ArcId id : last_resort(node, destination_->prefix.address)) {
      add(id);
    }
  } else if (routes_[node].length > 0) {
    each_offer(node, [&](ArcId id, Best offer) {
      if (offer.length == routes_[node].length) {
        add(id);
      }
      return false;
    });
  }
  return set;
}

}  // namespace weft::routes
