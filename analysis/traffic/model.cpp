#include "analysis/traffic/model.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/traffic/patterns.hpp"
#include "analysis/traffic/spray.hpp"
#include "analysis/traffic/transfers.hpp"
#include "base/parallel.hpp"
#include "base/progress_line.hpp"

namespace weft::traffic {
namespace {

constexpr std::size_t kHottest = 10;
constexpr double kAlmost = 1 - 1e-9;

double gigabits_of(const Transfer& transfer) { return transfer.bytes * 8e-9; }
double largest(const std::vector<double>& values) { return *std::max_element(values.begin(), values.end()); }
double sum(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

/// Transfers laid on the network. Flow i is transfer i.
struct Load {
  std::vector<Transfer> transfers;
  Flows flows;
  Tally tally;
  std::map<Resource, std::int64_t> alike;
};

Spray plan_spray(const Network& network, const std::vector<Transfer>& transfers, bool relay) {
  Spray spray(network);
  std::vector<Lane> lanes;
  for (const Transfer& transfer : transfers) {
    network.find_lanes(network.exit_for(transfer, relay), transfer.target, lanes);
    for (const Lane& lane : lanes) {
      spray.expect(lane);
    }
  }
  spray.solve();
  return spray;
}

/// Gives what each transfer that arrives uses to `carry`, and leaves `Load::flows` empty.
Load lay_each(const Network& network, std::vector<Transfer> transfers, const Settings& settings, std::uint64_t seed,
              const std::function<void(const Transfer&, std::vector<Use>&)>& carry) {
  const Fabric& fabric = network.fabric;
  Load load;
  load.tally.inside_hosts = keep_for_fabric(fabric, transfers);
  const bool sprays = balance_in(fabric, settings) == Balance::spray;
  const Spray spray = sprays ? plan_spray(network, transfers, settings.relay) : Spray(network);
  load.alike = spray.alike();
  Walker walker(network);
  Table<NicId, std::size_t> turns(fabric.nics.size());
  std::vector<Lane> lanes;
  std::vector<Use> uses;
  const auto deal = [&](NicId source, NicId target, std::uint64_t key) {
    network.find_lanes(source, target, lanes);
    network.add_cards(source, target, uses);
    // No queue pairs stands for one on each lane.
    const int pairs = settings.queue_pairs == 0 ? static_cast<int>(lanes.size()) : settings.queue_pairs;
    bool arrives = !lanes.empty();
    for (int pair = 0; arrives && pair < pairs; ++pair) {
      arrives = spray.follow(lanes[lane_of(settings, key, turns[source], pair, lanes.size())], 1.0 / pairs, uses);
    }
    return arrives;
  };
  for (std::size_t index = 0; index < transfers.size(); ++index) {
    const Transfer transfer = transfers[index];
    const NicId source = network.exit_for(transfer, settings.relay);
    const std::uint64_t key = key_of_transfer(seed, index);
    uses.clear();
    if (sprays ? deal(source, transfer.target, key)
               : walker.hash(source, transfer.target, settings, key, turns[source], uses)) {
      carry(transfer, uses);
      transfers[load.tally.carried] = transfer;
      count_carried(transfer, source, load.tally);
    } else {
      count_undelivered(transfer, load.tally);
    }
    turns[source] += settings.queue_pairs;
  }
  transfers.resize(load.tally.carried);
  load.transfers = std::move(transfers);
  return load;
}

Load lay(const Network& network, std::vector<Transfer> transfers, const Settings& settings, std::uint64_t seed) {
  Flows flows;
  Load load =
      lay_each(network, std::move(transfers), settings, seed,
               [&](const Transfer& transfer, std::vector<Use>& uses) { flows.add(gigabits_of(transfer), uses); });
  load.flows = std::move(flows);
  return load;
}

/// A collective is as slow as its busiest link, so its millions of flows need not be kept.
class CollectiveLoad {
 public:
  explicit CollectiveLoad(const Network& network)
      : network_(network), gigabits_(network.capacities.size()), unhindered_(gigabits_.size()) {}

  void add(const Transfer& transfer, std::span<const Use> uses) {
    for (const Use& use : uses) {
      gigabits_[use.resource] += gigabits_of(transfer) * use.share;
    }
    unhindered_[network_.sending(transfer.source)] += gigabits_of(transfer);
    unhindered_[network_.receiving(transfer.target)] += gigabits_of(transfer);
  }

  [[nodiscard]] double percent() const {
    const double seconds = longest(gigabits_, network_.capacities);
    // A relay can spare the busiest NIC some of its work.
    return seconds == 0 ? 0 : 100 * std::min(1.0, longest(unhindered_, network_.rated) / seconds);
  }

 private:
  static double longest(const std::vector<double>& gigabits, const std::vector<double>& gbps) {
    double seconds = 0;
    for (std::size_t resource = 0; resource < gigabits.size(); ++resource) {
      if (gigabits[resource] > 0) {
        seconds = std::max(seconds, gigabits[resource] / gbps[resource]);
      }
    }
    return seconds;
  }

  const Network& network_;
  std::vector<double> gigabits_;
  std::vector<double> unhindered_;
};

/// The same transfers with nothing between the NICs.
Flows unhindered(const Network& network, const Load& load) {
  Flows flows;
  std::vector<Use> uses;
  for (const Transfer& transfer : load.transfers) {
    uses = {{network.sending(transfer.source), 1}, {network.receiving(transfer.target), 1}};
    flows.add(gigabits_of(transfer), uses);
  }
  return flows;
}

double percent_of(const Network& network, const Workload& workload, const Load& load) {
  if (load.transfers.empty()) {
    return 0;
  }
  if (workload.is_collective()) {
    CollectiveLoad collective(network);
    for (std::size_t flow = 0; flow < load.transfers.size(); ++flow) {
      collective.add(load.transfers[flow], load.flows.uses(flow));
    }
    return collective.percent();
  }
  const Flows ideal = unhindered(network, load);
  // With equal claims, a transfer of one byte would halve the rate of any that it meets.
  const std::vector<double> rates = fair_rates(load.flows, network.capacities, Claim::by_size).gbps;
  const std::vector<double> unhindered_rates = fair_rates(ideal, network.rated, Claim::by_size).gbps;
  double kept = 0;
  double all = 0;
  for (std::size_t flow = 0; flow < rates.size(); ++flow) {
    // What a transfer gains because the network holds its rival back is no merit of the network.
    kept += ideal.gigabits(flow) * std::min(1.0, rates[flow] / unhindered_rates[flow]);
    all += ideal.gigabits(flow);
  }
  return 100 * (kept / all);
}

/// For a port at either end of a host link, the direction of the NIC that it serves; otherwise the resource itself.
Resource whole_nic(const Network& network, Resource resource) {
  if (!network.is_port(resource)) {
    return resource;
  }
  const auto port = static_cast<PortId>(resource);
  const Link& link = network.fabric.link_of(port);
  return !link.is_host_link() ? resource : (link.a == port ? network.sending(link.nic) : network.receiving(link.nic));
}

std::array<std::int64_t, 4> count_limits(const Network& network, const Load& load, const Rates& rates, bool relay) {
  std::vector<double> used(network.capacities.size());
  const auto ends = [&](std::size_t flow) {
    return std::pair(network.sending(network.exit_for(load.transfers[flow], relay)),
                     network.receiving(load.transfers[flow].target));
  };
  for (std::size_t flow = 0; flow < load.transfers.size(); ++flow) {
    const auto [out, in] = ends(flow);
    used[out] += rates.gbps[flow];
    used[in] += rates.gbps[flow];
  }
  const auto is_full = [&](Resource nic) { return used[nic] >= network.capacities[nic] * kAlmost; };
  std::array<std::int64_t, 4> counts{};
  for (std::size_t flow = 0; flow < load.transfers.size(); ++flow) {
    const auto [out, in] = ends(flow);
    const Resource limit = whole_nic(network, rates.limits[flow]);
    const Limit other = network.is_port(limit) ? Limit::fabric : Limit::nic_port;
    ++counts[static_cast<std::size_t>(is_full(in) ? Limit::receiver : (is_full(out) ? Limit::sender : other))];
  }
  return counts;
}

std::vector<HotLink> find_hottest(const Network& network, const Load& load, const std::vector<double>& busy,
                                  const std::vector<double>& nics_busy) {
  std::vector<std::int64_t> crossing(busy.size());
  for (std::size_t flow = 0; flow < load.flows.size(); ++flow) {
    for (const Use& use : load.flows.uses(flow)) {
      ++crossing[use.resource];
    }
  }
  // As floats, so that rounding does not order equals.
  std::vector<std::pair<float, Resource>> ranked;
  for (Resource port = 0; network.is_port(port); ++port) {
    if (crossing[port] > 0) {
      ranked.emplace_back(-static_cast<float>(busy[port]), port);
    }
  }
  std::sort(ranked.begin(), ranked.end());
  ranked.resize(std::min(ranked.size(), kHottest));
  std::vector<HotLink> links;
  links.reserve(ranked.size());
  for (const auto& [order, port] : ranked) {
    const auto alike = load.alike.find(port);
    links.push_back({static_cast<PortId>(port), busy[port], crossing[port],
                     alike == load.alike.end() ? 0 : alike->second,
                     nics_busy[whole_nic(network, port)] >= busy[port] * kAlmost});
  }
  return links;
}

/// The seconds of the busiest link if each transfer used all its ports and all its routes evenly.
double evenly_spread(const Network& network, const Load& load, Settings settings) {
  settings.balance = Balance::spray;
  settings.ports = PortChoice::alternate;
  settings.queue_pairs = 0;
  return largest(busy_seconds(lay(network, load.transfers, settings, 0).flows, network.capacities));
}

/// `evenly_spread` of the first seed, which holds for any other that has the same transfers.
struct KnownSpread {
  std::vector<Transfer> transfers;
  double seconds = 0;
};

/// The first seed must come first, and by itself.
Result analyse_seed(const Network& network, const Workload& workload, const Settings& settings, std::uint64_t seed,
                    KnownSpread& known) {
  const Load load = lay(network, make_transfers(network.fabric, workload, seed), settings, seed);
  Result result{seed, load.tally};
  if (load.transfers.empty()) {
    return result;
  }
  result.throughput_percent.mean = percent_of(network, workload, load);
  const Rates rates = fair_rates(load.flows, network.capacities, Claim::equal);
  result.mean_gbps.mean = sum(rates.gbps) / static_cast<double>(rates.gbps.size());
  result.slowest_gbps.mean = *std::min_element(rates.gbps.begin(), rates.gbps.end());
  result.limited_by = count_limits(network, load, rates, settings.relay);

  const std::vector<double> busy = busy_seconds(load.flows, network.capacities);
  std::vector<double> nics_busy = busy_seconds(unhindered(network, load), network.capacities);
  // A relay can spare a NIC its work, even one that has no live port.
  std::replace(nics_busy.begin(), nics_busy.end(), std::numeric_limits<double>::infinity(), 0.0);
  result.hottest = find_hottest(network, load, busy, nics_busy);
  const double whole = largest(busy);
  const auto up_to_whole = [&](double seconds) { return seconds >= whole * kAlmost ? whole : seconds; };
  const double least = up_to_whole(largest(nics_busy));
  if (seed == settings.first_seed) {
    known = {load.transfers, evenly_spread(network, load, settings)};
  }
  const double spread =
      up_to_whole(load.transfers == known.transfers ? known.seconds : evenly_spread(network, load, settings));
  const double even = spread * kAlmost <= least ? least : spread;
  result.unavoidable.mean = least;
  result.topology.mean = even - least;
  result.hashing.mean = whole - even;

  const Completions done = complete(load.flows, network.capacities, settings.exact);
  const auto rank = [&](std::size_t percent) { return done.seconds[(done.seconds.size() * percent + 99) / 100 - 1]; };
  result.median.mean = rank(50);
  result.p99.mean = rank(99);
  result.last.mean = rank(100);
  result.exact = done.exact;
  return result;
}

/// `work` gets each seed's index, and returns its number of transfers. Large seeds take turns, to bound the memory.
void for_each_seed(const Settings& settings, const std::function<std::int64_t(std::size_t)>& work) {
  constexpr std::int64_t kMostAtOnce = 1 << 21;
  const auto seeds = static_cast<std::size_t>(settings.seeds);
  ProgressLine progress({"Modelling traffic", seeds, "seed"});
  const auto at_once = static_cast<std::size_t>(std::max<std::int64_t>(1, kMostAtOnce / (2 * work(0) + 1)));
  progress.advance();
  for (std::size_t first = 1; first < seeds; first += at_once) {
    in_parallel(std::min(at_once, seeds - first), [&](std::size_t index, std::size_t /*worker*/) {
      work(first + index);
      progress.advance();
    });
  }
}

}  // namespace

Spread spread_of(const std::vector<double>& values) {
  return {sum(values) / static_cast<double>(values.size()), *std::min_element(values.begin(), values.end()),
          largest(values)};
}

Result analyse(const Network& network, const Workload& workload, const Settings& settings) {
  std::vector<Result> runs(static_cast<std::size_t>(settings.seeds));
  KnownSpread known;
  for_each_seed(settings, [&](std::size_t index) {
    runs[index] = analyse_seed(network, workload, settings, settings.first_seed + index, known);
    return runs[index].tally.carried;
  });
  Result result = *std::max_element(runs.begin(), runs.end(), [](const Result& a, const Result& b) {
    return std::pair(a.tally.undelivered, static_cast<float>(a.last.mean)) <
           std::pair(b.tally.undelivered, static_cast<float>(b.last.mean));
  });
  std::erase_if(runs, [](const Result& run) { return run.tally.carried == 0; });
  if (runs.empty()) {
    return result;
  }
  for (const auto figure : {&Result::throughput_percent, &Result::mean_gbps, &Result::slowest_gbps, &Result::median,
                            &Result::p99, &Result::last, &Result::unavoidable, &Result::topology, &Result::hashing}) {
    std::vector<double> values(runs.size());
    std::transform(runs.begin(), runs.end(), values.begin(), [&](const Result& run) { return (run.*figure).mean; });
    result.*figure = spread_of(values);
  }
  result.hashed_bond_percent = hashed_bond_throughput(network, workload, settings);
  result.exact = std::all_of(runs.begin(), runs.end(), [](const Result& run) { return run.exact; });
  return result;
}

Throughput throughput(const Network& network, const Workload& workload, const Settings& settings) {
  Throughput found{std::vector<double>(static_cast<std::size_t>(settings.seeds))};
  std::vector<Tally> tallies(found.percent.size());
  for_each_seed(settings, [&](std::size_t index) {
    const std::uint64_t seed = settings.first_seed + index;
    std::vector<Transfer> transfers = make_transfers(network.fabric, workload, seed);
    if (workload.is_collective()) {
      CollectiveLoad load(network);
      const auto carry = [&](const Transfer& transfer, std::vector<Use>& uses) { load.add(transfer, uses); };
      tallies[index] = lay_each(network, std::move(transfers), settings, seed, carry).tally;
      found.percent[index] = load.percent();
    } else {
      const Load load = lay(network, std::move(transfers), settings, seed);
      tallies[index] = load.tally;
      found.percent[index] = percent_of(network, workload, load);
    }
    return tallies[index].carried;
  });
  for (const Tally& tally : tallies) {
    found.undelivered = std::max(found.undelivered, tally.undelivered);
    found.relayed = std::max(found.relayed, tally.relayed);
    found.carried = std::max(found.carried, tally.carried);
  }
  return found;
}

std::optional<Spread> hashed_bond_throughput(const Network& network, const Workload& workload, Settings settings) {
  if (settings.ports == PortChoice::hash ||
      std::ranges::none_of(network.fabric.endpoints, [](const Endpoint& endpoint) { return endpoint.is_bond(); })) {
    return std::nullopt;
  }
  settings.ports = PortChoice::hash;
  return spread_of(throughput(network, workload, settings).percent);
}

}  // namespace weft::traffic
