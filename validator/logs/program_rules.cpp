// What libraries and jobs log.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "model/findings/threshold.hpp"
#include "platforms/logs/programs.hpp"
#include "validator/logs/node.hpp"

namespace weft {
namespace {

using enum EventKind;

const Threshold kLeastCrossNumaDistance{
    FindingId::numa_misaligned, 5, "NCCL path levels",
    "From here on, a GPU-to-NIC distance of at least twice NCCL's limit, less one, crosses NUMA nodes.", "NCCL"};
const Threshold kCrossNumaDistance{FindingId::numa_misaligned, 9, "NCCL path levels",
                                   "A GPU-to-NIC distance this large crosses NUMA nodes, whatever NCCL's limit.",
                                   "NCCL"};
constexpr const char* kLoadPeerMemory =
    "Load nvidia-peermem (or AMD's peer memory client), or use DMA-BUF. 'sudo weft verify hosts' shows which the host "
    "has.";

std::string peers_of(const Node& node, const Entries& entries) {
  std::set<std::string> peers;
  for (const Entry* entry : entries) {
    peers.insert(entry->first.remote_gid.empty() ? entry->first.peer : node.names.describe(entry->first.remote_gid));
  }
  peers.erase("");
  if (peers.size() > 3) {
    return fmt::format(" ({})", count_of(std::ssize(peers), "peer"));
  }
  return peers.empty() ? "" : fmt::format(" (to {})", join({peers.begin(), peers.end()}, ", "));
}

/// Why two GIDs cannot reach each other over a routed fabric; empty if they can.
std::string_view logged_gid_fault(const EventKey& key) {
  if (key.local_gid.empty() || key.remote_gid.empty()) {
    return "";
  }
  if (key.local_gid == "::" || key.remote_gid == "::") {
    return "one end uses a GID index that holds no address";
  }
  // People blank out the address after the prefix.
  const auto is_ipv4 = [](const std::string& gid) { return gid.starts_with("::ffff") || gid_address(gid); };
  if (is_ipv4(key.local_gid) != is_ipv4(key.remote_gid)) {
    return "one end uses an IPv4 GID and the other an IPv6 one";
  }
  if (key.local_gid.starts_with("fe80") || key.remote_gid.starts_with("fe80")) {
    return "the queue pair uses link-local GIDs, which are not routed";
  }
  return "";
}

/// Whether the machine that logged `entry` logged one of `others` too. A line that names none may be any machine's.
bool on_same_host(const Entries& others, const Entry& entry) {
  const auto name = [](const Entry& each) { return each.first.host.substr(0, each.first.host.find('.')); };
  return std::ranges::any_of(others, [&](const Entry* other) {
    return name(*other).empty() || name(entry).empty() || name(*other) == name(entry);
  });
}

/// RDMA was turned off, or the job has one machine. A large job has small communicators too, so the largest counts.
bool needs_no_rdma(const Node& node) {
  if (node.has({rdma_not_needed})) {
    return true;
  }
  std::int64_t nodes = 0;
  std::int64_t ranks = 0;
  std::set<std::string> hosts;
  for (const Entry* entry : node.events({job_size})) {
    nodes = std::max(nodes, entry->first.number(EventField::nodes));
    ranks = std::max(ranks, entry->first.number(EventField::ranks));
    hosts.insert(entry->first.host);
  }
  if (nodes > 0) {
    return nodes == 1;
  }
  return ranks == 1 || (ranks > 1 && hosts.size() == 1 && std::ssize(node.facts.logs.rank_hosts) >= ranks);
}

std::string statuses_of(const Entries& entries) {
  const Entries named = only(entries, [](const Entry& entry) { return !entry.first.detail.empty(); });
  if (named.empty()) {
    return "";
  }
  return (named.front()->first.has(EventField::status) ? ": status " : ": ") + join(details_of(named), ", ");
}

void completions(Node& node) {
  struct Rule {
    EventKind kind;
    FindingId id;
    std::string_view gist;
    std::string_view fix;
  };
  static constexpr std::array kCompletionRules{
      Rule{cq_overrun, FindingId::cq_overrun, "a completion queue overflowed",
           "Make the program's CQ as deep as all its queue pairs together, or poll it sooner."},
      Rule{access_error, FindingId::qp_access_error, "a memory access was refused",
           "With GPU memory, check ACS and the IOMMU: 'sudo weft verify hosts'. Otherwise the program used a freed "
           "buffer, or a wrong key or range."},
      Rule{rnr_exceeded, FindingId::qp_rnr_exceeded, "the peer had no receive posted",
           "The network delivered it. Post more receives at the peer, or raise rnr_retry."},
      Rule{retry_exceeded, FindingId::qp_retry_exceeded, "the peer stopped acknowledging",
           "This is a symptom. See whether the peer's process died first; then run 'weft collect' on both hosts and "
           "their switches, and triage that with this log."},
      Rule{other_completion, FindingId::qp_error, "a work request failed",
           "Compare message sizes and MTUs at both ends, and read the peer's log for the same moment."}};
  const std::size_t before = node.findings.size();
  for (const Rule& rule : kCompletionRules) {
    for (const auto& [subject, entries] : node.grouped(node.events({rule.kind}), By::port)) {
      node.report(subject, entries,
                  {.id = rule.id,
                   .gist = std::string(rule.gist),
                   .detail = peers_of(node, entries) + statuses_of(entries),
                   .fix = std::string(rule.fix)});
    }
  }
  // A queue pair in error flushes all that it holds, and so does one that is being closed.
  const Entries flushes = node.events({flush});
  if (node.findings.size() > before) {
    add_evidence(node.findings[before], flushes);
  } else if (!flushes.empty()) {
    node.report(
        {node.subject_of(flushes.front()->first).device}, flushes,
        {.id = FindingId::qp_error,
         .severity = node.outlived(*flushes.back()) ? Severity::info : Severity::unknown,
         .gist = "work requests were flushed, and these files hold no error before that",
         .fix = "That is normal when a connection closes. If a job failed, the first error is in its peer's log."});
  }
}

std::string gid_advice(const Entries& entries) {
  return fmt::format(
      "Compare show_gids on both hosts, inside the container if there is one. Unset {}, or set it to "
      "the RoCE v2 GID of each port's own address.",
      advice_for(entries.front()->second.first.text).gid_index);
}

void addresses(Node& node) {
  const Entries unroutable =
      only(node.events({retry_exceeded}), [](const Entry& entry) { return !logged_gid_fault(entry.first).empty(); });
  for (const auto& [subject, entries] : node.grouped(unroutable, By::machine)) {
    node.report(subject, entries,
                {.id = FindingId::gid_mismatch,
                 .severity = Severity::warning,
                 .gist = std::string(logged_gid_fault(entries.front()->first)),
                 .fix = gid_advice(entries)});
  }
  for (const auto& [subject, entries] : node.grouped(node.events({gid_error, peer_unresolved}), By::machine)) {
    LogFinding said{.id = FindingId::gid_mismatch,
                    .gist = "the GID that was asked for is missing or of the wrong type",
                    .fix = gid_advice(entries)};
    if (of_kind(entries, gid_error).empty()) {
      said.gist = "a queue pair could not connect with the GIDs that it was given";
      said.fix += " If they are right, the peer is out of reach: ping it from that port's address.";
    }
    node.report(subject, entries, said);
  }
  node.report_each(
      node.events({mtu_error}), By::machine,
      {.id = FindingId::mtu_mismatch,
       .gist = "packets are too long for an end or a hop",
       .fix = "Compare active_mtu in ibv_devinfo on both hosts, and the MTU of every switch port between them."});
}

void copies_through_host(Node& node) {
  const Entries used = node.events({gdr_used, gdr_possible});
  const bool is_moot = needs_no_rdma(node);
  const bool is_explained = !used.empty() || node.has({gdr_too_far, numa_remote});
  const bool uses_rdma = node.has({rdma_used});
  // NCCL's channels and rings show it only by what they leave out, and a socket's always do.
  const auto is_implied = [](const Entry* entry) {
    return entry->first.kind == channel_without_gdr || entry->first.kind == rings_without_gdr;
  };
  Entries signs = node.events({peer_memory_missing, gdr_off, channel_without_gdr, rings_without_gdr});
  std::erase_if(signs, [&](const Entry* entry) {
    if (is_implied(entry)) {
      return is_explained || (entry->first.kind == rings_without_gdr && !uses_rdma);
    }
    return on_same_host(used, *entry) || (is_moot && entry->first.kind == gdr_off);
  });
  for (const auto& [subject, entries] : node.grouped(signs, By::machine)) {
    node.report(subject, entries,
                {.id = FindingId::gpudirect_unavailable,
                 .severity = Severity::warning,
                 .gist = "GPUDirect RDMA is off, so data is copied through host memory",
                 .fix = kLoadPeerMemory,
                 .latent = std::ranges::all_of(entries, is_implied)});
  }
}

/// Null if the host's files show no finite memlock limit.
const MemoryLimit* finite_memlock(const Node& node) {
  const std::vector<MemoryLimit>& limits = node.facts.host.memlock;
  const auto found = std::ranges::find_if(limits, [](const MemoryLimit& limit) { return limit.bytes.has_value(); });
  return found == limits.end() ? nullptr : &*found;
}

bool has_unlimited_memlock(const Node& node) {
  return !node.facts.host.memlock.empty() && finite_memlock(node) == nullptr && !node.has({memlock_low});
}

bool uses_gpu_memory(const Node& node) { return node.has({gpu_buffer, gpu_memory_refused, peer_memory_missing}); }

void pinning_failures(Node& node) {
  const MemoryLimit* limit = finite_memlock(node);
  LogFinding said{.id = FindingId::memlock_limit,
                  .gist = "the kernel would not pin memory for RDMA",
                  .fix =
                      "Make the job's memlock unlimited: LimitMEMLOCK=infinity for slurmd, --ulimit memlock=-1 for "
                      "containers. /proc/PID/limits shows it."};
  if (limit != nullptr) {
    said.detail = fmt::format("; the limit is {} KiB", with_commas(*limit->bytes / 1024));
  } else if (has_unlimited_memlock(node)) {
    said.severity = Severity::warning;
    said.fix =
        "The limit in these files is unlimited, but the job's own may differ: read /proc/PID/limits. If that is "
        "unlimited too, the NIC is out of queues or translation entries.";
  }
  for (const auto& [subject, entries] : node.grouped(node.events({pin_refused, memlock_low}), By::machine)) {
    if (std::ranges::all_of(
            entries, [&](const Entry* each) { return each->first.kind == pin_refused && node.outlived(*each); })) {
      node.report(subject, entries,
                  {.id = FindingId::memlock_limit,
                   .severity = Severity::info,
                   .gist = "a registration failed, and the run went on"});
      continue;
    }
    Finding& finding = node.report(subject, entries, said);
    if (limit != nullptr) {
      finding.evidence.push_back(limit->source);
    }
  }
}

void gpu_memory_failures(Node& node) {
  Entries refused = node.events({gpu_memory_refused});
  if (uses_gpu_memory(node) && !node.has({pin_refused})) {
    refused = node.events({gpu_memory_refused, register_failed});
  }
  for (const auto& [subject, entries] : node.grouped(refused, By::machine)) {
    const LogFinding said{.id = FindingId::gpudirect_unavailable,
                          .gist = "the NIC could not register the buffer, as happens with GPU memory without GPUDirect",
                          .fix = kLoadPeerMemory};
    add_evidence(node.report(subject, entries, said), node.events({peer_memory_missing}));
  }
  if (refused.empty()) {
    copies_through_host(node);
  }
}

void unexplained_registration_failures(Node& node) {
  if (uses_gpu_memory(node) || node.has({pin_refused, memlock_low})) {
    return;
  }
  for (const auto& [subject, entries] :
       node.grouped(only(node.events({register_failed}), [&](const Entry& entry) { return !node.outlived(entry); }),
                    By::machine)) {
    LogFinding said{
        .id = FindingId::qp_error,
        .gist = "memory could not be registered",
        .fix = "The log gives no errno. 'ulimit -l' in the job settles it: if that is unlimited, check GPUDirect."};
    if (const Strings errors = details_of(entries); !errors.empty()) {
      said.detail = ": " + join(errors, ", ");
      said.fix =
          "Check the buffer's size against max_mr_size in 'ibv_devinfo -v'. If it is GPU memory, check GPUDirect.";
    } else if (!has_unlimited_memlock(node)) {
      said.id = FindingId::memlock_limit;
      said.severity = node.facts.host.memlock.empty() ? Severity::warning : Severity::error;
      said.gist = "memory could not be pinned, which is most often the memlock limit";
    }
    node.report(subject, entries, said);
  }
}

/// NCCL logs each far NIC, so one matters only to a GPU that has no near one, and only if no channel uses GPUDirect.
Entries far_gpus(const Node& node) {
  if (node.has({gdr_used})) {
    return {};
  }
  const auto gpu_of = [](const EventKey& key) { return fmt::format("{} {}", key.host, key.field(EventField::gpu)); };
  std::set<std::string> served;
  for (const Entry* entry : with_field(node.events({gdr_possible}), EventField::gpu)) {
    served.insert(gpu_of(entry->first));
  }
  return only(node.events({gdr_too_far, numa_remote}),
              [&](const Entry& entry) { return !served.contains(gpu_of(entry.first)); });
}

/// NCCL's levels are numbered anew in each release, but SYS is the last: 9 of late, and before that at least three
/// above the default limit, PXB, and two where that is 3.
bool crosses_numa_nodes(const Entry* entry) {
  const auto limit = static_cast<double>(entry->first.number(EventField::limit));
  return static_cast<double>(entry->first.number(EventField::distance)) >=
         std::clamp(2 * limit - 1, kLeastCrossNumaDistance.value, kCrossNumaDistance.value);
}

void distances(Node& node) {
  for (const auto& [subject, entries] : node.grouped(far_gpus(node), By::machine)) {
    const Entries declined = of_kind(entries, gdr_too_far);
    LogFinding said{.id = FindingId::numa_misaligned,
                    .severity = Severity::warning,
                    .fix = "Give the job the NIC beside its GPU; 'nvidia-smi topo -m' shows which."};
    if (declined.empty()) {
      said.gist = "the program runs on another NUMA node than its NIC";
      said.fix = "Bind it to the node in /sys/class/infiniband/DEVICE/device/numa_node.";
    } else if (std::ranges::all_of(declined, crosses_numa_nodes)) {
      said.gist = "NCCL declined GPUDirect, because the NIC is on another NUMA node than the GPU";
    } else {
      said.id = FindingId::gpu_nic_distance;
      said.gist = "NCCL declined GPUDirect, because the GPU reaches the NIC only through the CPU";
    }
    node.report(subject, entries, said);
    if (said.id == FindingId::gpu_nic_distance) {
      node.report(subject, {},
                  {.id = FindingId::gpudirect_unavailable,
                   .severity = Severity::warning,
                   .gist = "data is copied through host memory",
                   .caused_by = node.findings.size() - 1});
    }
  }
}

void missing_devices(Node& node) {
  Entries missing = node.events({provider_mismatch, no_device, no_device_context, no_device_notice});
  if (node.has({link_down, gid_error})) {
    std::erase_if(missing, [](const Entry* entry) { return entry->first.kind == no_device_context; });
  }
  const Entries used = node.events({rdma_used});
  const bool is_moot = needs_no_rdma(node);
  for (const auto& [subject, entries] : node.grouped(missing, By::machine)) {
    const auto any = [&entries = entries](EventKind kind) { return !of_kind(entries, kind).empty(); };
    LogFinding said{.id = FindingId::rdma_unavailable,
                    .gist = "the program found no RDMA device",
                    .fix =
                        "Run ibv_devinfo where the job runs. Load the RDMA driver, install libibverbs, and give "
                        "containers /dev/infiniband."};
    if (const Entries providers = node.events({provider_missing}); !providers.empty()) {
      said.detail = ", and libibverbs could not load a provider" + bracketed_details(providers);
      said.fix = "If that is the provider for this host's NIC, install the one that matches the driver. " + said.fix;
    }
    if (any(provider_mismatch)) {
      said.detail.clear();
      said.gist = "libibverbs has no provider that fits the kernel's driver";
      said.fix = "Install the rdma-core provider that matches the host's driver, in the container too.";
    }
    if (on_same_host(used, *entries.front()) || is_moot || (node.has({run_finished}) && !any(no_device_notice))) {
      said.severity = Severity::info;
    } else if (!any(no_device) && !any(no_device_context)) {
      said.severity = Severity::warning;
    }
    node.report(subject, entries, said);
  }
}

}  // namespace

void apply_program_rules(Node& node) {
  for (const auto rule : {completions, addresses, pinning_failures, gpu_memory_failures,
                          unexplained_registration_failures, distances, missing_devices, apply_job_rules}) {
    rule(node);
  }
}

}  // namespace weft
