#include "evidence/paste.hpp"

#include <algorithm>

#include "base/lines.hpp"
#include "base/pattern.hpp"

namespace weft {
namespace {

constexpr char kEscape = '\x1b';

/// The length of the escape sequence that starts `text`. None reaches past its line.
std::size_t escape_length(std::string_view text) {
  const std::string_view line = text.substr(0, text.substr(0, 512).find('\n'));
  if (line.size() < 2) {
    return 1;
  }
  if (line[1] == '[') {
    const auto* const last = std::find_if(line.begin() + 2, line.end(), [](char c) { return c >= '@' && c <= '~'; });
    return std::min(static_cast<std::size_t>(last - line.begin()) + 1, line.size());
  }
  if (line[1] == ']') {  // A window title, up to BEL or ESC \.
    const std::size_t end = line.find_first_of("\a\x1b", 2);
    return end == std::string_view::npos ? line.size() : std::min(end + (line[end] == kEscape ? 2 : 1), line.size());
  }
  return std::min<std::size_t>(line[1] == '(' || line[1] == ')' ? 3 : 2, line.size());
}

std::string without_controls(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  for (std::size_t i = 0; i < text.size();) {
    if (text[i] == kEscape) {
      i += escape_length(text.substr(i));
      continue;
    }
    if (text[i] != '\b') {
      out += text[i];
    } else if (!out.empty() && out.back() != '\n') {
      out.pop_back();
    }
    ++i;
  }
  return out;
}

std::string without_pagers(std::string whole) {
  static const Pattern kPager(
      R"((?im) ?(?:-{2,4} ?\(?more(?: \d+%)?\)? ?-{2,4}(?:\(\d+%\))?|<--- More --->) ?|^\(END\)|^lines \d+-\d+.*)");
  std::string_view text = whole;
  std::string out;
  while (const auto match = kPager.find(text)) {
    const auto start = static_cast<std::size_t>(match->front().data() - text.data());
    out += text.substr(0, start);
    text.remove_prefix(start + match->front().size());
  }
  return text.size() == whole.size() ? std::move(whole) : out.append(text);
}

/// The command on a line that is a prompt; an empty one for a bare prompt.
std::optional<std::string_view> prompted(std::string_view line) {
  static const Pattern kShell(R"(^(?:\([\w.-]+\) )?(?:\[[\w.-]+@[^\]]+\] ?[$#]|[\w.-]+@[\w.()-]+(?::\S*| \S+ ?)?[$#>%])"
                              R"(|(?:ba|z)?sh-[\d.]+[$#]|[\w.-]+:[~/]\S* ?[$#]|\$)(?: +(.*))?$)");
  // A bare "#" also starts a comment, and a switch's prompt is any word: these count only before a known program.
  static const Pattern kBare(
      R"(^(?:[\w./:@()-]*[#>]|\+) ?((?:sudo )?(?:show?|nv|net|lldp\w+|vtysh|ethtool|lspci|ibv_\w+|ibstat|ibdev2netdev|)"
      R"(show_gids|mlx\w+|mst\w+|mlnx_\w+|nicctl|niccli|nvidia-smi|rocm-smi|amd-smi|rdma|ip|dcb|cat|grep|dmesg|journalctl|)"
      R"(ulimit|lsmod|env|sysctl|uname|numactl|docker|for \w+ in .*; *do)(?: .*)?)$|^[\w.()-]+[#>] ?$)");
  const auto ends_prompt = [](char c) { return c == '$' || c == '#' || c == '>' || c == '%' || c == '+'; };
  if (line.front() == ' ' || line.front() == '\t' || std::ranges::none_of(line.substr(0, 120), ends_prompt)) {
    return std::nullopt;
  }
  if (line.starts_with("$ ")) {  // As `collect` writes it, once for each port.
    return trim(line.substr(2));
  }
  for (const Pattern* pattern : {&kShell, &kBare}) {
    if (const auto match = pattern->find(line)) {
      return trim(match->at(1));
    }
  }
  return std::nullopt;
}

/// The length of the JSON value that starts `text`, to the end of its last line; all of it if it never closes.
std::size_t json_length(std::string_view text) {
  static constexpr std::array<bool, 256> kMatters = [] {
    std::array<bool, 256> matters{};
    for (const char c : std::string_view("{}[]\"\\\n")) {
      matters[c] = true;
    }
    return matters;
  }();
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (!kMatters[static_cast<unsigned char>(c)]) {
      continue;
    }
    if (quoted) {
      i += c == '\\' ? 1 : 0;
      quoted = c != '"' && c != '\n';
    } else if (c == '"') {
      quoted = true;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (((c == '}' || c == ']') && --depth == 0) ||
               (c == '\n' && i + 1 < text.size() && text[i + 1] > ' ' &&
                prompted(text.substr(i + 1, text.find('\n', i + 1) - i - 1)))) {
      return i + 1;
    }
  }
  return text.size();
}

class Splitter {
 public:
  Splitter(std::string_view text, const std::string& file) : text_(text), file_(file) {}

