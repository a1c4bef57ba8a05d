// An all-clear is earned: whatever becomes of a snapshot's evidence, a fault in it never gives exit code 0.

#include "model/coverage.hpp"

#include <algorithm>
#include <set>

#include "base/json.hpp"
#include "cli/command.hpp"
#include "collectors/collect.hpp"
#include "evidence/device_files.hpp"
#include "operations/diagnose.hpp"
#include "operations/verify.hpp"
#include "tests/support/support.hpp"

namespace weft::test {
namespace {

enum class PlantedFault : std::uint8_t { none, crc_errors, flaps, miswired, gpu_lost, retries };
enum class Judging : std::uint8_t { verify_links, verify_cabling, triage };
enum class Damage : std::uint8_t {
  delete_file,
  delete_device,
  cut_file,
  copy_file,
  copy_over_second_sample,
  copy_other_device,
  age,
  deny_command,
  deny_login,
  other_fabric,
};
constexpr int kDamages = 10;

constexpr std::string_view kQuietLog =
    "[    1.000000] Linux version 6.1.0\n"
    "[    5.100000] mlx5_core 0000:17:00.0: firmware version: 28.39.1002\n"
    "[    6.200000] EXT4-fs (sda1): mounted filesystem with ordered data mode.\n";

/// The text of each file, by name.
using FolderTexts = std::map<std::string, std::string>;

/// What a command said.
struct Answered {
  std::vector<Finding> findings;
  Coverage coverage;

  [[nodiscard]] int code() const { return exit_code(findings, /*strict=*/false); }
  [[nodiscard]] std::string gaps() const {
    std::set<std::string> kinds;
    for (const Gap& gap : coverage.gaps) {
      kinds.insert(name_of(gap.kind));
    }
    return join({kinds.begin(), kinds.end()}, " ");
  }
  /// Each fault's key, with that of its cause.
  [[nodiscard]] std::set<std::string> faults() const {
    std::set<std::string> keys;
    for (const Finding& finding : findings) {
      if (finding.severity < Severity::unknown) {
        keys.insert(finding_key("", finding) + " < " +
                    (finding.caused_by ? finding_key("", findings[*finding.caused_by]) : ""));
      }
    }
    return keys;
  }
};

/// The snapshot of a lab with two hosts and four switches. A fault is on the first port of h1.
class PlantedSnapshot {
 public:
  PlantedSnapshot(Plan& plan, PlantedFault fault) : plan_(plan) {
    for (const Device& device : plan.fabric.devices) {
      folders[device.name] = collected(device, fault);
    }
  }

  void damage(Damage how, const std::string& device, Random& random) {
    const Device& planned = *std::ranges::find(plan_.fabric.devices, device, &Device::name);
    FolderTexts& files = folders[device];
    if (files.empty()) {
      return;
    }
    const std::string name = std::next(files.begin(), random.between(0, static_cast<int>(files.size()) - 1))->first;
    const std::string text = files[name];
    switch (how) {
      case Damage::delete_file:
        files.erase(name);
        break;
      case Damage::delete_device:
        files.clear();
        break;
      case Damage::cut_file:
        files[name].resize(static_cast<std::size_t>(random.between(0, std::max(0, static_cast<int>(text.size()) - 3))));
        break;
      case Damage::copy_file:
        files["copy of " + name] = text;
        break;
      case Damage::copy_over_second_sample:
        files["carrier-2.txt"] = files["carrier.txt"];
        break;
      case Damage::copy_other_device:
        files = folders[device == "h2" ? "h1" : "h2"];
        break;
      case Damage::age:  // From before the fault.
        files = collected(planned, PlantedFault::none, "2025-03-01T10:00:00Z");
        break;
      case Damage::deny_command:
        files[name] = "$ cat " + name + "\nPermission denied\n";
        break;
      case Damage::deny_login:
        files = {{"manifest.json", R"({"format": 1, "kind": "weft-snapshot", "commands": [)"
                                   R"({"command": "log in", "status": 255, "problem": "Connection refused"}]})"}};
        break;
      case Damage::other_fabric:
        files = collected(planned, PlantedFault::none, kNow, "another");
        break;
    }
  }

