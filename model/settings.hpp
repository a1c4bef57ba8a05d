#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// A statement of a config with its whole context, such as "interface swp1 link mtu 9000".
struct Setting {
  std::string_view text;
  /// 0 if the format gives none.
  int line = 0;
};

/// A config as a set of settings, in the order of their texts. A switch has thousands, so they share one buffer.
class Settings {
 public:
  using Iterator = std::vector<Setting>::const_iterator;

  Settings() = default;
  /// Each setting ends in a line break, and has its entry in `lines`. Of equal ones, the first is kept.
  Settings(std::string texts, const std::vector<int>& lines);

  [[nodiscard]] Iterator begin() const { return sorted_.begin(); }
  [[nodiscard]] Iterator end() const { return sorted_.end(); }
  [[nodiscard]] std::size_t size() const { return sorted_.size(); }
  [[nodiscard]] bool empty() const { return sorted_.empty(); }
  [[nodiscard]] bool contains(std::string_view text) const;
  /// The first setting that begins with these whole words, or `end`.
  [[nodiscard]] Iterator first_under(std::string_view words) const;
  [[nodiscard]] bool has_any_under(std::string_view words) const { return first_under(words) != end(); }

 private:
  std::shared_ptr<const std::string> texts_;
  std::vector<Setting> sorted_;
};

/// Whether a setting is these words, or goes on from them after a blank.
inline bool is_under(std::string_view setting, std::string_view words) {
  return setting.starts_with(words) && (setting.size() == words.size() || setting[words.size()] == ' ');
}

}  // namespace weft
