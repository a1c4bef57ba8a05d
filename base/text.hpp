#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

using Strings = std::vector<std::string>;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_alnum(char c) { return is_digit(c) || is_letter(c); }
constexpr bool is_blank_char(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string upper(std::string_view text);
/// Lower-case letters and digits alone, so that "Rail-Only" and "rail_only" compare equal.
std::string fold(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::vector<std::string_view> split(std::string_view text, char separator);
/// Splits at runs of blanks.
std::vector<std::string_view> words(std::string_view text);
/// Whether a word is one of those in `list`, which has blanks between them.
bool is_among(std::string_view word, std::string_view list);
inline void append(Strings& list, const Strings& more) { list.insert(list.end(), more.begin(), more.end()); }
std::string join(const Strings& parts, std::string_view separator);

/// A decimal whole number: "010" is ten. Signs and anything after the digits are refused.
std::optional<std::int64_t> parse_whole(std::string_view text);
/// A finite number that is not negative, such as "2.5".
std::optional<double> parse_decimal(std::string_view text);

/// True if `text` is letters, digits and characters of `extra`, and starts with a letter or digit.
/// Such a word is inert in a config, a path and a shell command.
bool is_word(std::string_view text, std::string_view extra);
/// Replaces control characters and bad UTF-8 with \xNN, so that text cannot drive a terminal.
std::string printable(std::string_view text);
/// A user's text in quotes for a message: printable, and cut if long.
std::string quote(std::string_view text);
/// One word of a POSIX shell command.
std::string shell_word(std::string_view text);

/// "16,384"
std::string with_commas(std::int64_t number);
/// "1 link", "2 links", "2 switches"
std::string count_of(std::int64_t number, std::string_view noun);
/// "a, b or c"
std::string one_of(const Strings& choices);
/// The choice that `text` is likely a slip for, if there is one.
std::optional<std::string> nearest(std::string_view text, const Strings& choices);
/// "did you mean 'x'?" or, with nothing near, the list of choices.
std::string suggest(std::string_view text, const Strings& choices);

/// Orders "swp2" before "swp10".
bool natural_less(std::string_view a, std::string_view b);
/// FNV-1a. It detects accidents, not forgery.
std::uint64_t checksum(std::string_view bytes, std::uint64_t so_far = 0xcbf29ce484222325);

}  // namespace weft
