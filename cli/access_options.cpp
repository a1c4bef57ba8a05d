#include "cli/access_options.hpp"

#include "base/host_list.hpp"

namespace weft {
namespace {

Strings read_names(const Argument& list, const Strings& earlier) {
  return expand_host_list(list.text, {}, kMostHosts - earlier.size());
}

std::string read_user(const Argument& user) { return user.word("._-@", 127); }

std::size_t read_max_output(const Argument& mib) { return mib.whole(1, 64) * kMiB; }

}  // namespace

void declare_access(Invocation& call, AccessOptions& access, ParameterSet::Members left_out) {
  call.declare(
      {{"--lab", "", "Use the spec's lab", &access.lab},
       {"--devices", "LIST", "Only these, as in gpu[01-16]; without a spec, the addresses to log in to",
        name_list(&access.devices), Occurs::repeated},
       {"--rack", "LIST", "Only the devices in these racks", name_list(&access.racks), Occurs::repeated},
       {"--role", "LIST", "Only host, switch, or these switch roles and host groups", name_list(&access.roles),
        Occurs::repeated},
       {"--ssh", "CLIENT", "libssh (the default), or openssh for the system's client", &access.ssh.client},
       {"--ssh-config", "FILE", "In place of ~/.ssh/config", &access.ssh_config},
       {"--user", "NAME", "Log in as this user", Binding::by<read_user>(&access.user)},
       {"--host-keys", "WHICH", "known (the default), accept-new, or any", &access.ssh.host_keys},
       {"--sudo", "", "Use sudo -n where root is needed", &access.sudo},
       {"--deadline", "TIME", "For each device; 120s by default", within(&access.limits.deadline, 0.1, 86'400)},
       {"--max-output", "MIB", "For each device; 32 by default", Binding::by<read_max_output>(&access.limits.output)},
       {"--parallel", "N", "Devices at once; 128 by default", within(&access.limits.at_once, 1, 4096)}},
      left_out);
}

Parameter local_parameter(AccessOptions& access) {
  return {"--local", "", "Read only this machine, as the spec's device of its name", &access.local};
}

Parameter lab_of_parameter(AccessOptions& access) {
  return {"--lab-of", "SPEC", "Reach the devices in this spec's lab, and use nothing else of it", &access.lab_of};
}

void declare_gather(Invocation& call, GatherOptions& gather) {
  declare_access(call, gather.access);
  call.declare({local_parameter(gather.access),
                lab_of_parameter(gather.access),
                {"--interval", "TIME", "Between the two samples of counters; 2s when weft takes them",
                 within(&gather.interval, 0.1, 604'800)}});
}

Binding name_list(Strings* names) { return Binding::by<read_names>(names); }

Parameter snapshot_parameter(std::optional<Path>* from) {
  return {"--from", "PATH", "Judge this snapshot, a folder or an archive, in place of collecting one", from};
}

void check_evidence_source(const std::optional<Path>& from, const AccessOptions& access) {
  if (from && access.in_lab()) {
    throw InputError({}, "say where the evidence comes from", "give either --from PATH for a snapshot, or --lab");
  }
}

}  // namespace weft
