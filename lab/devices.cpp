#include "lab/devices.hpp"

#include <fmt/core.h>

#include "lab/management.hpp"
#include "platforms/lab_rendering.hpp"
#include "remote/access.hpp"

namespace weft {
namespace {

constexpr std::string_view kFindFrr = "PATH=$PATH:/usr/lib/frr:/usr/libexec/frr\n";

}  // namespace

Machine lab_machine(const DeviceConfig& config, const TemplateSet& templates, bool blank) {
  Machine machine;
  machine.name = std::visit([](const auto& device) { return device.name; }, config);
  machine.files = {
      {"/etc/hostname", machine.name + "\n"},
      {"/etc/hosts", fmt::format("127.0.0.1 localhost\n127.0.1.1 {}\n", machine.name)},
      {"/etc/lldpd.conf", ""},
      {"/etc/lldpd.d/lab.conf", "configure lldp tx-interval 1\nconfigure lldp tx-hold 10\n"},
      // Ports are made later, and take these defaults.
      {"/proc/sys/net/ipv4/conf/all/rp_filter", "0"},
      {"/proc/sys/net/ipv4/conf/default/rp_filter", "0"},
      {"/proc/sys/net/ipv6/conf/default/accept_dad", "0"},
  };
  if (std::holds_alternative<HostConfig>(config)) {
    machine.files.push_back({"/proc/sys/net/ipv4/ip_forward", "0"});
  } else {
    machine.files.push_back({"/etc/frr/vtysh.conf", "service integrated-vtysh-config\n"});
    machine.files.push_back({"/run/revive_sessions.sh", std::string(lab_scripts().at("revive_sessions.sh"))});
  }
  for (FileText& file : render_for_lab(config, templates)) {
    file.name = installed_path(file.name);
    // An empty file hides the real machine's.
    if (blank) {
      file.text.clear();
    }
    machine.files.push_back(std::move(file));
  }
  return machine;
}

std::string boot_script(const DeviceConfig& config) {
  std::string script = fmt::format(
      "set -e\n{0}ip link set lo up\nsh -e /etc/weft/ports.sh\nlldpd -I '*,!{1}' -C '*,!{1}' -m '!240.*,!{1}'\n",
      kFindFrr, kManagementPort);
  // With one hash everywhere, a flow's first choice would fix its next ones, and some links would carry nothing.
  script += "sysctl -q -e -w net.ipv4.fib_multipath_hash_seed=$(cksum </etc/hostname | cut -d' ' -f1)\n";
  if (std::holds_alternative<SwitchConfig>(config)) {
    script +=
        "install -d -o frr -g frr /run/frr /var/log/frr /var/lib/frr\n"
        "for daemon in $(command -v mgmtd >/dev/null && echo mgmtd) zebra staticd bgpd \\\n"
        "  $(sed -n 's/^bfd$/bfdd/p' /etc/frr/frr.conf | uniq); do\n"
        "  $daemon -d -P 0 -F datacenter --log file:/var/log/frr/$daemon.log >/var/log/$daemon.out 2>&1 ||\n"
        "    { cat /var/log/$daemon.out >&2; exit 1; }\n"
        "done\n"
        "vtysh -f /etc/frr/frr.conf >&2\n"
        "setsid -f sh /run/revive_sessions.sh </dev/null >/var/log/revive_sessions.log 2>&1\n";
  }
  return script;
}

Strings missing_programs() {
  const std::string script = fmt::format(
      "{}for p in ip sysctl lldpd lldpctl vtysh zebra staticd bgpd sshd ssh-keygen; do command -v $p >/dev/null || "
      "echo $p; done",
      kFindFrr);
  const std::string output = LocalAccess().run({{"", script}}).front().output;
  const auto names = words(output);
  return {names.begin(), names.end()};
}

}  // namespace weft
