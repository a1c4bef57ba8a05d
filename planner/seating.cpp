#include "planner/seating.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <unordered_map>

namespace weft {
namespace {

void check_nic_count(std::int64_t nics, const Location& where) {
  if (nics > kMostNics) {
    throw InputError(where, fmt::format("{} pass the limit of {}", count_of(nics, "NIC"), with_commas(kMostNics)));
  }
}

/// Hands out runs of NIC numbers, which count from 0 here.
class NumberLine {
 public:
  void take(int first, int count) {
    used_.resize(std::max(used_.size(), static_cast<std::size_t>(first) + static_cast<std::size_t>(count)));
    std::fill_n(used_.begin() + first, count, true);
  }
  [[nodiscard]] bool is_free(int first, int count) const {
    const auto at = [&](int number) { return used_.begin() + std::min<std::ptrdiff_t>(number, std::ssize(used_)); };
    return std::find(at(first), at(first + count), true) == at(first + count);
  }
  int take_lowest(int count, int step) {
    int& first = searched_to_[count];
    while (!is_free(first, count)) {
      first += step;
    }
    take(first, count);
    return first;
  }

 private:
  std::vector<bool> used_;
  std::map<int, int> searched_to_;
};

/// Deals hosts over the blocks like cards. Each takes an aligned run of numbers, so that its cables to the block
/// stay together. Cables are laid by this rule: a change to it needs a new name in the spec.
class Spreader {
 public:
  Spreader(int k, int m, int rails) : k_(k), m_(m), rails_(rails), unit_(std::gcd(rails, m)), period_(m / unit_) {}

  [[nodiscard]] std::vector<int> numbers() const {
    const int hosts = k_ * m_ / rails_;
    std::vector<std::vector<int>> runs;
    runs.reserve(static_cast<std::size_t>(m_));
    for (int block = 0; block < m_; ++block) {
      runs.push_back(runs_of(block, hosts));
    }
    // From the last block to the first, strides move on by k + rails. Where that is no move, deal the other way.
    const bool backwards = k_ % m_ != 0 && (k_ + rails_) % m_ == 0;
    std::vector<int> numbers;
    for (std::size_t round = 0; std::ssize(numbers) < std::ptrdiff_t{hosts} * rails_; ++round) {
      for (int step = 0; step < m_; ++step) {
        const int block = backwards ? (m_ - step) % m_ : step;
        if (const std::vector<int>& own = runs[static_cast<std::size_t>(block)]; round < own.size()) {
          add_host(own[round], turn_of(block), numbers);
        }
      }
    }
    return numbers;
  }

 private:
  /// The first number of each run that starts in a block, in the order that they are taken.
  [[nodiscard]] std::vector<int> runs_of(int block, int hosts) const {
    std::vector<int> firsts;
    for (int run = ceil_div(block * k_, rails_); run < hosts && run * rails_ < (block + 1) * k_; ++run) {
      firsts.push_back(run * rails_);
    }
    // If all blocks start at the first stride, each begins one run later than the block before.
    for (auto at = firsts.begin(); k_ % m_ == 0 && firsts.end() - at >= period_; at += period_) {
      std::rotate(at, at + block % period_, at + period_);
    }
    return firsts;
  }

  /// Blocks whose hosts come to the same strides in the same round get different turns.
  [[nodiscard]] int turn_of(int block) const { return block / (k_ % m_ == 0 ? period_ : m_ / std::gcd(k_, m_)); }

  /// Rails on which two hosts share exactly one switch, and so get half of a bond's rate.
  [[nodiscard]] int slow_rails(std::span<const int> a, std::span<const int> b) const {
    int count = 0;
    for (std::size_t rail = 0; rail < a.size(); ++rail) {
      count += (a[rail] % m_ == b[rail] % m_) != (a[rail] / k_ == b[rail] / k_) ? 1 : 0;
    }
    return count;
  }

