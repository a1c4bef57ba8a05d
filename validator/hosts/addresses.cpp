// Addresses, their routes and gateways, and GIDs.

#include <fmt/core.h>

#include <algorithm>

#include "base/scan.hpp"
#include "platforms/host/host.hpp"
#include "validator/hosts/check.hpp"

namespace weft {
namespace {

void check_address(const HostView& view, Outcomes& out) {
  if (view.config == nullptr) {
    out.skip();
    return;
  }
  for (const FabricInterface& interface : view.interfaces) {
    const Prefix wanted = interface.planned->address;
    const auto& addresses = interface.netdev->addresses;
    const auto has_it = [&](const std::vector<Prefix>& all) {
      return std::ranges::any_of(all, [&](const Prefix& each) {
        return each.address == wanted.address && (view.device.in_lab || each.length == wanted.length);
      });
    };
    if (view.lacks(interface.names.netdev)) {
      out.skip();
    } else if (out.fails(addresses, has_it)) {
      out.fail(FindingId::address_mismatch, Severity::error, interface.name(),
               {.gist = "the planned address is not set",
                .expected = wanted.text(),
                .observed = addresses->value.empty() ? "none" : addresses->value.front().text(),
                .evidence = {addresses->source},
                .advice = kApplyNetworkFiles});
    }
  }
}

/// An interface without a link or its address has lost its routes and neighbours too, and other checks say why.
bool can_route(const HostView& view, const FabricInterface& interface) {
  const auto& addresses = interface.netdev->addresses;
  const auto is_planned = [&](const Prefix& each) { return each.address == interface.planned->address.address; };
  return interface.planned != nullptr && !view.lacks(interface.names.netdev) && !is_off(interface.facts->up) &&
         (!addresses || std::ranges::any_of(addresses->value, is_planned));
}

/// The longest route of a table that holds all of `reach`; null if there is none.
const HostRoute* route_in(const std::vector<HostRoute>& routes, const std::string& table, const Prefix& reach) {
  const HostRoute* best = nullptr;
  for (const HostRoute& route : routes) {
    if (route.table == table && route.to.length <= reach.length && route.to.contains(reach.address) &&
        (best == nullptr || route.to.length > best->to.length)) {
      best = &route;
    }
  }
  return best;
}

/// Follows the rules as the kernel does, so a table of another number or name will do.
void check_source_route(const HostFacts& host, const FabricInterface& interface, Outcomes& out) {
  const HostInterface& planned = *interface.planned;
  const SourceRule* own = nullptr;
  const HostRoute* route = nullptr;
  for (const SourceRule& rule : host.source_rules->value) {
    if (route == nullptr && rule.from.contains(planned.address.address)) {
      own = rule.from.length > 0 ? &rule : own;
      route = route_in(host.routes->value, rule.table, planned.reach);
    }
  }
  const auto fail = [&](Mismatch mismatch) {
    mismatch.advice = kApplyNetworkFiles;
    mismatch.aspect = "route";
    out.fail(FindingId::address_mismatch, Severity::error, interface.name(), std::move(mismatch));
  };
  if (own == nullptr) {
    fail({.gist = "no source rule makes the address's traffic leave by its own NIC",
          .expected = fmt::format("from {} lookup {}", planned.address.address.text(), planned.table),
          .observed = "none before the main table",
          .evidence = {host.source_rules->source}});
    return;
  }
  const bool has_route = route != nullptr && route->table == own->table;
  const std::optional<Ipv4> gateway = is_routed(planned) ? std::optional(planned.gateway) : std::nullopt;
  if (has_route && route->gateway == gateway && route->netdev == interface.names.netdev) {
    out.pass();
    return;
  }
  fail({.gist = "the table of the address's source rule does not lead to its gateway",
        .expected = fmt::format("{}{} dev {}", planned.reach.text(), gateway ? " via " + gateway->text() : "",
                                interface.name()),
        .observed = has_route ? route->source.text : "no such route in table " + own->table,
        .evidence = {own->source, has_route ? route->source : host.routes->source}});
}

void check_host_routes(const HostView& view, Outcomes& out) {
  out.skip();
  for (const FabricInterface& interface : view.interfaces) {
    if (!can_route(view, interface)) {
      continue;
    }
    if (view.host.source_rules && view.host.routes) {
      check_source_route(view.host, interface, out);
    } else {
      out.unknown_for_bond(interface);
    }
  }
}

/// A host that has sent nothing lately has no entry, and there is then nothing to judge.
void check_gateway(const HostView& view, Outcomes& out) {
  out.skip();
  for (const FabricInterface& interface : view.interfaces) {
    if (!can_route(view, interface)) {
      continue;
    }
    if (!view.host.arp) {
      out.unknown_for_bond(interface);
      continue;
    }
    for (const ArpEntry& entry : view.host.arp->value) {
      if (entry.address != interface.planned->gateway || entry.netdev != interface.names.netdev) {
        continue;
      }
      if (!entry.mac) {
        out.fail(FindingId::address_mismatch, Severity::warning, interface.name(),
                 {.gist = "the gateway did not answer ARP when it was last asked",
                  .expected = "a neighbour entry for " + entry.address.text(),
                  .observed = "no answer",
                  .evidence = {entry.source},
                  .advice = "Ping it. If it stays silent, run 'weft verify cabling' and 'weft verify switches'.",
                  .aspect = "gateway"});
      } else if (interface.is_planned_bond() && *entry.mac != kGatewayMac) {
        out.fail(FindingId::address_mismatch, Severity::error, interface.name(),
                 {.gist = "the gateway's MAC is not the one that both switches share, so one drops what it gets",
                  .expected = kGatewayMac.text(),
                  .observed = entry.mac->text(),
                  .evidence = {entry.source},
                  .advice = "Run 'weft verify switches': a switch port may lack that MAC. Then delete the entry.",
                  .aspect = "gateway"});
      } else {
        out.pass();
      }
    }
  }
}

/// Why a GID cannot carry the fabric's traffic; empty if it can.
std::string gid_fault(const Gid& gid, const FabricInterface& interface) {
  if (gid.is_link_local()) {
    return "link-local";
  }
  if (gid.is_v2 == false) {
    return "RoCE v1";
  }
  return interface.planned != nullptr && gid.ipv4() != interface.planned->address.address ? "of another address" : "";
}

void check_gid(const HostView& view, Outcomes& out) {
  const Seen<std::string>* pinned = view.variable("NCCL_IB_GID_INDEX");
  const int index = pinned != nullptr ? leading_int(pinned->value).value_or(-1) : -1;
  for (const FabricInterface& interface : view.interfaces) {
    const auto& gids = interface.rdma->gids;
    if (is_off(interface.rdma->active)) {
      out.skip();
      continue;
    }
    if (!gids) {
      out.unknown();
      continue;
    }
    const auto good =
        std::ranges::find_if(gids->value, [&](const auto& slot) { return gid_fault(slot.second, interface).empty(); });
    const auto chosen = index >= 0 ? gids->value.find(index) : good;
    if (good == gids->value.end()) {
      out.fail(FindingId::gid_mismatch, out.by_spec(), interface.name(),
               {.gist = "no RoCE v2 GID holds the port's address",
                .expected = "a routable RoCE v2 GID",
                .observed = gids->value.empty() ? "an empty table" : "only others",
                .evidence = {gids->source},
                .advice = "Give the netdev its IP address; the GID follows."});
    } else if (chosen == gids->value.end() || !gid_fault(chosen->second, interface).empty()) {
      const std::string fault = chosen == gids->value.end() ? "empty" : gid_fault(chosen->second, interface);
      out.fail(FindingId::gid_mismatch, Severity::error, interface.name(),
               {.gist = "NCCL_IB_GID_INDEX picks a GID that is " + fault,
                .expected = fmt::format("index {}", good->first),
                .observed = fmt::format("index {}", index),
                .evidence = {pinned->source, (chosen == gids->value.end() ? good : chosen)->second.source},
                .advice = "Unset NCCL_IB_GID_INDEX: from 2.21, NCCL finds the GID itself."});
    } else {
      chosen->second.is_v2 ? out.pass() : out.unknown();
    }
  }
}

}  // namespace

std::vector<HostCheck> address_checks() {
  using enum HostCheck::Kind;
  return {
      {"address", software, "ip addr", check_address},
      {"routes", hardware, "ip rule; ip route show table all", check_host_routes},
      {"gateway", hardware, "ip neigh", check_gateway},
      {"gid", hardware, "ibv_devinfo -v", check_gid},
  };
}

}  // namespace weft
