#include "probes/program_copies.hpp"

#include <fmt/core.h>
#include <libdeflate.h>
#include <sys/utsname.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "base/progress_line.hpp"
#include "remote/script.hpp"

namespace weft {
namespace {

/// Each copy that is on its way holds the program in memory twice.
constexpr std::size_t kCopiesAtOnce = 8;
/// A host removes a copy after this long, plus a second for each host that may be served after it. A weft that has
/// started runs on without its file.
constexpr std::size_t kCopyLifetimeS = 3600;
constexpr Seconds kRemovalDeadline{20};
/// In order of choice. Hardened hosts mount the first three noexec.
constexpr std::string_view kCopyPlaces = R"("${TMPDIR:-/tmp}" /var/tmp /dev/shm "$HOME")";

/// The exit codes of kReceiver.
enum ReceiverStatus : std::uint8_t { kNoPlace = 71, kNotWhole = 72, kDoesNotRun = 73 };

/// Takes the folder's name, its lifetime and the places for it, and the program in gzip as input, whose CRC and length
/// prove it whole. It prints the folder. The remover starts before any byte is stored.
constexpr std::string_view kReceiver = R"sh(
umask 077; name=$1; left=$2; shift 2; d=;
for place; do
 mkdir "$place/$name" 2>/dev/null || continue;
 d=$place/$name; true >"$d/weft" && chmod 700 "$d/weft" && "$d/weft" 2>/dev/null </dev/null && break;
 rm -rf "$d"; d=;
done;
[ -n "$d" ] || exit 71;
(trap "" HUP; while [ -d "$d" ] && [ "$left" -gt 0 ]; do sleep 5; left=$((left - 5)); done; rm -rf "$d")
 </dev/null >/dev/null 2>&1 &
gzip -dc >"$d/weft" || { rm -rf "$d"; exit 72; };
"$d/weft" --version >/dev/null || { rm -rf "$d"; exit 73; };
echo; printf %s "$d")sh";

std::string own_program_in_gzip() {
  const std::string program = read_bytes("/proc/self/exe", 1024 * kMiB);
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  check_call(compressor ? 0 : -1, "compress this program");
  std::string packed(libdeflate_gzip_compress_bound(compressor.get(), program.size()), '\0');
  packed.resize(
      libdeflate_gzip_compress(compressor.get(), program.data(), program.size(), packed.data(), packed.size()));
  return packed;
}

/// For whichever shell the user logs in to, so it is one line.
std::string receiver_command(const std::string& name, std::size_t lifetime_s) {
  const std::string script = fmt::format(R"(set -- "$@" {};{})", kCopyPlaces, kReceiver);
  return fmt::format("exec sh -c {} sh {} {}", shell_word(replace_all(script, "\n", " ")), name, lifetime_s);
}

std::string why_not_copied(const StepOutcome& outcome) {
  const std::string said = replace_all(std::string(trim(outcome.errors).substr(0, 300)), "\n", "; ");
  switch (outcome.stopped.empty() ? outcome.status : 0) {
    case kNoPlace:
      return "weft was not copied: $TMPDIR or /tmp, /var/tmp, /dev/shm and $HOME are all noexec or cannot be written";
    case kNotWhole:
      return fmt::format("the copy of weft did not arrive whole ({})", said);
    case kDoesNotRun:
      return fmt::format(
          "this build of weft does not run there ({}); the portable one, from the tarball, needs only glibc 2.34",
          said);
    default:
      return "weft was not copied: " + outcome.problem();
  }
}

}  // namespace

ProgramCopies::ProgramCopies(const Access& access, const Strings& hosts, std::string program,
                             const CopyConsent& consent, Limits limits)
    : access_(access), program_(std::move(program)), limits_(std::move(limits)) {
  if (!consent.given && !consent.ask) {
    return;
  }
  try {
    const Strings lacking = find_lacking(hosts);
    if (!lacking.empty() && !limits_.cancelled() && (consent.given || consent.ask(lacking))) {
      copy_to(lacking);
    }
    if (limits_.cancelled()) {
      throw Failure("interrupted");
    }
  } catch (...) {
    remove_all();
    throw;
  }
}

