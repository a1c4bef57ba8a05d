#pragma once

#include "model/migration.hpp"
#include "planner/plan.hpp"

namespace weft::migration {

/// A set of pairs of hosts, by their numbers. A pair is in it whichever way round it was added.
class HostPairs {
 public:
  /// A bit for each host.
  using Hosts = std::vector<std::uint64_t>;

  explicit HostPairs(std::size_t hosts = 0) : rows_(hosts, Hosts((hosts + kBits - 1) / kBits)) {}

  static void insert(Hosts& hosts, std::size_t host) {
    hosts.resize(std::max(hosts.size(), host / kBits + 1));
    hosts[host / kBits] |= std::uint64_t{1} << host % kBits;
  }
  void add(std::size_t host, const Hosts& others) {
    for (std::size_t word = 0; word < others.size(); ++word) {
      rows_[host][word] |= others[word];
    }
  }
  [[nodiscard]] bool contains(std::size_t a, std::size_t b) const {
    return ((rows_[a][b / kBits] >> b % kBits | rows_[b][a / kBits] >> a % kBits) & 1) != 0;
  }

 private:
  static constexpr std::size_t kBits = 64;
  std::vector<Hosts> rows_;
};

/// Tells by the route proof which hosts of a fabric reach each other. Two do if each has an address in the other's
/// reach, and every route between such addresses delivers.
class Surveyor {
 public:
  /// Hosts that are apart in the old fabric or in the new are not expected to meet on the way.
  Surveyor(const Plan& old_plan, const Plan& new_plan);

  /// With these links down, and these hosts idle.
  [[nodiscard]] Service survey(const Plan& plan, const std::vector<LinkId>& down = {},
                               const std::set<DeviceId>& idle = {}) const;

 private:
  [[nodiscard]] Service measure(const Plan& plan, const std::vector<LinkId>& down, const std::set<DeviceId>& idle,
                                HostPairs& apart, std::vector<DeviceId>& hosts) const;

  /// By lower-case name, through both fabrics.
  std::map<std::string, std::size_t> numbers_;
  HostPairs excused_;
};

}  // namespace weft::migration
