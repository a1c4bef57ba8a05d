#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace weft {

/// A regular expression in RE2's syntax, which runs in linear time on any bytes. Make it once, as a static.
class Pattern {
 public:
  /// The whole match, then each group; a group that took no part is empty. They refer into the text.
  using Groups = std::vector<std::string_view>;

  explicit Pattern(std::string_view expression);

  /// The first match anywhere in `text`.
  [[nodiscard]] std::optional<Groups> find(std::string_view text) const;
  [[nodiscard]] bool is_in(std::string_view text) const;
  /// The first group of the first match; empty if there is none.
  [[nodiscard]] std::string_view group(std::string_view text) const;
  /// The name of each group written as `(?P<name>...)`, by its index in `Groups`.
  [[nodiscard]] const std::map<int, std::string>& group_names() const;

 private:
  [[nodiscard]] bool search(std::string_view text) const;
  [[nodiscard]] Groups capture(std::string_view text) const;

  std::shared_ptr<const re2::RE2> compiled_;
  /// No two expressions have the same one.
  std::uint32_t id_;
};

/// The first group that took part, for a pattern of several alternatives; empty if none did.
std::string_view first_group(const Pattern::Groups& groups);

}  // namespace weft