ProgramCopies::~ProgramCopies() { remove_all(); }

std::string ProgramCopies::command(const std::string& host, std::string_view arguments) const {
  const auto found = folders_.find(host);
  if (found == folders_.end()) {
    return fmt::format("{} {}", shell_word(program_), arguments);
  }
  // A script gets SIGTERM when its connection closes, and SIGPIPE when it reports that. A rank may fail first, since
  // its peer has gone. A host that fails is not asked again. SIGKILL follows in a second, and a shell runs its traps
  // only after a foreground command has ended, so the program runs in the background.
  return fmt::format(R"(d={}; trap 'rm -rf "$d"' HUP TERM PIPE; {{ "$d/weft" {} <&4 4<&- & }} 4<&0; )"
                     R"(wait $! || {{ s=$?; rm -rf "$d"; exit $s; }})",
                     shell_word(found->second), arguments);
}

Strings ProgramCopies::find_lacking(const Strings& hosts) {
  utsname own{};
  uname(&own);
  const std::string own_kind = fmt::format("{} {}", own.sysname, own.machine);
  const std::string question = fmt::format("command -v {} >/dev/null || uname -sm", shell_word(program_));
  Strings lacking;
  // One that cannot be reached is left for the probe to report.
  const auto note = [&](std::size_t index, const JobOutcome& outcome) {
    const std::string_view kind = trim(outcome.steps.front().output);
    if (kind == own_kind) {
      lacking.push_back(hosts[index]);
    } else if (!kind.empty()) {
      failures_[hosts[index]] = fmt::format("it has no {}, and is {} while this weft is for {}; install weft there",
                                            quote(program_), quote(kind), quote(own_kind));
    }
  };
  access_.visit(
      hosts.size(),
      [&](std::size_t index) {
        return Job{hosts[index], {{question}}};
      },
      note, limits_);
  return lacking;
}

void ProgramCopies::copy_to(const Strings& hosts) {
  const std::string packed = own_program_in_gzip();
  // A name for each host, since they may share a home folder. As for a switch's CLI, the input travels as it is.
  const auto job = [&](std::size_t index) {
    const std::string& name = names_[hosts[index]] = new_mark();
    return Job{hosts[index], {{receiver_command(name, kCopyLifetimeS + hosts.size()), packed}}, true};
  };
  const auto note = [&](std::size_t index, const JobOutcome& outcome) {
    const StepOutcome& step = outcome.steps.front();
    // What comes before is the greeting of a login script.
    const std::string folder = step.output.substr(step.output.rfind('\n') + 1);
    if (step.ok() && folder.ends_with("/" + names_.at(hosts[index]))) {
      folders_[hosts[index]] = folder;
    } else {
      failures_[hosts[index]] = why_not_copied(step);
    }
  };
  Limits limits = limits_;
  limits.at_once = std::min(limits.at_once, kCopiesAtOnce);
  access_.visit(hosts.size(), job, note, limits);
}

void ProgramCopies::remove_all() noexcept {
  try {
    std::vector<Job> jobs;
    jobs.reserve(names_.size());
    for (const auto& [host, name] : names_) {
      jobs.push_back({host, {{fmt::format(R"(for place in {}; do rm -rf "$place/{}"; done)", kCopyPlaces, name)}}});
    }
    Limits limits = limits_;
    limits.deadline = kRemovalDeadline;
    limits.cancelled = [] { return false; };
    const std::vector<JobOutcome> outcomes = access_.visit(jobs, limits);
    Strings left;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      if (!outcomes[i].steps.front().ok()) {
        left.push_back(jobs[i].device);
      }
    }
    if (!left.empty()) {
      const ProgressPause pause;
      fmt::print(stderr, "weft: could not remove the copy on {}; it removes itself within {} minutes\n",
                 printable(fold_host_list(left)), (kCopyLifetimeS + names_.size()) / 60 + 1);
    }
  } catch (const std::exception& error) {
    const ProgressPause pause;
    std::fprintf(stderr, "weft: the copies are left to remove themselves: %s\n", printable(error.what()).c_str());
  }
}

}  // namespace weft