  void write(const Path& folder) const {
    std::filesystem::create_directories(folder);
    for (const auto& [device, files] : folders) {
      for (const auto& [name, text] : files) {
        write_file(folder / device / name, text);
      }
    }
  }

  [[nodiscard]] Answered judge(Judging how, const std::vector<Path>& baseline = {}) const {
    const ScratchFolder scratch;
    const Path folder = scratch.path() / "snapshot";
    write(folder);
    if (how == Judging::triage) {
      Diagnosis diagnosis = diagnose({.paths = {folder}, .baseline = baseline}, &plan_);
      return {std::move(diagnosis.findings), std::move(diagnosis.coverage)};
    }
    const Area area = how == Judging::verify_links ? Area::links : Area::cabling;
    Verified verified = verify({.only = area, .from = folder, .baseline = baseline}, &plan_);
    return {std::move(verified.run.findings), std::move(verified.run.coverage)};
  }

  std::map<std::string, FolderTexts> folders;

 private:
  static constexpr std::string_view kNow = "2026-03-01T10:00:00Z";

  [[nodiscard]] FolderTexts outputs(const Device& device, PlantedFault fault) const {
    const Fabric& fabric = plan_.fabric;
    const PortId faulty = *std::ranges::find(fabric.devices, "h1", &Device::name)->ports.begin();
    FolderTexts files;
    for (const PortId id : device.ports) {
      const std::string& port = fabric.port_name(id);
      const auto has = [&](PlantedFault kind) { return fault == kind && id == faulty; };
      const bool is_miswired = fault == PlantedFault::miswired && (id == faulty || fabric.far_end(id) == faulty);
      files["lldp.txt"] += fmt::format(
          "lldp.{0}.via=LLDP\nlldp.{0}.chassis.name={1}\nlldp.{0}.port.ifname={2}\nlldp.{0}.port.ttl=120\n", port,
          is_miswired ? "stranger9" : fabric.device_of(fabric.far_end(id)).name, fabric.port_name(fabric.far_end(id)));
      for (const int sample : {0, 1}) {
        files[sample == 0 ? "carrier.txt" : "carrier-2.txt"] += fmt::format(
            "/sys/class/net/{0}/carrier_down_count:{1}\n/sys/class/net/{0}/statistics/rx_packets:{2}\n"
            "/sys/class/net/{0}/statistics/rx_crc_errors:{3}\n",
            port, has(PlantedFault::flaps) ? 6 * sample : 0, 1000 + 900'000 * sample,
            has(PlantedFault::crc_errors) ? 5000 * sample : 0);
      }
    }
    if (device.is_host()) {
      files["kernel.log"] = kQuietLog;
    }
    if (device.name == "h1" && fault == PlantedFault::gpu_lost) {
      files["kernel.log"] += "[  900.000001] NVRM: Xid (PCI:0000:10:00): 79, GPU has fallen off the bus.\n";
    } else if (device.name == "h1" && fault == PlantedFault::retries) {
      files["kernel.log"] +=
          "h1:71:90 [0] transport/net_ib.cc:1698 NCCL WARN NET/IB : Got completion from peer 10.9.9.9<4000> with error "
          "12, opcode 0, len 0, vendor err 129 (Recv)\n";
    }
    return files;
  }

  [[nodiscard]] FolderTexts collected(const Device& device, PlantedFault fault, std::string_view started = kNow,
                                      std::string_view fabric = "t") const {
    FolderTexts files = outputs(device, fault);
    Json::Array commands;
    commands.reserve(files.size());
    for (const auto& [name, text] : files) {
      commands.emplace_back(Json::Object{{"command", "collect"},
                                         {"file", name},
                                         {"lines", std::ranges::count(text, '\n')},
                                         {"checksum", checksum_of(text)},
                                         {"status", 0},
                                         {"time", name == "carrier-2.txt" ? 1002 : 1000}});
    }
    const Json manifest = Json::Object{{"format", 1},         {"kind", "weft-snapshot"}, {"device", device.name},
                                       {"started", started},  {"fabric", fabric},        {"lab", true},
                                       {"commands", commands}};
    files["manifest.json"] = manifest.pretty();
    return files;
  }

