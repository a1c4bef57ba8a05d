#include "model/settings.hpp"

#include <algorithm>

namespace weft {

Settings::Settings(std::string texts, const std::vector<int>& lines)
    : texts_(std::make_shared<const std::string>(std::move(texts))) {
  sorted_.reserve(lines.size());
  std::string_view rest = *texts_;
  for (const int line : lines) {
    sorted_.push_back({rest.substr(0, rest.find('\n')), line});
    rest.remove_prefix(sorted_.back().text.size() + 1);
  }
  std::ranges::stable_sort(sorted_, {}, &Setting::text);
  sorted_.erase(std::ranges::unique(sorted_, {}, &Setting::text).begin(), sorted_.end());
}

bool Settings::contains(std::string_view text) const {
  const auto found = first_under(text);
  return found != end() && found->text == text;
}

Settings::Iterator Settings::first_under(std::string_view words) const {
  const auto found = std::ranges::lower_bound(sorted_, words, {}, &Setting::text);
  return found != end() && is_under(found->text, words) ? found : end();
}

}  // namespace weft
