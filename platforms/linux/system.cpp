#include <algorithm>

#include "base/pattern.hpp"
#include "platforms/linux/readers.hpp"

namespace weft {
namespace {

using Groups = Pattern::Groups;

/// A line that says the same wherever it stands. `hint` is a part of it that is quick to look for, with no
/// character that is special in a regular expression.
struct LineRule {
  std::string_view hint;
  Pattern pattern;
  void (*apply)(const Groups& match, const Evidence& source, HostFacts& host);
};

void add_limit(std::string_view process, std::string_view amount, int unit, const Evidence& source, HostFacts& host) {
  const auto number = parse_whole(amount);
  const bool limited = number && *number < (std::int64_t{1} << 50);
  host.memlock.push_back({std::string(process), limited ? std::optional(*number * unit) : std::nullopt, source});
}

void add_limit_in_kib(const Groups& match, const Evidence& source, HostFacts& host) {
  add_limit("", match[1], 1024, source, host);
}

template <Fact<std::string> HostFacts::*Field>
void set_text(const Groups& match, const Evidence& source, HostFacts& host) {
  host.*Field = {std::string(match[1]), source};
}

/// Where the variables of a file or a command go: with the one library that it names, or else to the environment.
HostFacts::Settings& variables_of(std::string_view origin, HostFacts& host) {
  if (!host.environment) {
    host.environment.emplace();
  }
  if (contains(origin, "nccl.conf") == contains(origin, "rccl.conf")) {
    return *host.environment;
  }
  return contains(origin, "rccl.conf") ? host.rccl_conf : host.nccl_conf;
}

/// The first setting counts, as ~/.nccl.conf comes before /etc/nccl.conf.
void add_variable(const Groups& match, const Evidence& source, HostFacts& host) {
  HostFacts::Settings& variables = variables_of(source.file, host);
  variables.try_emplace(std::string(match[1]), Seen<std::string>{std::string(trim(match[2])), source});
}

/// sysctl swaps dots and slashes, so that a name with a dot can stand in a key.
void add_sysctl(const Groups& match, const Evidence& source, HostFacts& host) {
  std::string path(match[1]);
  for (char& c : path) {
    if (c == '.' || c == '/') {
      c = c == '.' ? '/' : '.';
    }
  }
  host.sysctls[path] = {std::string(match[2]), source};
}

const std::vector<LineRule>& line_rules() {
  static const std::vector<LineRule> kRules{
      {"max locked memory", Pattern(R"(^[> ]*max locked memory\s+\(kbytes, -l\)\s+(\d+|unlimited))"), add_limit_in_kib},
      {"Max locked memory", Pattern(R"(^(?:([\w.-]+): ?|/proc/\S+:)?Max locked memory +(\d+|unlimited) +\S+ +bytes)"),
       [](const Groups& match, const Evidence& source, HostFacts& host) {
         add_limit(match[1], match[2], 1, source, host);
       }},
      {"memorylocked", Pattern(R"(^memorylocked\s+(\d+|unlimited))"), add_limit_in_kib},
      {"MEMLOCK",
       Pattern(R"(^(?:LimitMEMLOCK=|MEMLOCK +max locked-in-memory address space +)(\d+|unlimited|infinity)\b)"),
       [](const Groups& match, const Evidence& source, HostFacts& host) { add_limit("", match[1], 1, source, host); }},
      {"CCL_", Pattern(R"re(^(?:export |declare -x )?([NR]CCL_\w+)=["']?([^"'\s]*)["']?\s*(?:#.*)?$)re"), add_variable},
      {"CCL_", Pattern(R"(CCL INFO ([NR]CCL_\w+) set (?:by environment )?to (\S*[^\s.]))"), add_variable},
      {" = ", Pattern(R"(^((?:net\.ipv4\.conf|kernel)\.[\w./-]+) = (\d+)$)"), add_sysctl},
      {"CONFIG_", Pattern(R"(^(?:\S+:)?(?:# )?(CONFIG_(?:DMABUF_MOVE_NOTIFY|PCI_P2PDMA))(=y| is not set))"),
       [](const Groups& match, const Evidence& source, HostFacts& host) {
         host.kernel_options[std::string(match[1])] = {match[2] == "=y", source};
       }},
      {"ib_register_peer_memory_client", Pattern(R"(^(?:\S+:)?[0-9a-f]+ \w ib_register_peer_memory_client\b)"),
       [](const Groups&, const Evidence& source, HostFacts& host) {
         host.kernel_options["peer memory"] = {true, source};
       }},
      {"NVRM version",
       Pattern(R"(^(?:\S+:)?NVRM version: NVIDIA UNIX (Open )?.*Kernel Module\D*?(?:x86_64|aarch64)? +(\d[\d.]+))"),
       [](const Groups& match, const Evidence& source, HostFacts& host) {
         host.open_gpu_driver = {!match[1].empty(), source};
         host.modules["nvidia"] = {std::string(match[2]), source};
       }},
      {"PRETTY_NAME=", Pattern(R"re(^(?:\S+:)?PRETTY_NAME="?([^"]+))re"), set_text<&HostFacts::os>},
      {"Linux ", Pattern(R"(^Linux \S+ (\d+\.\d+\S*) .*#\d)"), set_text<&HostFacts::kernel>},
      {"BOOT_IMAGE=", Pattern(R"(^(BOOT_IMAGE=.*))"), set_text<&HostFacts::cmdline>},
  };
  return kRules;
}

}  // namespace

bool read_lsmod(const Excerpt& excerpt, DeviceFacts& facts) {
  static const Pattern kHeading(R"((?m)^Module +Size +Used by)");
  static const Pattern kRow(R"(^(\w+) +\d+ +-?\d+(?: .*)?$)");
  const bool whole = kHeading.is_in(excerpt.text);
  if (!whole && !excerpt.command.starts_with("lsmod")) {
    return false;
  }
  facts.host.modules_listed = facts.host.modules_listed || whole;
  for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
    if (const std::string_view name = kRow.group(excerpt.lines[i]); !name.empty()) {
      facts.host.modules.try_emplace(std::string(name), excerpt.seen(std::string(), i));
    }
  }
  return true;
}

bool read_environment(const Excerpt& /*excerpt*/, DeviceFacts& facts) {
  if (!facts.host.environment) {
    facts.host.environment.emplace();
  }
  return true;
}

bool read_library_conf(const Excerpt& excerpt, DeviceFacts& facts) {
  static const Pattern kSetting(R"re(^(?:(\S*ccl\.conf):)?(?:export )?([NR]CCL_\w+)=["']?([^"'\s]*))re");
  bool found = false;
  for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
    if (const auto setting = kSetting.find(trim(excerpt.lines[i]))) {
      const std::string_view origin = setting->at(1).empty() ? std::string_view(excerpt.command) : setting->at(1);
      variables_of(origin, facts.host)
          .try_emplace(std::string(setting->at(2)), excerpt.seen(std::string(setting->at(3)), i));
      found = true;
    }
  }
  return found;
}

