#include "base/pattern.hpp"

#include <re2/re2.h>

#include <array>
#include <atomic>
#include <stdexcept>

namespace weft {
namespace {

std::atomic<std::uint32_t> last_pattern_id = 0;

/// What a pattern made of a short text. A fabric's ports and devices print mostly the same lines, and to look one up
/// takes a tenth of the time that a match does.
struct KnownMatch {
  static constexpr std::size_t kLongestText = 106;
  static constexpr std::size_t kMostGroups = 7;

  std::uint32_t pattern = 0;
  bool found = false;
  /// 0 until a caller asks for them.
  std::uint8_t group_count = 0;
  std::uint8_t size = 0;
  /// The start and the length of each.
  std::array<std::array<std::uint8_t, 2>, kMostGroups> groups{};
  std::array<char, kLongestText> text{};
};

/// Each thread has a table, in which a text takes the place of any other with the same hash.
template <typename Search>
KnownMatch& known_match(std::uint32_t pattern, std::string_view text, const Search& search) {
  constexpr std::size_t kPlaces = 4096;
  thread_local std::vector<KnownMatch> table(kPlaces);
  KnownMatch& known = table[(std::hash<std::string_view>()(text) + pattern) % kPlaces];
  if (known.pattern != pattern || std::string_view(known.text.data(), known.size) != text) {
    known.pattern = pattern;
    known.found = search();
    known.group_count = 0;
    known.size = static_cast<std::uint8_t>(text.copy(known.text.data(), text.size()));
  }
  return known;
}

}  // namespace

Pattern::Pattern(std::string_view expression)
    : compiled_(std::make_shared<RE2>(re2::StringPiece(expression.data(), expression.size()), RE2::Latin1)),
      id_(++last_pattern_id) {
  if (!compiled_->ok()) {
    throw std::logic_error("bad pattern " + compiled_->pattern() + ": " + compiled_->error());
  }
}

bool Pattern::search(std::string_view text) const {
  return compiled_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

Pattern::Groups Pattern::capture(std::string_view text) const {
  const int count = compiled_->NumberOfCapturingGroups() + 1;
  std::vector<re2::StringPiece> pieces(count);
  compiled_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, pieces.data(), count);
  Groups groups;
  groups.reserve(pieces.size());
  for (const re2::StringPiece& piece : pieces) {
    groups.emplace_back(piece.data(), piece.size());
  }
  return groups;
}

bool Pattern::is_in(std::string_view text) const {
  if (text.size() > KnownMatch::kLongestText) {
    return search(text);
  }
  return known_match(id_, text, [&] { return search(text); }).found;
}

std::optional<Pattern::Groups> Pattern::find(std::string_view text) const {
  const auto count = static_cast<std::size_t>(compiled_->NumberOfCapturingGroups()) + 1;
  if (text.size() > KnownMatch::kLongestText || count > KnownMatch::kMostGroups) {
    return is_in(text) ? std::optional(capture(text)) : std::nullopt;
  }
  KnownMatch& known = known_match(id_, text, [&] { return search(text); });
  if (!known.found) {
    return std::nullopt;
  }
  if (known.group_count == 0) {
    for (const std::string_view group : capture(text)) {
      const auto start = group.data() == nullptr ? 0 : group.data() - text.data();
      known.groups[known.group_count++] = {static_cast<std::uint8_t>(start), static_cast<std::uint8_t>(group.size())};
    }
  }
  Groups groups(count);
  for (std::size_t i = 0; i < count; ++i) {
    groups[i] = text.substr(known.groups[i][0], known.groups[i][1]);
  }
  return groups;
}

std::string_view Pattern::group(std::string_view text) const {
  const auto groups = find(text);
  return groups ? groups->at(1) : std::string_view{};
}

const std::map<int, std::string>& Pattern::group_names() const { return compiled_->CapturingGroupNames(); }

std::string_view first_group(const Pattern::Groups& groups) {
  for (std::size_t i = 1; i < groups.size(); ++i) {
    if (!groups[i].empty()) {
      return groups[i];
    }
  }
  return {};
}

}  // namespace weft
