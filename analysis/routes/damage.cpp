#include "analysis/routes/damage.hpp"

#include <algorithm>

namespace weft::routes {

Damage::Damage(const Graph& graph) : graph_(graph), live_(graph.live) {
  for (const Arc& arc : graph.arcs) {
    links_left_.push_back(static_cast<int>(arc.links.size()));
  }
  for (const Zone& zone : graph.zones) {
    senders_.push_back(zone.links);
  }
  for (const Destination& destination : graph.destinations) {
    intact_.push_back(static_cast<int>(destination.endpoints.size()));
  }
}

void Damage::change(LinkId link, int by) {
  live_[link] = by > 0 ? 1 : 0;
  if (const ArcId arc = graph_.arc_of[link]; arc != kNone) {
    for (const ArcId way : {arc, graph_.arcs[arc].reverse}) {
      links_left_[way] += by;
      if (links_left_[way] == 0) {
        lost_arcs_.push_back(way);
      }
    }
  } else {
    const EndpointId endpoint = graph_.fabric.links[link].endpoint;
    senders_[graph_.zone_of[endpoint]][graph_.switch_of(link)] += by;
    hurt_.push_back(endpoint);
  }
}

void Damage::set(const Failures& failures) {
  for (const EndpointId endpoint : hurt_) {
    ++intact_[graph_.destination_of[endpoint]];
  }
  for (const LinkId link : lost_links_) {
    change(link, +1);
  }
  lost_links_.clear();
  lost_arcs_.clear();
  hurt_.clear();
  components_.reset();

  const auto lose = [&](LinkId link) {
    if (is_up(link)) {
      lost_links_.push_back(link);
      change(link, -1);
    }
  };
  std::for_each(failures.links.begin(), failures.links.end(), lose);
  for (const DeviceId id : failures.switches) {
    for (const PortId port : graph_.fabric.devices[id].ports) {
      lose(graph_.fabric.ports[port].link);
    }
  }
  find_remnants();
}

void Damage::find_remnants() {
  std::sort(hurt_.begin(), hurt_.end());
  hurt_.erase(std::unique(hurt_.begin(), hurt_.end()), hurt_.end());
  remnants_.clear();
  for (const EndpointId id : hurt_) {
    const Endpoint& endpoint = graph_.fabric.endpoints[id];
    --intact_[graph_.destination_of[id]];
    for (const LinkId link : endpoint.links()) {
      if (is_up(link)) {  // Of two at most, so this is the only one.
        remnants_.push_back({{endpoint.address.address, 32},
                             false,
                             {graph_.switch_of(link)},
                             {id},
                             graph_.destinations[graph_.destination_of[id]].zones});
      }
    }
  }
}

Node Damage::island_of(Node node) {
  if (!components_) {
    components_.emplace(static_cast<std::uint32_t>(graph_.switches.size()));
    for (ArcId arc = 0; arc < graph_.arcs.size(); ++arc) {
      if (is_up(arc)) {
        components_->join(graph_.arcs[arc].from, graph_.arcs[arc].to);
      }
    }
  }
  return components_->find(node);
}

bool Damage::is_connected(EndpointId endpoint, const std::vector<Node>& nodes) {
  for (const LinkId link : graph_.fabric.endpoints[endpoint].links()) {
    for (const Node node : nodes) {
      if (is_up(link) && island_of(graph_.switch_of(link)) == island_of(node)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace weft::routes
