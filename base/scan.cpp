#include "base/scan.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace weft {

std::optional<std::int64_t> parse_hex(std::string_view text) {
  text.remove_prefix(text.starts_with("0x") ? 2 : 0);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, 16);
  return error == std::errc{} && end == text.data() + text.size() && value >= 0 ? std::optional(value) : std::nullopt;
}

std::optional<double> leading_decimal(std::string_view text) {
  text = trim(text);
  return parse_decimal(text.substr(0, text.find_first_not_of("0123456789.")));
}

std::optional<int> leading_int(std::string_view text) {
  const auto value = leading_decimal(text);
  return value && *value <= 2e9 ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

std::pair<std::string_view, std::string_view> key_and_value(std::string_view line, char separator) {
  const std::size_t at = line.find(separator);
  return {trim(line.substr(0, at)), at == std::string_view::npos ? std::string_view{} : trim(line.substr(at + 1))};
}

std::string single_spaced(std::string_view text) {
  std::string out;
  append_single_spaced(out, text);
  return out;
}

void append_single_spaced(std::string& out, std::string_view text) {
  text = trim(text);
  out += text;
  char* end = out.data() + out.size() - text.size();
  bool after_blank = false;
  for (const char c : text) {
    const bool is_blank = is_blank_char(c);
    *end = is_blank ? ' ' : c;
    end += is_blank && after_blank ? 0 : 1;
    after_blank = is_blank;
  }
  out.resize(static_cast<std::size_t>(end - out.data()));
}

bool contains_long(std::string_view text, std::string_view part) {
  return !text.empty() && memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

std::vector<int> number_list(std::string_view text, int most) {
  std::vector<int> numbers;
  for (const std::string_view part : split(text, ',')) {
    const auto [from, to] = key_and_value(part, '-');
    const auto first = leading_int(from);
    const int last = std::min(leading_int(to).value_or(first.value_or(0)), most);
    for (int number = first.value_or(most + 1); number <= last && std::ssize(numbers) <= most; ++number) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

}  // namespace weft