bool read_ulimit(const Excerpt& excerpt, DeviceFacts& facts) {
  static const Pattern kAmount(R"(^\s*(\d+|unlimited)\s*$)");
  const std::string amount(kAmount.group(excerpt.text));
  if (amount.empty()) {
    return false;
  }
  add_limit("", amount, 1024, {excerpt.file, excerpt.line_number(0), "ulimit -l: " + amount}, facts.host);
  return true;
}

std::string_view system_line_mark() {
  static const std::string kSystemMark = [] {
    Strings hints;
    for (const LineRule& rule : line_rules()) {
      hints.emplace_back(rule.hint);
    }
    return ".*(?:" + join(hints, "|") + ")";
  }();
  return kSystemMark;
}

bool is_system_line(const Excerpt& excerpt, std::size_t index) {
  const std::string_view line = trim(excerpt.lines[index]);
  return std::any_of(line_rules().begin(), line_rules().end(),
                     [&](const LineRule& rule) { return contains(line, rule.hint) && rule.pattern.is_in(line); });
}

bool read_system_lines(const Excerpt& excerpt, DeviceFacts& facts) {
  bool found = false;
  for (const LineRule& rule : line_rules()) {
    if (!excerpt.has(rule.hint)) {
      continue;
    }
    for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
      const std::string_view line = excerpt.lines[i];
      if (const auto match = contains(line, rule.hint) ? rule.pattern.find(trim(line)) : std::nullopt) {
        rule.apply(*match, excerpt.at(i), facts.host);
        found = true;
      }
    }
  }
  return found;
}

}  // namespace weft
