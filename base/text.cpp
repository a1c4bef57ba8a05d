#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "base/encoding.hpp"

namespace weft {
namespace {

constexpr std::size_t kUsualParts = 8;

/// Edits between two words, where exchanging two neighbours counts as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    const std::vector<std::size_t> two_above = above;
    above = row;
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string shift_letters(std::string_view text, char from, char to) {
  std::string out(text);
  for (char& c : out) {
    if (c >= from && c < from + 26) {
      c = static_cast<char>(c - from + to);
    }
  }
  return out;
}

/// Removes the leading digits of `text` and returns them without leading zeros.
std::string_view take_number(std::string_view& text) {
  std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits;
}

/// Unicode's marks, embeddings, overrides and isolates of direction, and its separators of lines. Each can make a line
/// read otherwise than it is written.
bool reorders_text(std::string_view character) {
  return character == "\xd8\x9c" || (character >= "\xe2\x80\x8e" && character <= "\xe2\x80\x8f") ||
         (character >= "\xe2\x80\xa8" && character <= "\xe2\x80\xae") ||
         (character >= "\xe2\x81\xa6" && character <= "\xe2\x81\xa9");
}

}  // namespace

std::string_view trim(std::string_view text) {
  const char* first = text.data();
  const char* end = first + text.size();
  while (first != end && is_blank_char(*first)) {
    ++first;
  }
  while (first != end && is_blank_char(end[-1])) {
    --end;
  }
  return {first, end};
}

std::string lower(std::string_view text) { return shift_letters(text, 'A', 'a'); }
std::string upper(std::string_view text) { return shift_letters(text, 'a', 'A'); }

std::string fold(std::string_view text) {
  std::string out(text);
  char* end = out.data();
  for (const char c : text) {
    // Digits have the bit of lower case already.
    *end = static_cast<char>(c | 0x20);
    end += is_alnum(c) ? 1 : 0;
  }
  out.resize(static_cast<std::size_t>(end - out.data()));
  return out;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  parts.reserve(kUsualParts);
  for (auto at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    parts.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.push_back(text);
  return parts;
}

std::vector<std::string_view> words(std::string_view text) {
  std::vector<std::string_view> parts;
  parts.reserve(kUsualParts);
  for (text = trim(text); !text.empty(); text = trim(text.substr(parts.back().size()))) {
    parts.emplace_back(text.begin(), std::find_if(text.begin(), text.end(), [](char c) { return is_blank_char(c); }));
  }
  return parts;
}

bool is_among(std::string_view word, std::string_view list) { return std::ranges::count(words(list), word) > 0; }

std::string join(const Strings& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::optional<std::int64_t> parse_whole(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || !is_digit(text.front())) {
    return std::nullopt;
  }
  return value;
}

std::optional<double> parse_decimal(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, std::chars_format::fixed);
  if (error != std::errc{} || end != text.end() || !std::isfinite(value) || text.front() == '-') {
    return std::nullopt;
  }
  return value;
}

bool is_word(std::string_view text, std::string_view extra) {
  return !text.empty() && is_alnum(text.front()) && std::all_of(text.begin(), text.end(), [&](char c) {
    return is_alnum(c) || extra.find(c) != std::string_view::npos;
  });
}

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const std::size_t size = utf8_length(text);
    const bool c1_control = size == 2 && lead == 0xc2 && static_cast<unsigned char>(text[1]) < 0xa0;
    if (size == 0 || lead < 0x20 || lead == 0x7f || c1_control || (size > 1 && reorders_text(text.substr(0, size)))) {
      out += fmt::format("\\x{:02x}", lead);
      text.remove_prefix(1);
    } else {
      out += text.substr(0, size);
      text.remove_prefix(size);
    }
  }
  return out;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  return fmt::format("'{}{}'", printable(text.substr(0, kLongest)), text.size() > kLongest ? "..." : "");
}

std::string shell_word(std::string_view text) {
  return is_word(text, "._-/:,=") ? std::string(text) : "'" + replace_all(std::string(text), "'", "'\\''") + "'";
}

std::string with_commas(std::int64_t number) {
  std::string text = std::to_string(number);
  for (auto at = std::ssize(text) - 3; at > (number < 0 ? 1 : 0); at -= 3) {
    text.insert(text.begin() + at, ',');
  }
  return text;
}

std::string count_of(std::int64_t number, std::string_view noun) {
  const std::string_view plural = noun.ends_with("ch") || noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : plural);
}

std::string one_of(const Strings& choices) {
  if (choices.size() < 2) {
    return join(choices, "");
  }
  return fmt::format("{} or {}", fmt::join(choices.begin(), choices.end() - 1, ", "), choices.back());
}

std::optional<std::string> nearest(std::string_view text, const Strings& choices) {
  const std::string wanted = fold(text.substr(0, 64));
  std::size_t limit = std::max<std::size_t>(1, wanted.size() / 3) + 1;
  std::optional<std::string> best;
  for (const std::string& choice : choices) {
    if (const std::size_t distance = edit_distance(wanted, fold(choice)); distance < limit) {
      limit = distance;
      best = choice;
    }
  }
  return best;
}

std::string suggest(std::string_view text, const Strings& choices) {
  if (const auto near = nearest(text, choices)) {
    return fmt::format("did you mean '{}'?", *near);
  }
  return choices.empty() || choices.size() > 24 ? "" : "choose from " + one_of(choices);
}

bool natural_less(std::string_view a, std::string_view b) {
  const bool plain_order = a < b;
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const std::string_view x = take_number(a);
      const std::string_view y = take_number(b);
      if (x != y) {
        return x.size() != y.size() ? x.size() < y.size() : x < y;
      }
    } else if (a[0] != b[0]) {
      return a[0] < b[0];
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() && b.empty() ? plain_order : a.empty();
}

std::uint64_t checksum(std::string_view bytes, std::uint64_t so_far) {
  for (const char c : bytes) {
    so_far = (so_far ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }
  return so_far;
}

}  // namespace weft
