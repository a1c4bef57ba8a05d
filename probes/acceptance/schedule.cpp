#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/csv_reader.hpp"
#include "base/csv_writer.hpp"
#include "base/host_list.hpp"
#include "model/directory.hpp"
#include "probes/acceptance/acceptance.hpp"

namespace weft::acceptance {
namespace {

/// A schedule that weft writes has each host in two groups at most.
constexpr std::size_t kMostGroupMembers = 4 * kMostHosts;

/// The circle method: the last seat stays while the others turn, so no two hosts meet twice.
std::vector<std::pair<DeviceId, DeviceId>> pairs_of(const std::vector<DeviceId>& hosts, std::size_t turn) {
  const std::size_t ring = hosts.size() - 1 + hosts.size() % 2;
  std::vector<std::pair<DeviceId, DeviceId>> pairs;
  for (std::size_t step = 0; turn < ring && step <= ring / 2; ++step) {
    const std::size_t other = step == 0 ? ring : (turn + ring - step) % ring;
    if (other < hosts.size()) {
      pairs.emplace_back(hosts[(turn + step) % ring], hosts[other]);
    }
  }
  return pairs;
}

/// Each address writes to one that it reaches, on its own rail where it can.
void add_writes(const Fabric& fabric, DeviceId from, DeviceId to, int round, std::vector<Test>& tests) {
  std::vector<EndpointId> sources = endpoints_of(fabric, from);
  std::vector<EndpointId> targets = endpoints_of(fabric, to);
  for (const bool same_rail : {true, false}) {
    std::erase_if(sources, [&](EndpointId source) {
      const Endpoint& near = fabric.endpoints[source];
      const auto target = std::ranges::find_if(targets, [&](EndpointId id) {
        const Endpoint& far = fabric.endpoints[id];
        return near.reach.contains(far.address.address) &&
               (!same_rail || fabric.nics[near.nic].rail == fabric.nics[far.nic].rail);
      });
      if (target == targets.end()) {
        return false;
      }
      tests.push_back({"", round, Tool::perftest, from, to, source, *target});
      targets.erase(target);
      return true;
    });
  }
}

int next_round(const std::vector<Test>& tests) { return tests.empty() ? 1 : tests.back().round + 1; }

/// A collective on the hosts of each leaf, and then one on all. Only hosts whose rails have the same GPUs can share
/// one. A leaf that has all the hosts is left to the second round.
void add_larger_collectives(const Fabric& fabric, const std::vector<DeviceId>& hosts, std::vector<Test>& tests) {
  std::map<std::pair<std::string, DeviceId>, std::vector<DeviceId>> leaves;
  std::map<std::string, std::vector<DeviceId>> alike;
  for (const DeviceId host : hosts) {
    if (!endpoints_of(fabric, host).empty()) {
      leaves[{rail_gpus(fabric, host), leaf_of(fabric, host)}].push_back(host);
      alike[rail_gpus(fabric, host)].push_back(host);
    }
  }
  const auto add = [&](int round, Scale scale, const std::vector<DeviceId>& group) {
    tests.push_back(
        {"", round, Tool::collective, group.front(), group.back(), kNo<EndpointId>, kNo<EndpointId>, scale, group});
  };
  int round = next_round(tests);
  for (const auto& [key, group] : leaves) {
    if (group.size() > 1 && group != alike[key.first]) {
      add(round, Scale::leaf, group);
    }
  }
  round = next_round(tests);
  for (const auto& [gpus, group] : alike) {
    if (group.size() > 2) {
      add(round, Scale::fabric, group);
    }
  }
}

std::string fold_hosts(const Fabric& fabric, const std::vector<DeviceId>& hosts) {
  Strings names;
  names.reserve(hosts.size());
  for (const DeviceId host : hosts) {
    names.push_back(fabric.devices[host].name);
  }
  return fold_host_list(std::move(names));
}

/// The test in the table's current row.
Test read_test(const Fabric& fabric, const Directory& directory, const CsvReader& table) {
  const auto host = [&](const std::string& name) {
    const DeviceId id = directory.require_device(name, table.where());
    if (!fabric.devices[id].is_host() || endpoints_of(fabric, id).empty()) {
      throw InputError(table.where(), quote(name) + " is not a host in service");
    }
    return id;
  };
  const auto endpoint = [&](DeviceId device, std::string_view column) {
    for (const EndpointId id : endpoints_of(fabric, device)) {
      if (fabric.text(fabric.endpoints[id].interface) == table[column].line()) {
        return id;
      }
    }
    table[column].refuse("an interface in service of " + fabric.devices[device].name);
  };
  Test test{table["test"].word(), 0, table["tool"].choice<Tool>(), host(table["from_host"].line()),
            host(table["to_host"].line())};
  if (test.tool == Tool::perftest) {
    test.source = endpoint(test.from, "from_interface");
    test.target = endpoint(test.to, "to_interface");
  } else if (!table["hosts"].empty()) {
    test.scale = table["scale"].choice<Scale>();
    for (const std::string& name : expand_host_list(table["hosts"].line(), table.where())) {
      test.group.push_back(host(name));
    }
    std::ranges::sort(test.group);
    if (test.group.size() < 2) {
      table["hosts"].refuse("two hosts or more");
    }
  }
  return test;
}

}  // namespace

std::vector<EndpointId> endpoints_of(const Fabric& fabric, DeviceId host) {
  std::vector<EndpointId> found;
  for (const NicId nic : fabric.devices[host].nics) {
    for (const EndpointId id : fabric.nics[nic].endpoints) {
      const auto links = fabric.endpoints[id].links();
      if (std::ranges::any_of(links, [&](LinkId link) { return fabric.in_service(fabric.links[link]); })) {
        found.push_back(id);
      }
    }
  }
  return found;
}

DeviceId leaf_of(const Fabric& fabric, DeviceId host) {
  const auto links = fabric.endpoints[endpoints_of(fabric, host).front()].links();
  const LinkId first = *std::ranges::find_if(links, [&](LinkId id) { return fabric.in_service(fabric.links[id]); });
  return fabric.ports[fabric.links[first].b].device;
}

std::string rail_gpus(const Fabric& fabric, DeviceId host) {
  std::set<int> gpus;
  for (const Rail& rail : fabric.groups[fabric.devices[host].profile].rails) {
    gpus.insert(rail.gpu);
  }
  Strings numbers;
  numbers.reserve(gpus.size());
  for (const int gpu : gpus) {
    numbers.push_back(std::to_string(gpu));
  }
  return join(numbers, ",");
}

std::string subject_of(const Fabric& fabric, const Test& test) {
  if (test.tool == Tool::collective) {
    return fold_hosts(fabric, test.hosts());
  }
  return fmt::format("{}:{} {}:{}", fabric.devices[test.from].name,
                     fabric.endpoints[test.source].address.address.text(), fabric.devices[test.to].name,
                     fabric.endpoints[test.target].address.address.text());
}

std::vector<DeviceId> unpaired_hosts(std::vector<DeviceId> hosts, const std::vector<Test>& tests) {
  std::set<DeviceId> paired;
  for (const Test& test : tests) {
    if (test.scale == Scale::pair) {
      paired.insert({test.from, test.to});
    }
  }
  std::erase_if(hosts, [&](DeviceId host) { return paired.contains(host); });
  return hosts;
}

std::vector<Test> make_schedule(const Fabric& fabric, const std::vector<DeviceId>& hosts, const Design& design) {
  std::vector<Test> tests;
  const int turns = hosts.size() < 2 ? 0 : design.partners;
  for (int turn = 0; turn < turns; ++turn) {
    for (const bool back : {false, true}) {
      const int round = next_round(tests);
      for (const auto& [a, b] : pairs_of(hosts, turn)) {
        add_writes(fabric, back ? b : a, back ? a : b, round, tests);
      }
    }
  }
  if (tests.empty()) {
    throw InputError({}, "a schedule needs two hosts that reach each other",
                     "those that are drained, planned or unmanaged are left out");
  }
  for (int turn = 0; turn < turns && design.memory != Memory::host; ++turn) {
    const int round = next_round(tests);
    for (const auto& [a, b] : pairs_of(hosts, turn)) {
      if (rail_gpus(fabric, a) == rail_gpus(fabric, b) && !endpoints_of(fabric, a).empty() &&
          !endpoints_of(fabric, b).empty()) {
        tests.push_back({"", round, Tool::collective, a, b});
      }
    }
  }
  if (design.grow && design.memory != Memory::host) {
    add_larger_collectives(fabric, hosts, tests);
  }
  for (std::size_t i = 0; i < tests.size(); ++i) {
    tests[i].name = fmt::format("T{:05}", i + 1);
  }
  return tests;
}

std::string schedule_table(const Fabric& fabric, const std::vector<Test>& tests) {
  const auto interface = [&](EndpointId id) {
    return id == kNo<EndpointId> ? "" : fabric.text(fabric.endpoints[id].interface);
  };
  std::string text;
  const Sink sink = [&](std::string_view piece) { text += piece; };
  // Launchers read these columns by their places, so the last two are there only if they are needed.
  if (std::ranges::all_of(tests, [](const Test& test) { return test.group.empty(); })) {
    CsvWriter table(sink, {"test", "round", "tool", "from_host", "from_interface", "to_host", "to_interface"});
    for (const Test& test : tests) {
      table.row({test.name, std::to_string(test.round), name_of(test.tool), fabric.devices[test.from].name,
                 interface(test.source), fabric.devices[test.to].name, interface(test.target)});
    }
    return text;
  }
  CsvWriter table(
      sink, {"test", "round", "tool", "from_host", "from_interface", "to_host", "to_interface", "scale", "hosts"});
  for (const Test& test : tests) {
    table.row({test.name, std::to_string(test.round), name_of(test.tool), fabric.devices[test.from].name,
               interface(test.source), fabric.devices[test.to].name, interface(test.target), name_of(test.scale),
               fold_hosts(fabric, test.group)});
  }
  return text;
}

std::vector<Test> read_schedule(const Fabric& fabric, const Path& file, bool skip_unknown) {
  const Directory directory(fabric);
  CsvReader table(file, {{"test", "", true},
                         {"tool", "", true},
                         {"from_host", "", true},
                         {"from_interface", "", true},
                         {"to_host", "", true},
                         {"to_interface", "", true},
                         {"scale", ""},
                         {"hosts", ""}});
  std::vector<Test> tests;
  std::set<std::string> names;
  std::size_t members = 0;
  while (table.next()) {
    if (!names.insert(table["test"].word()).second) {
      table["test"].refuse("the only test of that name");
    }
    try {
      tests.push_back(read_test(fabric, directory, table));
      members += tests.back().group.size();
    } catch (const InputError&) {
      if (!skip_unknown) {
        throw;
      }
    }
    if (members > kMostGroupMembers) {
      throw InputError(table.where(), fmt::format("the tests' groups go past the limit of {} hosts in all",
                                                  with_commas(kMostGroupMembers)));
    }
  }
  if (names.empty()) {
    throw InputError({file}, "it lists no test");
  }
  return tests;
}

}  // namespace weft::acceptance