  void add_host(int first, int turn, std::vector<int>& numbers) const {
    std::vector<int> own(static_cast<std::size_t>(rails_));
    for (int rail = 0; rail < rails_; ++rail) {
      own[static_cast<std::size_t>(rail)] = first + rail / unit_ * unit_ + (rail + turn) % unit_;
    }
    // At uneven sizes the host before may still be in the way. Then the rails turn further.
    std::vector<int> best = own;
    if (!numbers.empty()) {
      const auto before = std::span<const int>(numbers).last(own.size());
      for (int more = 1; more < rails_ && slow_rails(before, best) > 0; ++more) {
        std::rotate(own.begin(), own.begin() + 1, own.end());
        if (slow_rails(before, own) < slow_rails(before, best)) {
          best = own;
        }
      }
    }
    numbers.insert(numbers.end(), best.begin(), best.end());
  }

  int k_;
  int m_;
  int rails_;
  /// Rails turn in groups of this many, which keeps the NICs of one stride together on the next.
  int unit_;
  /// After this many runs, the strides repeat.
  int period_;
};

}  // namespace

std::vector<int> spread_numbers(int k, int m, int rails) { return Spreader(k, m, rails).numbers(); }

Seating seat_hosts(const Spec& spec, const Seating& earlier) {
  Seating seating{{}, earlier.size};
  DesignSize& size = seating.size;
  for (std::uint32_t group = 0; group < spec.hosts.size(); ++group) {
    const int rails = static_cast<int>(spec.hosts[group].group.rails.size());
    size.rails = std::max(size.rails, rails);
    for (const std::string& name : spec.hosts[group].names) {
      seating.seats.push_back({name, group, 0, rails});
    }
  }
  check_nic_count(std::ssize(seating.seats) * size.rails, spec.hosts.front().group.where);

  // A tree and a spread ZCube wire by rail, so there every host takes as many numbers as the largest.
  const bool packed =
      spec.topology.kind.value == TopologyKind::zcube && spec.topology.seating.value == SeatingRule::packed;
  const auto width = [&](const Seat& seat) { return packed ? seat.nics : size.rails; };
  std::unordered_map<std::string, const Seat*> before;
  for (const Seat& seat : earlier.seats) {
    before.emplace(lower(seat.name), &seat);
  }
  NumberLine numbers;
  for (Seat& seat : seating.seats) {
    const auto found = before.find(lower(seat.name));
    const Seat* kept = found == before.end() ? nullptr : found->second;
    if (kept != nullptr && (packed ? seat.nics <= kept->nics : (kept->first_nic - 1) % size.rails == 0) &&
        numbers.is_free(kept->first_nic - 1, width(seat))) {
      seat.first_nic = kept->first_nic;
      numbers.take(seat.first_nic - 1, width(seat));
    }
  }
  for (Seat& seat : seating.seats) {
    if (seat.first_nic == 0) {
      seat.first_nic = numbers.take_lowest(width(seat), packed ? 1 : size.rails) + 1;
    }
    size.built_nics = std::max(size.built_nics, seat.first_nic + width(seat) - 1);
  }
  std::sort(seating.seats.begin(), seating.seats.end(),
            [](const Seat& a, const Seat& b) { return a.first_nic < b.first_nic; });

  const Located<int>& grow_to = spec.topology.grow_to;
  if (grow_to.value != 0 && grow_to.value < std::ssize(seating.seats)) {
    throw InputError(grow_to.where,
                     fmt::format("topology.grow_to is {}, but the spec already has {}", grow_to.value,
                                 count_of(std::ssize(seating.seats), "host")),
                     "it counts hosts at the final size: raise it");
  }
  check_nic_count(std::int64_t{grow_to.value} * size.rails, grow_to.where);
  size.nics = std::max({grow_to.value != 0 ? grow_to.value * size.rails : size.nics, size.built_nics});
  return seating;
}

}  // namespace weft
