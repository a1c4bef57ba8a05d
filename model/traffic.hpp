#pragma once

// What the flow model is asked, and what it finds. docs/traffic.md defines each figure.

#include "model/fabric.hpp"

namespace weft::traffic {

inline constexpr std::int64_t kMostTransfers = 1 << 24;

struct Transfer {
  NicId source{};
  NicId target{};
  double bytes = 0;

  bool operator==(const Transfer&) const = default;
};

enum class TrafficPattern : std::uint8_t { ring, tree, alltoall, kv, incast, matrix, kv_hosts };

struct Unit {
  std::string name;
  double bytes = 1;
};

enum class UnitSource : std::uint8_t { cell, column, option, heading, none };

/// How a user's matrix was understood.
struct MatrixReading {
  /// Of the header; 0 if there is none.
  int line = 0;
  bool square = false;
  /// The headings of a list's columns.
  Strings source{};
  Strings target{};
  std::string size{};
  Strings unread{};
  std::vector<std::pair<Unit, UnitSource>> units{};
};

struct Workload {
  TrafficPattern pattern = TrafficPattern::ring;
  /// In order of rank. For KV transfers, the prefill hosts come first.
  std::vector<DeviceId> hosts{};
  /// Each seed puts the hosts in an order of its own.
  bool shuffled = false;
  /// A GPU's buffer in a collective; otherwise one transfer.
  double bytes = 1 << 30;
  /// The rails that send; empty for all.
  std::vector<std::uint32_t> rails{};
  /// Each of these is 0 for its default.
  std::size_t group = 0;
  std::size_t prefill = 0;
  std::size_t transfers = 0;
  /// The share of KV transfers that are made to start in the first fifth of the prefill hosts.
  double skew = 0;
  std::vector<Transfer> matrix{};
  MatrixReading reading{};

  /// It ends when its slowest transfer does.
  [[nodiscard]] bool is_collective() const { return pattern <= TrafficPattern::alltoall; }
  /// It runs from prefill hosts to decode hosts.
  [[nodiscard]] bool is_kv() const { return pattern == TrafficPattern::kv || pattern == TrafficPattern::kv_hosts; }
  [[nodiscard]] bool is_random() const { return shuffled || is_kv() || pattern == TrafficPattern::incast; }
  [[nodiscard]] std::size_t group_size() const { return group == 0 ? hosts.size() : group; }
  [[nodiscard]] std::size_t prefill_hosts() const { return prefill == 0 ? hosts.size() / 2 : prefill; }
};

/// How a modelled switch chooses among the links of a route: by a hash of the queue pair, evenly by packet, by the
/// destination's pinned link, or by the least load when the queue pair starts.
enum class Balance : std::uint8_t { ecmp, spray, pinned, flowlet };
/// How a NIC gives queue pairs to its ports.
enum class PortChoice : std::uint8_t { alternate, hash };

struct Settings {
  int queue_pairs = 2;
  /// Absent for what the spec renders.
  std::optional<Balance> balance{};
  PortChoice ports = PortChoice::alternate;
  /// A NIC with no network in common with its target sends through another NIC of its host.
  bool relay = true;
  std::uint64_t first_seed = 1;
  int seeds = 5;
  /// Share the links anew after every single completion, however long that takes.
  bool exact = false;
};

/// A figure over the seeds.
struct Spread {
  double mean = 0;
  double least = 0;
  double most = 0;
};

/// What limits a transfer while all are running. No network could mend the first two.
enum class Limit : std::uint8_t { receiver, sender, nic_port, fabric };

struct HotLink {
  /// The port that sends.
  PortId from{};
  /// How long its bytes take at its speed.
  double seconds = 0;
  std::int64_t transfers = 0;
  /// With spraying, the other links that carry just the same.
  std::int64_t alike = 0;
  /// Its NIC has so much to move that the link could be no less busy.
  bool unavoidable = false;
};

/// What became of the transfers of one seed.
struct Tally {
  std::int64_t carried = 0;
  double bytes = 0;
  /// Of those carried, the ones that changed rail inside their host first.
  std::int64_t relayed = 0;
  std::int64_t inside_hosts = 0;
  std::int64_t undelivered = 0;
  std::vector<Transfer> undelivered_examples{};
};

struct Result {
  /// Of the seed that these details are from: the one with most undelivered, and then the longest tail.
  std::uint64_t seed = 0;
  Tally tally{};
  std::array<std::int64_t, 4> limited_by{};
  std::vector<HotLink> hottest{};

  /// Against a network in which only the NICs are limits; at most 100.
  Spread throughput_percent{};
  /// The same if NICs hash queue pairs onto their ports. Absent where there is no bond, or the settings say so already.
  std::optional<Spread> hashed_bond_percent{};
  /// Of a transfer, while all are running.
  Spread mean_gbps{};
  Spread slowest_gbps{};
  /// Completion times, in seconds.
  Spread median{};
  Spread p99{};
  Spread last{};
  bool exact = true;
  /// These three add up to the seconds that the busiest link or NIC needs.
  Spread unavoidable{};
  Spread topology{};
  Spread hashing{};
};

struct Advice {
  /// The order to use: the given one, unless `is_better`.
  std::vector<DeviceId> hosts{};
  bool is_better = false;
  std::size_t tried = 0;
  /// Throughput of the given order and of the best that the search found, on seeds that it did not see.
  Spread before{};
  Spread after{};
};

}  // namespace weft::traffic

template <>
inline constexpr std::string_view weft::kNames<weft::traffic::TrafficPattern> =
    "ring tree alltoall kv incast matrix kv-hosts";
template <>
inline constexpr std::string_view weft::kNames<weft::traffic::UnitSource> = "cell column option heading none";
template <>
inline constexpr std::string_view weft::kNames<weft::traffic::Balance> = "ecmp spray pinned flowlet";
template <>
inline constexpr std::string_view weft::kNames<weft::traffic::PortChoice> = "alternate hash";
template <>
inline constexpr std::string_view weft::kNames<weft::traffic::Limit> = "receiver sender nic_port fabric";