  std::vector<Excerpt> run() {
    while (at_ < text_.size()) {
      const std::string_view rest = text_.substr(at_);
      const std::string_view line = rest.substr(0, rest.find('\n'));
      if (const auto command = line.empty() ? std::nullopt : prompted(line)) {
        const std::size_t earlier = excerpts_.size();
        close(false);
        if (excerpts_.size() > earlier) {
          excerpts_.back().closed = true;
        }
        command_ = command->starts_with("sudo ") ? command->substr(5) : *command;
        announced_ = !command_.empty();
        skip(line.size() + 1);
      } else if (line.starts_with("@time ") && parse_decimal(trim(line.substr(6)))) {
        close(false);
        time_ = parse_decimal(trim(line.substr(6)));
        skip(line.size() + 1);
      } else if (opens_json(line, rest)) {
        close(true);
        advance(json_length(rest));
        close(false);
      } else {
        at_ = std::min(at_ + line.size() + 1, text_.size());
        ++line_;
      }
    }
    close(false);
    return std::move(excerpts_);
  }

 private:
  [[nodiscard]] bool opens_json(std::string_view line, std::string_view rest) const {
    static const Pattern kOpening(R"(^\s*(?:\{\s*["}]|\[\s*[{\]]))");
    const std::string_view first = trim(line).substr(0, 1);
    return (first == "{" || first == "[") && kOpening.is_in(rest.substr(0, 256)) &&
           (line.starts_with(first) || trim(text_.substr(start_, at_ - start_)).empty());
  }

  void advance(std::size_t length) {
    const std::string_view passed = text_.substr(at_, length);
    line_ += static_cast<int>(count_lines(passed));
    at_ += passed.size();
  }

  void skip(std::size_t length) {
    advance(length);
    start_ = at_;
    start_line_ = line_;
  }

  /// A command that printed nothing still gives an excerpt, since silence can be its answer.
  void close(bool more_follows) {
    const std::string_view body = text_.substr(start_, at_ - start_);
    if (!trim(body).empty() || (announced_ && !more_follows)) {
      Excerpt& excerpt = excerpts_.emplace_back(body, file_, start_line_);
      excerpt.command = command_;
      excerpt.time = time_;
      announced_ = false;
    }
    skip(0);
  }

  std::string_view text_;
  const std::string& file_;
  std::size_t at_ = 0;
  std::size_t start_ = 0;
  int line_ = 1;
  int start_line_ = 1;
  std::string command_;
  bool announced_ = false;
  std::optional<double> time_;
  std::vector<Excerpt> excerpts_;
};

}  // namespace

std::string clean_paste(std::string text) {
  if (text.find(kEscape) != std::string::npos || text.find('\b') != std::string::npos) {
    text = without_controls(text);
  }
  return without_pagers(std::move(text));
}

std::map<std::string, std::string> split_by_machine(std::string_view text) {
  static const Pattern kPrompt(R"(^(?:\([\w.-]+\) )?\[?(?:[\w.-]+@)?([A-Za-z][\w.-]*))");
  static const Pattern kPrefix(R"(^([A-Za-z][A-Za-z-]*[\d.-]*\d[a-zA-Z\d.-]*): )");
  constexpr std::size_t kMostMachines = 1024;
  const std::vector<std::string_view> lines = split(text, '\n');
  const bool prefixed = lines.size() > 2 && std::ranges::all_of(lines, [](std::string_view line) {
                          return trim(line).empty() || prompted(line) || kPrefix.is_in(line);
                        });
  std::map<std::string, std::string> texts;
  std::map<std::string, std::size_t> lengths;
  std::string machine;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::string_view line = lines[i];
    const bool is_prompt = !line.empty() && prompted(line);
    const std::string_view named = is_prompt ? kPrompt.group(line) : (prefixed ? kPrefix.group(line) : "");
    const bool is_shell = named.starts_with("bash-") || named.starts_with("sh-");
    if (!named.empty() && !is_shell && !(prefixed && is_prompt) && texts.size() < kMostMachines) {
      machine = named;
      line.remove_prefix(is_prompt ? 0 : named.size() + 2);
    }
    if (!trim(line).empty()) {
      texts[machine].append(i - lengths[machine], '\n').append(line).append(i + 1 < lines.size() ? "\n" : "");
      lengths[machine] = i + 1;
    }
  }
  return texts;
}

std::vector<Excerpt> split_paste(std::string_view text, const std::string& file) { return Splitter(text, file).run(); }

}  // namespace weft
