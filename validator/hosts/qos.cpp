// RoCE is lossless only if every step holds: ToS to DSCP, trust, DSCP to priority, and that priority's PFC bit.

#include <fmt/core.h>

#include "validator/hosts/check.hpp"

namespace weft {
namespace {

/// The priority that a port gives a DSCP.
std::optional<int> priority_of(const PortFacts& port, int dscp) {
  if (is_off(port.trusts_dscp)) {
    return 0;
  }
  const auto& map = port.dscp_priorities;
  return map ? priority_in(map->value, dscp) : std::nullopt;
}

/// What the spec wants or, without one, the usual class.
TrafficClass wanted_class(const HostView& view, const FabricPort& port) {
  const HostInterface* planned = view.interfaces[port.interface].planned;
  return planned != nullptr ? planned->traffic : RoceProfile().data;
}

void check_pfc(const HostView& view, Outcomes& out) {
  const std::vector<TrafficClass> classes =
      view.config != nullptr ? view.config->qos.lossless : std::vector{RoceProfile().data};
  Priorities wanted;
  for (const TrafficClass& traffic : classes) {
    wanted.set(static_cast<std::size_t>(traffic.priority));
  }
  for (const FabricPort& port : view.ports) {
    const Fact<Priorities>& pfc = port.facts->pfc;
    if (out.fails(pfc, [&](Priorities on) { return view.config != nullptr ? on == wanted : on.any(); })) {
      const bool lossless = (pfc->value & wanted) == wanted;
      out.fail(FindingId::pfc_mismatch, lossless ? Severity::warning : out.by_spec(), port.name(),
               {.gist = pfc->value.none() ? "PFC is off" : "PFC is on for other priorities than the planned ones",
                .expected = view.config != nullptr ? "priority " + priorities_text(wanted) : "PFC on RoCE's priority",
                .observed = priorities_text(pfc->value),
                .evidence = {pfc->source},
                .commands = fixes_for(port.names).pfc(port.names, wanted),
                .advice = "This bounces the link on some cards, and the switch port must agree."});
    }
  }
}

void check_pause(const HostView& view, Outcomes& out) {
  for (const FabricPort& port : view.ports) {
    if (out.fails(port.facts->global_pause, std::logical_not{})) {
      out.fail(FindingId::global_pause, out.by_spec(), port.name(),
               {.gist = "link-wide pause is on",
                .expected = "off",
                .observed = "on",
                .evidence = {port.facts->global_pause->source},
                .commands = fixes_for(port.names).pause(port.names),
                .advice = "Use PFC in its place."});
    }
  }
}

void check_trust(const HostView& view, Outcomes& out) {
  for (const FabricPort& port : view.ports) {
    const PortFacts& facts = *port.facts;
    const TrafficClass wanted = wanted_class(view, port);
    const std::optional<int> priority = priority_of(facts, wanted.dscp);
    if (is_off(facts.trusts_dscp)) {
      out.fail(FindingId::dscp_mismatch, out.by_spec(), port.name(),
               {.gist = "the port trusts the VLAN tag, so untagged RoCE gets priority 0",
                .expected = "trust dscp",
                .observed = "trust pcp",
                .evidence = {facts.trusts_dscp->source},
                .commands = fixes_for(port.names).dscp(port.names, wanted)});
    } else if (view.config != nullptr && priority && *priority != wanted.priority) {
      out.fail(FindingId::dscp_mismatch, Severity::error, port.name(),
               {.gist = fmt::format("DSCP {} maps to priority {}", wanted.dscp, *priority),
                .expected = fmt::format("priority {}", wanted.priority),
                .observed = fmt::format("priority {}", *priority),
                .evidence = {facts.dscp_priorities->source},
                .commands = fixes_for(port.names).dscp(port.names, wanted)});
    } else {
      const bool is_known = view.config != nullptr ? priority.has_value() : facts.trusts_dscp.has_value();
      is_known ? out.pass() : out.unknown();
    }
  }
}

std::string tos_advice(const HostView& view, int dscp, const Fact<int>& tos) {
  const int wanted = dscp << 2 | (view.config == nullptr || view.config->qos.roce.dcqcn ? 2 : 0);
  return fmt::format(
      "Set NCCL_IB_TC={} in /etc/{}.conf{}", wanted, view.host.uses_rccl() == true ? "rccl" : "nccl",
      tos && tos->value == dscp ? ": it takes the whole ToS byte, not the DSCP." : ", unless every job sets it.");
}

void check_planned_tos(const HostView& view, const FabricInterface& interface, Outcomes& out) {
  const Fact<int> tos = view.tos_of(interface);
  const int dscp = interface.planned->traffic.dscp;
  const std::string expected = fmt::format("DSCP {}", dscp);
  const bool needs_override = dscp != view.config->qos.roce.data.dscp || interface.rdma->forced_tos;
  if (!tos && view.host.environment) {
    out.fail(FindingId::roce_lossy_priority, Severity::warning, kWholeHost,
             {.gist = "NCCL_IB_TC is not set, so RoCE goes out with DSCP 0",
              .expected = expected,
              .observed = "DSCP 0",
              .advice = tos_advice(view, dscp, tos)});
  } else if (out.fails(tos, [&](int value) { return value >> 2 == dscp; })) {
    out.fail(
        FindingId::roce_lossy_priority, Severity::error, interface.name(),
        {.gist = fmt::format("RoCE goes out with ToS {}, which is DSCP {}", tos->value, tos->value >> 2),
         .expected = expected,
         .observed = fmt::format("DSCP {}", tos->value >> 2),
         .evidence = {tos->source},
         .advice = needs_override ? "Run this host's roce.sh from 'weft render', which sets the device's traffic_class."
                                  : tos_advice(view, dscp, tos),
         .aspect = "tos"});
  }
  if (const Fact<int>& cm = interface.rdma->cm_tos; cm && !interface.rdma->forced_tos && cm->value >> 2 != dscp) {
    out.fail(FindingId::roce_lossy_priority, Severity::warning, interface.name(),
             {.gist = "connections made through rdma_cm get another DSCP",
              .expected = expected,
              .observed = fmt::format("DSCP {}", cm->value >> 2),
              .evidence = {cm->source},
              .commands = {fmt::format("cma_roce_tos -d {} -t {}", shell_word(interface.names.rdma), dscp << 2 | 2)},
              .aspect = "rdma-cm"});
  }
}

/// Without a spec, the chain must at least end on a priority that has PFC.
void check_own_chain(const HostView& view, const FabricPort& port, Outcomes& out) {
  const PortFacts& facts = *port.facts;
  const Fact<int> tos = view.tos_of(view.interfaces[port.interface]);
  const int dscp = tos ? tos->value >> 2 : 0;
  const std::optional<int> priority = priority_of(facts, dscp);
  if ((facts.pfc && facts.pfc->value.none()) || is_off(facts.trusts_dscp)) {
    out.skip();
  } else if (!facts.pfc || !priority || (!tos && !view.host.environment)) {
    out.unknown();
  } else if (facts.pfc->value[static_cast<std::size_t>(*priority)]) {
    out.pass();
  } else {
    int lossless = RoceProfile().data.dscp;
    for (int other = 0; other < kDscpValues; ++other) {
      const auto is_lossless = [&](std::optional<int> each) {
        return each && facts.pfc->value[static_cast<std::size_t>(*each)];
      };
      if (!is_lossless(priority_of(facts, lossless)) && is_lossless(priority_of(facts, other))) {
        lossless = other;
      }
    }
    out.fail(FindingId::roce_lossy_priority, tos ? Severity::error : Severity::warning, port.name(),
             {.gist = fmt::format("{} is DSCP {}, on priority {}, which has no PFC",
                                  tos ? fmt::format("ToS {}", tos->value) : "NCCL's default ToS", dscp, *priority),
              .expected = "priority " + priorities_text(facts.pfc->value),
              .observed = fmt::format("priority {}", *priority),
              .evidence = {tos ? tos->source : facts.dscp_priorities->source, facts.pfc->source},
              .advice = tos_advice(view, lossless, tos)});
  }
}

void check_tos(const HostView& view, Outcomes& out) {
  if (view.config == nullptr) {
    for (const FabricPort& port : view.ports) {
      check_own_chain(view, port, out);
    }
    return;
  }
  for (const FabricInterface& interface : view.interfaces) {
    check_planned_tos(view, interface, out);
    if (!view.tos_of(interface) && view.host.environment) {
      return;
    }
  }
}

void check_ecn(const HostView& view, Outcomes& out) {
  if (view.config == nullptr) {  // PFC alone is a valid design, so only a spec can say.
    out.skip();
    return;
  }
  const RoceProfile& roce = view.config->qos.roce;
  for (const FabricPort& port : view.ports) {
    const TrafficClass traffic = wanted_class(view, port);
    const Fact<Priorities>& by_priority = port.facts->ecn;
    const Fact<bool> on =
        by_priority ? Fact<bool>({by_priority->value[static_cast<std::size_t>(traffic.priority)], by_priority->source})
                    : port.rdma->dcqcn;
    if (!roce.dcqcn) {  // The switches mark nothing, so the NIC's setting has no effect.
      out.skip();
    } else if (out.fails(on, std::identity{})) {
      out.fail(FindingId::dcqcn_off, Severity::error, port.name(),
               {.gist = fmt::format("DCQCN is off on priority {}", traffic.priority),
                .expected = "on",
                .observed = "off",
                .evidence = {on->source},
                .commands = fixes_for(port.names).dcqcn(port.names, traffic, roce.cnp),
                .advice = std::string(fixes_for(port.names).dcqcn_advice)});
    }
  }
}

/// The switches queue notifications ahead of data by their DSCP alone.
void check_cnp(const HostView& view, Outcomes& out) {
  out.skip();
  if (view.config == nullptr || !view.config->qos.roce.dcqcn) {
    return;
  }
  const TrafficClass wanted = view.config->qos.roce.cnp;
  for (const FabricPort& port : view.ports) {
    const Fact<int>& dscp = port.facts->cnp_dscp ? port.facts->cnp_dscp : port.rdma->cnp_dscp;
    const std::optional<int> priority = priority_of(*port.facts, wanted.dscp);
    if (!dscp) {
      out.unknown_for_bond(view.interfaces[port.interface]);
    } else if (dscp->value != wanted.dscp) {
      out.fail(FindingId::dscp_mismatch, Severity::error, port.name(),
               {.gist = "congestion notifications go out with a DSCP that the switches do not put first",
                .expected = fmt::format("DSCP {}", wanted.dscp),
                .observed = fmt::format("DSCP {}", dscp->value),
                .evidence = {dscp->source},
                .advice = "Run this host's roce.sh from 'weft render'.",
                .aspect = "cnp"});
    } else if (!is_off(port.facts->trusts_dscp) && priority && *priority != wanted.priority) {
      out.fail(FindingId::dscp_mismatch, Severity::warning, port.name(),
               {.gist = fmt::format("DSCP {} of congestion notifications maps to priority {}", wanted.dscp, *priority),
                .expected = fmt::format("priority {}", wanted.priority),
                .observed = fmt::format("priority {}", *priority),
                .evidence = {port.facts->dscp_priorities->source},
                .commands = fixes_for(port.names).dscp(port.names, wanted),
                .aspect = "cnp"});
    } else {
      out.pass();
    }
  }
}

void check_adaptive_port(const HostView& view, const FabricPort& port, Outcomes& out) {
  const PciFunction* function = view.host.pci.find(port.netdev->pci);
  if (function == nullptr) {
    out.unknown();
    return;
  }
  if (out.fails(function->firmware_out_of_order, std::identity{})) {
    const OutOfOrder& settings = *family_for(view.config->group->nic.driver).out_of_order;
    out.fail(FindingId::adaptive_routing_off, Severity::error, port.name(),
             {.gist = "adaptive routing is off in the NIC's firmware, now or from the next boot",
              .expected = "on",
              .observed = "off",
              .evidence = {function->firmware_out_of_order->source},
              .commands = {settings.firmware_command(function->address)},
              .advice = "Then reboot.",
              .aspect = "firmware"});
  }
  if (out.fails(function->out_of_order, std::identity{})) {
    out.fail(FindingId::adaptive_routing_off, Severity::error, port.name(),
             {.gist = "the NIC's queue pairs are not set to use adaptive routing",
              .expected = "on",
              .observed = "off",
              .evidence = {function->out_of_order->source},
              .advice = "Run this host's roce.sh from 'weft render'.",
              .aspect = "queue-pairs"});
  }
}

void check_adaptive_routing(const HostView& view, Outcomes& out) {
  if (view.config == nullptr || !view.config->out_of_order) {
    out.skip();
    return;
  }
  for (const FabricPort& port : view.ports) {
    check_adaptive_port(view, port, out);
  }
  const Seen<std::string>* set = view.variable("NCCL_IB_ADAPTIVE_ROUTING");
  if (set != nullptr && set->value == "1") {
    out.pass();
  } else if (set == nullptr && !view.host.environment) {
    out.unknown();
  } else {
    out.fail(FindingId::adaptive_routing_off, Severity::warning, kWholeHost,
             {.gist = "NCCL_IB_ADAPTIVE_ROUTING is not 1, so NCCL does not send for adaptive routing",
              .expected = "1",
              .observed = set != nullptr ? set->value : "not set",
              .advice = "Install this host's nccl.conf from 'weft render', unless every job sets it."});
  }
}

}  // namespace

std::vector<HostCheck> qos_checks() {
  using enum HostCheck::Kind;
  constexpr std::string_view kQos = "mlnx_qos -i PORT, or dcb pfc show and dcb app show, or nicctl show qos";
  return {
      {"pfc", hardware, kQos, check_pfc},
      {"pause", hardware, "ethtool -a PORT", check_pause},
      {"trust", hardware, kQos, check_trust},
      {"tos", hardware, "env | grep NCCL", check_tos},
      {"ecn", hardware, "grep -r . /sys/class/net/PORT/ecn, or nicctl show dcqcn", check_ecn},
      {"cnp", hardware, "grep -r . /sys/class/net/PORT/ecn, or nicctl show dcqcn", check_cnp},
      {"adaptive-routing", hardware, "mlxconfig -d PCI -e q, and mlxreg -d PCI --reg_name ROCE_ACCL --get",
       check_adaptive_routing},
  };
}

}  // namespace weft
