#pragma once

// Picking values out of programs' output. Each returns nothing where the text is not of its form.

#include <bit>
#include <cstring>

#include "base/text.hpp"

namespace weft {

/// With or without "0x".
std::optional<std::int64_t> parse_hex(std::string_view text);
/// The number that starts a text, such as "32.0 GT/s PCIe".
std::optional<double> leading_decimal(std::string_view text);
std::optional<int> leading_int(std::string_view text);
/// Both sides of the first `separator`, trimmed. Without one, the value is empty.
std::pair<std::string_view, std::string_view> key_and_value(std::string_view line, char separator = ':');
/// "0-3, 8" gives 0, 1, 2, 3 and 8. Numbers above `most` are left out.
std::vector<int> number_list(std::string_view text, int most);
/// The words of a text, with one blank between them.
std::string single_spaced(std::string_view text);
void append_single_spaced(std::string& out, std::string_view text);
inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
/// The same for a whole file. `contains` stops at each occurrence of the first character, which is slow in a long text.
bool contains_long(std::string_view text, std::string_view part);

/// The whole length if there is no digit. It tests eight bytes at a time.
inline std::size_t length_before_digit(std::string_view text) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t kEach = 0x0101010101010101;
  std::size_t at = 0;
  for (std::uint64_t word = 0; at + sizeof word <= text.size(); at += sizeof word) {
    std::memcpy(&word, text.data() + at, sizeof word);
    word ^= kEach * '0';  // Now the digits are the bytes below 10.
    if (const std::uint64_t digits = (word - kEach * 10) & ~word & kEach * 0x80; digits != 0) {
      return at + std::countr_zero(digits) / 8;
    }
  }
  while (at < text.size() && !is_digit(text[at])) {
    ++at;
  }
  return at;
}

}  // namespace weft