  Plan& plan_;
};

Plan six_devices() {
  return make_plan(spec_of("kind: zcube, nics_per_switch: 2", hosts_of(2, 2), "ports: 4, speed: 200G"));
}

/// Each fault, with each command that should see it.
constexpr std::array<std::pair<PlantedFault, Judging>, 7> kPlantings{{
    {PlantedFault::crc_errors, Judging::verify_links},
    {PlantedFault::crc_errors, Judging::triage},
    {PlantedFault::flaps, Judging::verify_links},
    {PlantedFault::flaps, Judging::triage},
    {PlantedFault::miswired, Judging::verify_cabling},
    {PlantedFault::gpu_lost, Judging::triage},
    {PlantedFault::retries, Judging::triage},
}};

}  // namespace

TEST_CASE("a whole and healthy snapshot earns an all-clear") {
  Plan plan = six_devices();
  for (const Judging how : {Judging::verify_links, Judging::verify_cabling, Judging::triage}) {
    const Answered answer = PlantedSnapshot(plan, PlantedFault::none).judge(how);
    CAPTURE(static_cast<int>(how));
    CAPTURE(answer.findings.empty() ? "" : answer.findings.front().summary);
    CHECK(answer.code() == kExitOk);
    CHECK(answer.coverage.expected == 6);
    CHECK(answer.coverage.understood == 6);
    CHECK(answer.coverage.checked() > 0);
  }
}

TEST_CASE("each kind of gap in a healthy snapshot is named, and gives unknown") {
  Plan plan = six_devices();
  const std::map<Damage, std::string> expected{{Damage::delete_device, "absent"},
                                               {Damage::copy_over_second_sample, "misfiled"},
                                               {Damage::age, "stale"},
                                               {Damage::copy_other_device, "misfiled"},
                                               {Damage::deny_login, "silent"},
                                               {Damage::other_fabric, "misfiled"}};
  for (const auto& entry : expected) {
    for (const Judging how : {Judging::verify_links, Judging::triage}) {
      PlantedSnapshot snapshot(plan, PlantedFault::none);
      Random random(1);
      snapshot.damage(entry.first, "h1", random);
      const Answered answer = snapshot.judge(how);
      CHECK(answer.gaps() == entry.second);
      CHECK(answer.code() == kExitUnknown);
    }
  }
}

TEST_CASE("another fabric's snapshot is named as the cause of all that the rules miss") {
  Plan plan = six_devices();
  PlantedSnapshot snapshot(plan, PlantedFault::none);
  Random random(1);
  for (const Device& device : plan.fabric.devices) {
    snapshot.damage(Damage::other_fabric, device.name, random);
  }
  for (const Judging how : {Judging::verify_cabling, Judging::verify_links}) {
    const Answered answer = snapshot.judge(how);
    CHECK(answer.findings.size() > plan.fabric.devices.size());
    for (const Finding& finding : answer.findings) {
      if (finding.severity == Severity::unknown) {
        CHECK((finding.caused_by ? answer.findings[*finding.caused_by] : finding).scope == "misfiled");
      }
    }
  }
}

TEST_CASE("a gap counts in the areas that read its file") {
  Plan plan = six_devices();
  PlantedSnapshot snapshot(plan, PlantedFault::none);
  snapshot.folders["h1"]["ethtool-modules.txt"] = "$ ethtool -m rail0p1\nnetlink error: Operation not permitted\n";
  CHECK(snapshot.judge(Judging::verify_links).gaps() == "refused");
  CHECK(snapshot.judge(Judging::verify_links).code() == kExitUnknown);
  CHECK(snapshot.judge(Judging::verify_cabling).code() == kExitOk);
}

TEST_CASE("a baseline that lacks a device, or is a copy, judges no soak") {
  Plan plan = six_devices();
  const PlantedSnapshot snapshot(plan, PlantedFault::none);
  PlantedSnapshot earlier = snapshot;
  std::size_t gaps = 6;
  SUBCASE("a copy") {}
  SUBCASE("one device is not there") {
    for (auto& [device, files] : earlier.folders) {
      files = {{"carrier.txt", replace_all(files["carrier.txt"], "1000", "10")}};
    }
    earlier.folders.erase("h1");
    gaps = 1;
  }
  const ScratchFolder baseline;
  earlier.write(baseline.path());
  const Answered answer = snapshot.judge(Judging::verify_links, {baseline.path()});
  CHECK(answer.gaps() == "no-baseline");
  CHECK(answer.coverage.gaps.size() == gaps);
  CHECK(answer.code() == kExitUnknown);
}

TEST_CASE("a copy of a reading is not a second sample") {
  const auto reading = [](int packets) {
    return fmt::format("$ ethtool -S eth0\nNIC statistics:\n     rx_packets_phy: {}\n     rx_crc_errors_phy: 5\n",
                       packets);
  };
  const auto samples = [](const std::vector<FileText>& texts) {
    DeviceFiles files;
    files.add_texts(texts);
    return trends(std::move(files).read("h1").links.counters.at("eth0")).front().samples;
  };
  CHECK(samples({{"a", reading(100)}, {"b", reading(100)}}) == 1);
  CHECK(samples({{"a", reading(100) + reading(100)}}) == 1);
  CHECK(samples({{"a", reading(100)}, {"b", "@time 1\n" + reading(100)}}) == 1);
  CHECK(samples({{"a", reading(100)}, {"b", reading(200)}}) == 2);
  CHECK(samples({{"a", "@time 1\n" + reading(100)}, {"b", "@time 9\n" + reading(100)}}) == 2);
}

TEST_CASE("evidence that no check applies to is no all-clear") {
  std::vector<Finding> findings;
  report_gaps({.expected = 1, .seen = 1, .understood = 1}, findings);
  CHECK(exit_code(findings, false) == kExitUnknown);
}

TEST_CASE("an interrupted collection leaves no older folder standing as new") {
  const ScratchFolder folder;
  const auto request = [](std::size_t /*index*/) { return DeviceRequest{{{"command1.txt", "echo 1", {}}}}; };
  const auto run = [&](const CollectOptions& options) {
    collect(LocalAccess(), {"a", "b"}, request, options, folder.path());
  };
  run({.limits = {}});
  REQUIRE(is_complete(folder.path(), "b"));
  bool interrupted = false;
  run({.limits = {.at_once = 1, .cancelled = [&] { return interrupted; }},
       .progress = [&](std::size_t /*done*/, std::size_t /*failed*/) { interrupted = true; }});
  CHECK(is_complete(folder.path(), "a"));
  CHECK_FALSE(is_complete(folder.path(), "b"));
  const auto is_stale = [](const Gap& gap) { return gap.kind == GapKind::stale && gap.device == "b"; };
  CHECK(std::ranges::any_of(diagnose({.paths = {folder.path()}}, nullptr).coverage.gaps, is_stale));
  run({.limits = {}});
  CHECK(is_complete(folder.path(), "b"));
}

TEST_CASE("no damage to the evidence hides a fault, and no unrelated evidence changes one") {
  constexpr unsigned kSeeds = 140;
  Plan plan = six_devices();
  for (const auto& [fault, how] : kPlantings) {
    REQUIRE(PlantedSnapshot(plan, fault).judge(how).code() == kExitFault);
  }
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const auto [fault, how] = kPlantings.at(seed % kPlantings.size());
    PlantedSnapshot snapshot(plan, fault);
    std::string story;
    for (int steps = random.between(1, 3); steps > 0; --steps) {
      // Mostly where the fault is, since only there can it be hidden.
      const std::string device =
          random.between(0, 2) > 0 ? "h1" : plan.fabric.devices[random.pick(plan.fabric.devices)].name;
      const int damage = random.between(0, kDamages - 1);
      snapshot.damage(static_cast<Damage>(damage), device, random);
      story += fmt::format("{}:{} ", device, damage);
    }
    CAPTURE(story);
    const Answered damaged = snapshot.judge(how);
    CHECK(damaged.code() != kExitOk);
    if (damaged.faults().empty()) {
      continue;
    }
    snapshot.folders["h2"]["boot.log"] = kQuietLog;
    snapshot.folders["h1"]["notes.txt"] = "Called the vendor on Monday.\n";
    snapshot.folders["storage7"]["ethtool.txt"] =
        "$ ethtool -S eth0\nNIC statistics:\n     rx_packets_phy: 1000\n     rx_crc_errors_phy: 0\n";
    const Answered enlarged = snapshot.judge(how);
    CHECK(std::ranges::includes(enlarged.faults(), damaged.faults()));
    CHECK(enlarged.code() != kExitOk);
  }
}

}  // namespace weft::test
