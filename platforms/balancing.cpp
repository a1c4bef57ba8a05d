#include "platforms/balancing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "platforms/nic_family.hpp"
#include "platforms/switch_platform.hpp"

namespace weft {
namespace {

/// A way of balancing that not every switch has.
struct BalanceMethod {
  /// As the spec asks for it.
  std::string_view key;
  const BalanceNeeds* Balancing::*needs;
};

constexpr BalanceMethod kByFlowlet{"routing.balance: flowlet", &Balancing::flowlet};
constexpr BalanceMethod kByPacket{"routing.balance: packet", &Balancing::packet};
constexpr BalanceMethod kByQueuePair{"routing.hash_queue_pair", &Balancing::queue_pair};

/// Null for what every switch can do.
const BalanceMethod* method_of(Balance balance) {
  if (balance == Balance::flowlet) {
    return &kByFlowlet;
  }
  return balance == Balance::packet ? &kByPacket : nullptr;
}

std::string any_one_of(std::string_view list) { return replace_all(std::string(list), " ", " or "); }

/// The parts that have a method, and the methods that this role's OS and chip have.
std::string what_would_work(const SwitchRole& role, const BalanceMethod& method) {
  Strings systems;
  for (const SwitchPlatform* platform : all_switch_platforms()) {
    if (const BalanceNeeds* needs = platform->balancing.*method.needs) {
      systems.push_back(fmt::format("os: {} from {} on a {} chip{}{}", name_of(platform->os), needs->since,
                                    any_one_of(needs->chips), needs->speeds.empty() ? "" : " at ",
                                    any_one_of(needs->speeds)));
    }
  }
  Strings own{"routing.balance: hash or pinned"};
  for (const BalanceMethod* other : {&kByFlowlet, &kByPacket, &kByQueuePair}) {
    const BalanceNeeds* needs = platform_for(role.os).balancing.*other->needs;
    if (other != &method && needs != nullptr && is_among(role.model.chip, needs->chips)) {
      own.emplace_back(other->key);
    }
  }
  return fmt::format("that needs {}; these switches can do {}", join(systems, ", or "), join(own, ", and "));
}

/// An unknown speed stands for a switch with no link to another.
std::optional<InputError> switch_obstacle(const SwitchRole& role, Speed speed, const BalanceMethod& method) {
  const SwitchPlatform& platform = platform_for(role.os);
  const BalanceNeeds* needs = platform.balancing.*method.needs;
  std::string cause;
  if (needs == nullptr) {
    cause = fmt::format("weft knows no setting of {} for it", platform.title);
  } else if (const Release release(role); !release.has({method.key, needs->since})) {
    cause = release.title() + " is too old";
  } else if (role.model.chip.empty()) {
    cause = fmt::format("the chip of a {} is not known; name its model, or give its chip under 'catalogue'",
                        role.model.title);
  } else if (!is_among(role.model.chip, needs->chips)) {
    cause = fmt::format("the {} has a {} chip", role.model.title, role.model.chip);
  } else if (speed.gbps != 0 && !needs->speeds.empty() && !is_among(speed.text(), needs->speeds)) {
    cause = "its links to other switches run at " + speed.text();
  } else {
    return std::nullopt;
  }
  return InputError(role.where, fmt::format("role {} cannot do {}: {}", role.name, method.key, cause),
                    what_would_work(role, method));
}

bool takes_any_order(const NicModel& nic) { return nic.out_of_order && family_for(nic.driver).out_of_order != nullptr; }

InputError nic_obstacle(const HostGroup& group) {
  Strings drivers;
  for (const NicFamily* family : all_nic_families()) {
    if (family->out_of_order != nullptr) {
      drivers.push_back(name_of(family->driver));
    }
  }
  return {group.where,
          fmt::format("group {} cannot do {}: {} is not known to take packets out of order", group.name, kByPacket.key,
                      group.nic.name.empty() ? "a NIC without a model" : "the " + group.nic.title),
          fmt::format("name a NIC model that has the driver {} and out_of_order: true in the catalogue, such as "
                      "connectx-8 or bluefield-3; or use routing.balance: hash or pinned",
                      join(drivers, " or "))};
}

std::optional<InputError> fabric_obstacle(const Fabric& fabric, const BalanceMethod& method) {
  std::set<std::pair<std::size_t, Speed>> role_speeds;
  std::set<std::size_t> groups;
  for (const Device& device : fabric.devices) {
    if (device.observed) {
      continue;
    }
    if (device.is_host()) {
      groups.insert(device.profile);
      continue;
    }
    role_speeds.emplace(device.profile, Speed{});
    for (const PortId port : device.ports) {
      if (!fabric.devices[fabric.peer(port)].is_host()) {
        role_speeds.emplace(device.profile, fabric.link_of(port).speed);
      }
    }
  }
  for (const auto& [role, speed] : role_speeds) {
    if (auto obstacle = switch_obstacle(fabric.roles[role], speed, method)) {
      return obstacle;
    }
  }
  for (const std::size_t group : groups) {
    if (&method == &kByPacket && !takes_any_order(fabric.groups[group].nic)) {
      return nic_obstacle(fabric.groups[group]);
    }
  }
  return std::nullopt;
}

void require_method(const Fabric& fabric, const BalanceMethod& method) {
  if (const auto obstacle = fabric_obstacle(fabric, method)) {
    throw InputError(*obstacle);
  }
}

}  // namespace

bool can_balance(const SwitchRole& role, const NicModel& nic, Speed between_switches, Balance balance) {
  const BalanceMethod* method = method_of(balance);
  return method == nullptr ||
         (!switch_obstacle(role, between_switches, *method) && (balance != Balance::packet || takes_any_order(nic)));
}

bool can_balance(const Fabric& fabric, Balance balance) {
  const BalanceMethod* method = method_of(balance);
  return method == nullptr || !fabric_obstacle(fabric, *method);
}

void require_balancing(const Fabric& fabric) {
  if (const BalanceMethod* method = method_of(fabric.balance)) {
    require_method(fabric, *method);
  }
  if (fabric.hash_queue_pair) {
    require_method(fabric, kByQueuePair);
  }
}

}  // namespace weft
