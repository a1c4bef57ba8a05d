#pragma once

// What `verify switches` keeps of each device. The plan is the same at both ends of a link, so each end is compared
// with the plan as it is read, and only what differs is kept in words. For observed devices see agreement.hpp.

#include <array>
#include <bitset>
#include <set>

#include "platforms/common/drift.hpp"
#include "validator/judge.hpp"

namespace weft {

/// What is checked at each end of a link. The names are those of the checks.
enum class Topic : std::uint8_t { link, session, peer, speed, fec, mtu, pfc, dscp, neighbour, ecn, watchdog };
template <>
inline constexpr std::string_view kNames<Topic> =
    "link-state bgp-session bgp-peer speed fec mtu pfc dscp bond-neighbour switch-ecn pfc-watchdog";
inline constexpr std::size_t kTopics = 11;
using Topics = std::bitset<kTopics>;

/// `skipped` where the topic does not apply, or no evidence is due.
enum class EndResult : std::uint8_t { skipped, unknown, good, bad };

/// How one end of a link differs from the plan, or from its like, in one topic.
struct Deviation {
  Topic topic{};
  /// It does no harm in itself.
  bool mild = false;
  std::string observed;
  Evidence source;
  /// Where no plan says: what it should be, a clause that says why, and what to do. The last two may be empty.
  std::string expected{};
  std::string reason{};
  std::string fix{};
};

struct ObservedEnd;

/// What one end of a link showed.
struct EndSurvey {
  std::array<EndResult, kTopics> results{};
  /// What its device's drift may explain.
  Topics drifted;
  bool shut_down = false;
  /// Deploy keeps it from announcing its host, because of a cable.
  bool held_back = false;
  /// How many routes its established session has received, if the device says.
  std::optional<std::int64_t> routes;
  /// The session's row, if that is none.
  std::shared_ptr<const Evidence> no_routes;
  /// Set if an observed switch is known to have no session on the port.
  std::shared_ptr<const Evidence> no_session;
  /// Null unless the link has an observed end.
  std::shared_ptr<const ObservedEnd> observed;
  std::vector<Deviation> deviations;

  [[nodiscard]] EndResult result(Topic topic) const { return results[static_cast<std::size_t>(topic)]; }
  /// Null unless the result is bad.
  [[nodiscard]] const Deviation* deviation(Topic topic) const;
};

/// What a device showed apart from its ports.
struct DeviceSurvey {
  bool seen = false;
  /// Something of use came from it.
  bool answered = false;
  bool in_lab = false;
  /// Its whole config could be compared.
  bool compared = false;
  std::unique_ptr<Finding> drift;
  /// Where it may be holding ports back, its changes wait here in place of `drift` until the cabling is known.
  std::vector<SettingChange> changes;
  Strings unread;
  std::vector<Evidence> problems;
  /// The checks of its buffer.
  Verdict buffer;
  /// Of an observed switch: its release, and the sessions that are down and on no known link to another switch.
  Fact<std::string> release;
  std::vector<BgpPeer> stray_sessions;
};

/// What every device of the plan showed.
struct SwitchSurvey {
  explicit SwitchSurvey(const Intent& wanted);

  /// Writes to this device's entries alone, so devices may be added from several threads.
  void add(DeviceId id, const DeviceFacts& facts);
  /// Once the cabling is known, parts a device's `changes` into its `drift` and the `port-held-back` that it returns.
  std::vector<Finding> settle_changes(DeviceId id);
  /// Whether a lack of evidence from a device matters: a drained one may well be off.
  [[nodiscard]] bool is_due(DeviceId id) const {
    return intent.expects(id) && intent.fabric->devices[id].state == State::active;
  }

  const Intent& intent;
  Table<PortId, EndSurvey> ends;
  std::vector<DeviceSurvey> devices;
  /// Set once every device has been added.
  bool in_lab = false;
  /// The same for the whole fabric: the priorities with PFC, and the lossless classes with that of CNPs.
  Priorities paused;
  std::vector<TrafficClass> classes;
};

/// One row for each neighbour. EOS keeps the entry of an old link-local address beside the new one.
std::map<std::string_view, const BgpPeer*> peers_by_name(const BgpTable& table);

/// "400G"
std::string speed_text(int mbps);

/// What the plan asks of one end of a link, in the words of `Deviation::observed`.
std::string planned_value(const SwitchSurvey& survey, Topic topic, PortId port);

/// For each device, the index of a finding about it, if there is one.
using DeviceFindings = Table<DeviceId, std::optional<std::size_t>>;

/// Links that carry nothing now, each with the finding that says so.
using Outages = std::map<LinkId, std::size_t>;

/// What deploy takes from a host's port while it holds the port back: see `admit_hosts`. The indexes of those changes,
/// by port.
std::map<PortId, std::vector<std::size_t>> withheld_settings(const SwitchConfig& config,
                                                             const std::vector<SettingChange>& changes);
/// Takes out of `changes` those that a wrong cable accounts for, and marks their ports. The first link of each finding
/// is that cable's.
std::vector<Finding> take_held_ports(SwitchSurvey& survey, const SwitchConfig& config,
                                     std::vector<SettingChange>& changes);

/// Finds established sessions that carry no routes. `drift_of` has the finding of each device that has drifted.
void judge_received_routes(const SwitchSurvey& survey, const Outages& outages, const DeviceFindings& drift_of,
                           Verdict& verdict);

/// Adds what the outages do to redundancy and to routes. `doubtful` links are taken to work, but give no pass.
void judge_outages(const Intent& intent, const Outages& outages, const std::set<LinkId>& doubtful, Verdict& verdict);

}  // namespace weft
