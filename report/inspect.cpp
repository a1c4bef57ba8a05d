#include "report/inspect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

namespace weft {
namespace {

/// Adds a member to a record if the fact is known.
template <typename T, typename Show = std::identity>
void add_fact(Json& record, const char* key, const Fact<T>& fact, Show show = {}) {
  if (fact) {
    record.add(key, show(fact->value));
  }
}

void add_neighbour_records(const DeviceFacts& facts, Json::Array& records) {
  if (!facts.neighbours) {
    return;
  }
  for (const Neighbour& neighbour : *facts.neighbours) {
    records.emplace_back(Json::Object{{"record", "neighbour"},
                                      {"local_port", neighbour.local_port},
                                      {"remote_system", neighbour.remote_system},
                                      {"remote_port", neighbour.remote_port},
                                      {"remote_description", Json::or_null(neighbour.remote_description)},
                                      {"remote_chassis", Json::or_null(neighbour.remote_chassis)}});
  }
}

void add_port_records(const DeviceFacts& facts, Json::Array& records) {
  for (const auto& [name, port] : facts.ports) {
    Json record = Json::Object{{"record", "port"}, {"port", Json::or_null(name)}};
    add_fact(record, "enabled", port.enabled);
    add_fact(record, "up", port.up);
    add_fact(record, "speed_mbps", port.mbps);
    add_fact(record, "fec", port.fec, name_of<Fec>);
    add_fact(record, "mtu", port.mtu);
    add_fact(record, "mac", port.mac, [](Mac mac) { return mac.text(); });
    add_fact(record, "pfc", port.pfc, priorities_text);
    add_fact(record, "ecn", port.ecn, priorities_text);
    add_fact(record, "global_pause", port.global_pause);
    add_fact(record, "trusts_dscp", port.trusts_dscp);
    add_fact(record, "dscp_priorities", port.dscp_priorities, [](const DscpMap& priorities) {
      std::string by_dscp;
      for (const auto& priority : priorities) {
        by_dscp += priority ? static_cast<char>('0' + *priority % 8) : '-';
      }
      return by_dscp;
    });
    if (record.members().size() > 2) {
      records.push_back(std::move(record));
    }
  }
}

Json pci_record(const PciFunction& function) {
  Json record =
      Json::Object{{"record", "pci"}, {"address", function.address}, {"parent", Json::or_null(function.parent)}};
  for (const auto& [key, id] :
       {std::pair{"class", function.kind}, {"vendor", function.vendor}, {"device", function.device}}) {
    record.add(key, id == 0 ? Json() : Json(fmt::format("{:04x}", id)));
  }
  add_fact(record, "speed_gts", function.speed);
  add_fact(record, "max_speed_gts", function.max_speed);
  add_fact(record, "width", function.width);
  add_fact(record, "max_width", function.max_width);
  add_fact(record, "max_payload", function.max_payload);
  add_fact(record, "max_read_request", function.max_read_request);
  add_fact(record, "aspm", function.aspm);
  add_fact(record, "acs_redirect", function.acs, [](int control) { return (control & kAcsRedirects) != 0; });
  add_fact(record, "numa_node", function.numa_node);
  add_fact(record, "iommu", function.iommu);
  return record;
}

void add_rdma_records(const HostFacts& host, Json::Array& records) {
  for (const auto& [name, port] : host.rdma) {
    Json& record = records.emplace_back(Json::Object{{"record", "rdma"},
                                                     {"rdma_device", name},
                                                     {"netdev", Json::or_null(port.netdev)},
                                                     {"pci", Json::or_null(port.pci)},
                                                     {"board", Json::or_null(port.board)}});
    add_fact(record, "firmware", port.firmware);
    add_fact(record, "active", port.active);
    add_fact(record, "ethernet", port.is_ethernet);
    add_fact(record, "speed_mbps", port.mbps);
    add_fact(record, "roce_mtu", port.mtu);
    add_fact(record, "max_cqe", port.max_cqe);
    add_fact(record, "forced_tos", port.forced_tos);
    add_fact(record, "dcqcn", port.dcqcn);
    add_fact(record, "cnp_dscp", port.cnp_dscp);
  }
  for (const auto& [name, port] : host.rdma) {
    for (const auto& [index, gid] : port.gids ? port.gids->value : std::map<int, Gid>{}) {
      records.emplace_back(Json::Object{{"record", "gid"},
                                        {"rdma_device", name},
                                        {"index", index},
                                        {"gid", gid.address},
                                        {"roce_v2", gid.is_v2 ? Json(*gid.is_v2) : Json()},
                                        {"netdev", Json::or_null(gid.netdev)}});
    }
  }
}

void add_settings(const HostFacts& host, Json::Array& records) {
  const auto add = [&](const std::string& name, const Json& value) {
    records.emplace_back(Json::Object{{"record", "setting"}, {"name", name}, {"value", value}});
  };
  for (const auto& [name, fact] : {std::pair{"kernel", &host.kernel}, {"cmdline", &host.cmdline}, {"os", &host.os}}) {
    if (*fact) {
      add(name, (*fact)->value);
    }
  }
  for (const HostFacts::Settings& settings : {host.sysctls, host.environment.value_or(HostFacts::Settings{})}) {
    for (const auto& [name, setting] : settings) {
      add(name, setting.value);
    }
  }
  for (const auto& [name, version] : host.modules) {
    add("module " + name, version.value);
  }
  for (const MemoryLimit& limit : host.memlock) {
    add(std::string(trim("memlock_bytes " + limit.process)), limit.bytes ? Json(*limit.bytes) : Json("unlimited"));
  }
}

void add_host_records(const DeviceFacts& facts, Json::Array& records) {
  const HostFacts& host = facts.host;
  for (const auto& [address, function] : host.pci.functions) {
    records.push_back(pci_record(function));
  }
  for (const auto& [name, netdev] : host.netdevs) {
    Json& record = records.emplace_back(Json::Object{{"record", "netdev"},
                                                     {"port", name},
                                                     {"pci", Json::or_null(netdev.pci)},
                                                     {"driver", Json::or_null(netdev.driver)},
                                                     {"master", Json::or_null(netdev.master)}});
    add_fact(record, "bond_mode", netdev.bond_mode);
    add_fact(record, "hash_policy", netdev.hash_policy);
    add_fact(record, "miimon_ms", netdev.miimon_ms);
    add_fact(record, "updelay_ms", netdev.updelay_ms);
    add_fact(record, "firmware", netdev.firmware);
    add_fact(record, "top_mbps", netdev.top_mbps);
    add_fact(record, "rx_ring", netdev.rx_ring);
    add_fact(record, "adaptive_rx", netdev.adaptive_rx);
    add_fact(record, "addresses", netdev.addresses, [](const std::vector<Prefix>& addresses) {
      Json::Array texts;
      for (const Prefix& address : addresses) {
        texts.emplace_back(address.text());
      }
      return texts;
    });
  }
  add_rdma_records(host, records);
  for (const GpuRow& row : host.gpu_rows) {
    for (const auto& [nic, distance] : row.nics) {
      records.emplace_back(
          Json::Object{{"record", "distance"}, {"gpu", row.gpu}, {"nic", nic}, {"distance", name_of(distance)}});
    }
  }
  add_settings(host, records);
}

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <typename T>
Json value_of(const Fact<T>& fact) {
  return fact ? Json(fact->value) : Json();
}

Json sample_index(const CounterSample& sample) {
  switch (sample.index) {
    case kWholePort:
      return {};
    case kRoceClass:
      return "roce";
    case kCnpClass:
      return "cnp";
    default:
      return sample.index;
  }
}

void add_counters(const SamplesByName& counters, const std::string& subject, Json::Array& records) {
  for (const auto& [name, samples] : counters) {
    for (const CounterSample& sample : samples) {
      const bool fits = std::in_range<std::int64_t>(sample.value);
      records.emplace_back(Json::Object{{"record", "counter"},
                                        {subject, name},
                                        {"counter", name_of(sample.counter())},
                                        {"index", sample_index(sample)},
                                        {"name", sample.vendor_name()},
                                        {"value", fits ? Json(sample.value) : Json(std::to_string(sample.value))},
                                        {"time", or_null(sample.origin->time)},
                                        {"line", sample.line}});
    }
  }
}

void add_module(const std::string& port, const Module& module, Json::Array& records) {
  records.emplace_back(Json::Object{{"record", "module"},
                                    {"port", port},
                                    {"present", module.present},
                                    {"copper", module.copper},
                                    {"part", Json::or_null(module.part)},
                                    {"serial", Json::or_null(module.serial)},
                                    {"fault", value_of(module.fault)}});
  for (const Level& level : module.levels) {
    const Thresholds& limits = module.limits(level.quantity);
    records.emplace_back(Json::Object{{"record", "level"},
                                      {"port", port},
                                      {"quantity", name_of(level.quantity)},
                                      {"lane", level.lane > 0 ? Json(level.lane) : Json()},
                                      {"value", level.value},
                                      {"low_alarm", or_null(limits.low_alarm)},
                                      {"low_warning", or_null(limits.low_warning)},
                                      {"high_warning", or_null(limits.high_warning)},
                                      {"high_alarm", or_null(limits.high_alarm)},
                                      {"line", level.source.line}});
  }
}

void add_link_records(const DeviceFacts& facts, Json::Array& records) {
  add_counters(facts.links.counters, "port", records);
  add_counters(facts.links.rdma_counters, "rdma_device", records);
  for (const auto& [port, module] : facts.links.modules) {
    add_module(port, module, records);
  }
  for (const auto& [port, signal] : facts.links.signals) {
    records.emplace_back(Json::Object{{"record", "signal"},
                                      {"port", port},
                                      {"ber_before_fec", value_of(signal.before_fec)},
                                      {"ber_after_fec", value_of(signal.after_fec)},
                                      {"complaint", value_of(signal.complaint)}});
  }
  for (const auto& [port, timers] : facts.links.watchdogs) {
    records.emplace_back(Json::Object{{"record", "watchdog_timers"},
                                      {"port", port},
                                      {"action", timers.action},
                                      {"detection_ms", or_null(timers.detection_ms)},
                                      {"restoration_ms", or_null(timers.restoration_ms)}});
  }
}

void add_switch_records(const DeviceFacts& facts, Json::Array& records) {
  for (const auto& [dialect, config] : facts.network_switch.configs) {
    records.emplace_back(Json::Object{{"record", "running-config"},
                                      {"dialect", dialect},
                                      {"settings", config.settings.size()},
                                      {"has_end", config.open_section.empty()}});
  }
  if (const auto& table = facts.network_switch.bgp) {
    for (const BgpPeer& peer : table->peers) {
      records.emplace_back(Json::Object{{"record", "bgp-session"},
                                        {"neighbour", peer.name},
                                        {"state", peer.state},
                                        {"established", peer.established},
                                        {"asn", peer.asn != 0 ? Json(peer.asn) : Json()},
                                        {"prefixes", peer.prefixes ? Json(*peer.prefixes) : Json()}});
    }
  }
}

void add_event_records(const DeviceFacts& facts, Json::Array& records) {
  const bool is_log = std::find(facts.kinds.begin(), facts.kinds.end(), "log") != facts.kinds.end();
  for (const auto& [key, event] : facts.logs.events) {
    if (is_log && event.lines > 0) {
      records.emplace_back(Json::Object{{"record", "event"},
                                        {"event", public_name(key.kind)},
                                        {"host", Json::or_null(key.host)},
                                        {"pci", Json::or_null(key.pci)},
                                        {"port", Json::or_null(key.port)},
                                        {"detail", Json::or_null(key.detail)},
                                        {"local_gid", Json::or_null(key.local_gid)},
                                        {"remote_gid", Json::or_null(key.remote_gid)},
                                        {"lines", event.lines},
                                        {"first_line", event.first.line}});
    }
  }
}

}  // namespace

Json::Array inspect_records(const DeviceFacts& facts) {
  Json::Array records;
  for (const auto add : {add_neighbour_records, add_port_records, add_host_records, add_switch_records,
                         add_link_records, add_event_records}) {
    add(facts, records);
  }
  // A neighbour table may show more of its ports, but its records are its neighbours.
  if (facts.neighbours && facts.kinds.size() == 1) {
    std::erase_if(records, [](const Json& record) { return record["record"].text() != "neighbour"; });
  }
  return records;
}

void print_records(Page& page, const Json::Array& records) {
  for (auto first = records.begin(); first != records.end();) {
    const std::string type = (*first)["record"].text();
    const auto last =
        std::find_if(first, records.end(), [&](const Json& each) { return each["record"].text() != type; });
    std::vector<Strings> rows(1);
    for (auto record = first; record != last; ++record) {
      for (const auto& [key, value] : record->members()) {
        if (key != "record" && !value.is_null() && std::find(rows[0].begin(), rows[0].end(), key) == rows[0].end()) {
          rows[0].push_back(key);
        }
      }
    }
    for (; first != last; ++first) {
      Strings row;
      for (const std::string& key : rows[0]) {
        const Json& value = (*first)[key];
        row.push_back(value.is_null() ? "-" : (value.is_array() || value.is_object() ? value.dump() : value.text()));
      }
      rows.push_back(std::move(row));
    }
    page.line();
    page.line(fmt::format("{}: {}", type, rows.size() - 1), Tone::strong);
    page.table(rows);
  }
}

}  // namespace weft
