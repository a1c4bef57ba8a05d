#include "lab/management.hpp"

#include <fmt/core.h>

#include "lab/wiring.hpp"

namespace weft {
namespace {

constexpr std::string_view kRoster = "/run/roster";

/// In 240.0.0.0/4, which no fabric can use and which FRR ignores.
constexpr Ipv4 kHubAddress{0xf000'0001};

Ipv4 address_of(std::uint32_t number) { return {kHubAddress.bits + 256 + number}; }

/// Both ends share a MAC and do without ARP, since the kernel has one small neighbour table for all namespaces.
std::string link_batch(std::uint32_t number, const std::string& device) {
  return fmt::format(
      "link add name m{0} index {1} address {2} type veth peer name {3} index 99 address {2} netns {4}/{5}/net\n"
      "link set dev m{0} arp off addrgenmode none\nlink set dev m{0} up\nroute add {6} dev m{0} src {7}\n",
      number, 1000 + number, planned_mac(address_of(number)).text(), kManagementPort, LabAccess::kDevices,
      lower(device), address_of(number).text(), kHubAddress.text());
}

/// It prints the host key. The way to the hub is in a table of its own, which leaves the main one to the fabric.
/// Root gets a plain shell and an empty home, so that the real machine's profile does not run.
std::string sshd_script(std::uint32_t number) {
  return fmt::format(R"sh(set -e
cat >/etc/ssh/authorized_keys
ip -batch - <<END
link set dev {0} arp off addrgenmode none
link set dev {0} up
address add {1}/32 dev {0}
route add {2} dev {0} table 9999
rule add pref 400 to {2} table 9999
END
sed -i -e 's|^root:x:0:0:.*|root:x:0:0:root:/var/home:/bin/sh|;t' -e 's|^root:[^:]*:|root:*:|' /etc/passwd /etc/shadow
cat >/etc/ssh/sshd_config <<END
ListenAddress {1}
HostKey /etc/ssh/host_key
KexAlgorithms curve25519-sha256
AuthorizedKeysFile /etc/ssh/authorized_keys
AuthenticationMethods publickey
StrictModes no
PrintMotd no
END
mkdir -p /run/sshd
ssh-keygen -q -t ed25519 -N '' -C '' -f /etc/ssh/host_key
"$(command -v sshd)" -E /var/log/sshd.log
for _ in $(seq 500); do [ -s /run/sshd.pid ] && exec cat /etc/ssh/host_key.pub; sleep 0.02; done
cat /var/log/sshd.log >&2
exit 1
)sh",
                     kManagementPort, address_of(number).text(), kHubAddress.text());
}

/// A device's place in the list gives its address, which it keeps under any name.
struct Listed {
  std::string name;
  std::string host_key;
};

std::vector<Listed> read_roster(const LabAccess& lab) {
  const std::string record = read_record(lab, kRoster);
  std::vector<Listed> roster;
  for (const std::string_view line : split(record, '\n')) {
    if (const std::size_t blank = line.find(' '); blank != std::string_view::npos) {
      roster.push_back({std::string(line.substr(0, blank)), std::string(line.substr(blank + 1))});
    }
  }
  return roster;
}

void write_roster(const LabAccess& lab, const std::vector<Listed>& roster) {
  std::string record;
  std::string known;
  std::string config;
  for (std::uint32_t number = 0; number < roster.size(); ++number) {
    const auto& [name, host_key] = roster[number];
    record += fmt::format("{} {}\n", name, host_key);
    known += fmt::format("{},{} {}\n", lower(name), address_of(number).text(), host_key);
    config += fmt::format("Host {}\n  HostName {}\n", name, address_of(number).text());
  }
  config += fmt::format("Host *\n  User root\n  IdentityFile {0}/key\n  UserKnownHostsFile {0}/known_hosts\n",
                        LabAccess::kSsh);
  write_file(lab.hub_path(kRoster), record);
  write_file(lab.hub_path(LabAccess::kSsh) / "config", config);
  replace_file(lab.hub_path(LabAccess::kSsh) / "known_hosts", known);
}

}  // namespace

void start_management(const LabAccess& lab, const Strings& devices) {
  std::vector<Listed> roster = read_roster(lab);
  const auto first = static_cast<std::uint32_t>(roster.size());
  std::string batch = fmt::format("link set dev lo up\naddress replace {}/32 dev lo\n", kHubAddress.text());
  for (std::uint32_t i = 0; i < devices.size(); ++i) {
    batch += link_batch(first + i, devices[i]);
  }
  const std::string script = fmt::format(
      "split -l 200 --filter 'ip -batch -' && "
      "{{ [ -e {0} ] || {{ mkdir -m 700 {0} && ssh-keygen -q -t ed25519 -N '' -C lab -f {0}/key; }}; }}",
      LabAccess::kSsh);
  run_or_fail(lab, {{std::string(LabAccess::kHub), script, batch}}, "make the management network");

  const std::string key = read_bytes(lab.hub_path(LabAccess::kSsh) / "key.pub", kMiB);
  std::vector<Task> tasks;
  tasks.reserve(devices.size());
  for (std::uint32_t i = 0; i < devices.size(); ++i) {
    tasks.push_back({devices[i], sshd_script(first + i), key});
  }
  const std::vector<Outcome> host_keys = run_or_fail(lab, tasks, "start sshd");
  for (std::size_t i = 0; i < devices.size(); ++i) {
    roster.push_back({devices[i], std::string(trim(host_keys[i].output))});
  }
  write_roster(lab, roster);
}

void rename_devices(const LabAccess& lab, const std::map<std::string, std::string>& names) {
  std::map<std::string, Path> namespaces;
  for (const auto& [from, to] : names) {
    namespaces[to] = std::filesystem::read_symlink(lab.device_path(from));
    std::filesystem::remove(lab.device_path(from));
  }
  for (const auto& [name, target] : namespaces) {
    std::filesystem::create_symlink(target, lab.device_path(name));
  }
  std::vector<Task> tasks;
  tasks.reserve(names.size());
  for (const auto& entry : names) {
    tasks.push_back({entry.second, "tee /etc/hostname | xargs hostname", entry.second + "\n"});
  }
  run_or_fail(lab, tasks, "rename a device");
  std::vector<Listed> roster = read_roster(lab);
  for (Listed& device : roster) {
    if (const auto renamed = names.find(lower(device.name)); renamed != names.end()) {
      device.name = renamed->second;
    }
  }
  write_roster(lab, roster);
}

}  // namespace weft
