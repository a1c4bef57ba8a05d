#pragma once

// Picking values out of programs' output. Each returns nothing where the text is not of its form.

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

}  // namespace weft
