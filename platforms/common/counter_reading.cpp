#include "platforms/common/counter_reading.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

namespace weft {
namespace {

constexpr std::size_t kLongestName = 96;

bool is_dashes(std::string_view line) {
  line = trim(line);
  return line.starts_with("--") && line.find_first_not_of("- \t") == std::string_view::npos;
}

/// Splits at tabs and at two blanks or more.
std::vector<std::string_view> wide_cells(std::string_view line) {
  std::vector<std::string_view> cells;
  for (line = trim(line); !line.empty();) {
    const std::size_t end = std::min({line.find("  "), line.find('\t'), line.size()});
    cells.push_back(trim(line.substr(0, end)));
    line = trim(line.substr(end));
  }
  return cells;
}

void read_rows(const Excerpt& excerpt, std::size_t first, RuledTable& table) {
  const auto& lines = excerpt.lines;
  for (std::size_t i = first; i < lines.size() && (i + 1 == lines.size() || !is_dashes(lines[i + 1])); ++i) {
    auto cells = wide_cells(lines[i]);
    if (cells.size() != table.headings.size() && words(lines[i]).size() == table.headings.size()) {
      cells = words(lines[i]);
    }
    if (cells.size() == table.headings.size()) {
      table.rows.push_back({i, std::move(cells)});
      table.cut_at.reset();
    } else if (!cells.empty()) {
      // A row starts with a port, a queue or a number, and other text does not.
      const std::string_view start = words(cells.front()).front();
      const bool is_row = cells.size() < table.headings.size() && is_digit(start.back()) &&
                          (is_digit(start.front()) ? start.size() < 3 : start.starts_with("Eth"));
      table.cut_at = is_row ? std::optional(i) : table.cut_at;
    }
  }
}

}  // namespace

CounterIndex::CounterIndex(std::initializer_list<CounterNames> tables) {
  for (const CounterNames table : tables) {
    add(table);
  }
}

void CounterIndex::add(CounterNames table) {
  for (const CounterName& row : table) {
    rows_.emplace(row.pattern, &row);
  }
}

CounterIndex::Match CounterIndex::find(std::string_view name) const {
  if (name.size() > kLongestName || name.find('#') != std::string_view::npos) {
    return {};
  }
  if (const auto found = rows_.find(name); found != rows_.end()) {
    return {found->second};
  }
  const auto* const first = std::find_if(name.begin(), name.end(), is_digit);
  const auto* const last = std::find_if_not(first, name.end(), is_digit);
  int index = 0;
  if (std::from_chars(first, last, index).ec != std::errc()) {
    return {};
  }
  std::array<char, kLongestName> pattern{};
  char* end = std::copy(name.begin(), first, pattern.data());
  *end = '#';
  end = std::copy(last, name.end(), end + 1);
  const auto found = rows_.find({pattern.data(), end});
  return found != rows_.end() ? Match{found->second, index} : Match{};
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
  std::string_view digits = trim(text);
  std::string without_commas;
  if (digits.find(',') != std::string_view::npos) {
    without_commas = digits;
    std::erase(without_commas, ',');
    digits = without_commas;
  }
  std::uint64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, value);
  const bool whole = result.ec == std::errc() && result.ptr == end;
  return whole && value != std::numeric_limits<std::uint64_t>::max() ? std::optional(value) : std::nullopt;
}

void SampleSheet::add(std::string_view subject, CounterIndex::Match match, std::string_view value, std::size_t line) {
  if (match.name == nullptr) {
    return;
  }
  known_ = true;
  const auto count = parse_count(value);
  if (!count) {
    return;
  }
  if (!origin_) {
    origin_ = std::make_shared<const SampleOrigin>(SampleOrigin{excerpt_.file, excerpt_.time});
  }
  CounterSample sample{match.name, *count, match.index, line == kNoLine ? 0 : excerpt_.line_number(line), origin_};
  if (*count != 0 && line != kNoLine) {
    sample.shown = excerpt_.at(line).text;
  }
  const auto found = samples_.find(subject);
  (found != samples_.end() ? found->second : samples_[std::string(subject)]).push_back(std::move(sample));
}

void SampleSheet::add_members(std::string_view subject, const CounterIndex& names, const Json& object, int index) {
  for (const auto& [name, value] : object.members()) {
    if (auto match = names.find(name); match.name != nullptr) {
      match.index = match.index == kWholePort ? index : match.index;
      add(subject, match, value.text());
    }
  }
}

bool SampleSheet::move_to(SamplesByName& facts) {
  for (auto& [subject, samples] : samples_) {
    Samples& all = facts[subject];
    all.insert(all.end(), std::make_move_iterator(samples.begin()), std::make_move_iterator(samples.end()));
  }
  samples_.clear();
  return known_;
}

std::pair<std::string_view, std::string_view> name_and_value(std::string_view line) {
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos) {
    return {};
  }
  return {trim(line.substr(0, colon)), trim(line.substr(colon + 1))};
}

std::string port_in_command(std::string_view command, std::string_view after) {
  bool passed = false;
  for (std::string_view word : words(command.substr(0, command.find_first_of("|;>&")))) {
    if (passed && !word.starts_with('-')) {
      if (word.size() > 2 && (word.front() == '"' || word.front() == '\'')) {
        word = word.substr(1, word.size() - 2);
      }
      return is_word(word, "._-/:@") ? std::string(word) : "";
    }
    passed = passed || word.ends_with(after);
  }
  return {};
}

std::vector<RuledTable> ruled_tables(const Excerpt& excerpt, std::initializer_list<std::string_view> first_headings) {
  std::vector<RuledTable> tables;
  for (std::size_t i = 1; i < excerpt.lines.size(); ++i) {
    if (!is_dashes(excerpt.lines[i])) {
      continue;
    }
    RuledTable table;
    table.headings = wide_cells(excerpt.lines[i - 1]);
    if (!table.headings.empty() &&
        std::find(first_headings.begin(), first_headings.end(), table.headings.front()) != first_headings.end()) {
      for (std::size_t above = i - 1; above > 0 && table.title.empty(); --above) {
        table.title = trim(excerpt.lines[above - 1]);
      }
      read_rows(excerpt, i + 1, table);
      tables.push_back(std::move(table));
    }
  }
  return tables;
}

}  // namespace weft
