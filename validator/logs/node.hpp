#pragma once

// The rules that look at one machine's files.

#include "evidence/port_names.hpp"
#include "model/directory.hpp"
#include "validator/judge.hpp"
#include "validator/logs/entries.hpp"

namespace weft {

/// What a finding is about.
struct Culprit {
  std::string device;
  /// A port or, where none is known, a PCI address.
  std::string port{};
  Strings links{};
  /// The PCI address without its function.
  std::string card{};

  bool operator<(const Culprit& other) const { return std::tie(device, port) < std::tie(other.device, other.port); }
};

/// The spec's parts by the names that logs use.
class FabricNames {
 public:
  explicit FabricNames(const Intent& intent);

  /// Replaces the names with the spec's, and adds the links, as far as it knows them.
  void resolve(Culprit& subject) const;
  /// The same, for a device whose ports' names are joined already.
  void place(Culprit& subject, DeviceId id, const PortNames& ports, const std::string& pci) const;
  /// It has links, and none of them is in service.
  [[nodiscard]] bool is_out_of_service(const Culprit& subject) const;
  /// The host that has the event's GID, or else the device of this name. `kNo` for none.
  [[nodiscard]] DeviceId device_of(const std::string& name, const EventKey& key) const;
  /// Null without a spec.
  [[nodiscard]] const Fabric* fabric() const { return fabric_; }
  /// "gpu017 rail3", or the address as it is.
  [[nodiscard]] std::string describe(const std::string& gid) const;

 private:
  [[nodiscard]] EndpointId endpoint(const std::string& gid) const;

  const Fabric* fabric_;
  std::optional<Directory> directory_;
  std::unordered_map<std::uint32_t, EndpointId> endpoints_;
};

/// What a rule says about a group of a log's events.
struct LogFinding {
  FindingId id{};
  Severity severity = Severity::error;
  std::string gist{};
  /// It follows the gist in the summary.
  std::string detail{};
  std::string fix{};
  std::optional<std::size_t> caused_by{};
  Basis basis = Basis::event;
  bool latent = false;
};

/// How events are grouped into findings.
enum class By : std::uint8_t { machine, card, port };

/// One machine's events, and the findings made of them so far.
class Node {
 public:
  Node(const Observation& observed, const FabricNames& fabric_names)
      : facts(observed.facts), before(observed.before), names(fabric_names) {}

  const DeviceFacts& facts;
  const DeviceFacts* before;
  const FabricNames& names;
  std::vector<Finding> findings;

  /// In the order of their first lines.
  [[nodiscard]] Entries events(std::initializer_list<EventKind> kinds) const;
  [[nodiscard]] bool has(std::initializer_list<EventKind> kinds) const { return !events(kinds).empty(); }
  /// Whether the program was at work again after the event's last line.
  [[nodiscard]] bool outlived(const Entry& entry) const;
  /// Whether a finding so far is at least this grave.
  [[nodiscard]] bool has_fault(Severity least) const;
  /// Joins PCI address, netdev, RDMA device and GID through whatever the files and the spec say.
  [[nodiscard]] Culprit subject_of(const EventKey& key) const;

  [[nodiscard]] std::map<Culprit, Entries> grouped(const Entries& entries, By by) const;

  /// Adds a finding whose evidence is the first line of each entry.
  Finding& report(const Culprit& subject, const Entries& entries, const LogFinding& said);
  /// Reports the same of each group. `detail` words what a group's own events add.
  void report_each(const Entries& entries, By by, LogFinding said, std::string (*detail)(const Entries&) = nullptr);
  /// The index of a finding of this id, about this card or, if either card is not known, about the machine.
  [[nodiscard]] std::optional<std::size_t> find(FindingId id, const Culprit& subject) const;

 private:
  /// Made when first needed, for each of the spec's devices that the logs name.
  mutable std::map<DeviceId, PortNames> port_names_;
  std::vector<std::string> cards_;
};

/// Adds the entries' first lines, up to a few.
void add_evidence(Finding& finding, const Entries& entries);

/// In this order: from the kernel's and switches' logs, and then from programs'.
void apply_pcie_rules(Node& node);
void apply_kernel_rules(Node& node);
void apply_program_rules(Node& node);
/// The last of the programs' rules, since it looks at what the others found.
void apply_job_rules(Node& node);

}  // namespace weft
