#pragma once

#include "base/address.hpp"
#include "base/error.hpp"
#include "base/names.hpp"
#include "base/units.hpp"

namespace weft {

/// One piece of a user's text, be it a YAML scalar or a CSV cell, with the place and label to blame.
/// Each reader throws InputError if the text is not of its type.
class Field {
 public:
  Field(std::string text, std::string label, Location where)
      : text_(std::move(text)), label_(std::move(label)), where_(std::move(where)) {}

  [[nodiscard]] bool empty() const { return text_.empty(); }
  [[nodiscard]] const Location& where() const { return where_; }

  /// Any one line of text.
  [[nodiscard]] std::string line() const;
  /// See `is_word`.
  [[nodiscard]] std::string word(std::string_view extra = "._-", std::size_t longest = 63) const;
  [[nodiscard]] std::string device_name() const;
  [[nodiscard]] std::int64_t wide(std::int64_t least, std::int64_t most) const;
  [[nodiscard]] int whole(int least, int most) const { return static_cast<int>(wide(least, most)); }
  [[nodiscard]] double decimal(double least, double most) const;
  /// Reads "10", "10s", "500ms", "2m" and "1h".
  [[nodiscard]] double seconds(double least, double most) const;
  [[nodiscard]] bool flag() const;
  /// Any rate, such as a card's total.
  [[nodiscard]] Speed rate() const;
  /// A rate that an Ethernet port runs.
  [[nodiscard]] Speed speed() const;
  [[nodiscard]] Length length() const;
  [[nodiscard]] int watts() const;
  [[nodiscard]] Ipv4 ipv4() const;
  [[nodiscard]] Prefix prefix() const;
  /// A prefix without host bits.
  [[nodiscard]] Prefix network() const;
  [[nodiscard]] Mac mac() const;

  template <typename Enum>
  [[nodiscard]] Enum choice() const {
    const std::optional<Enum> value = parse_name<Enum>(text_);
    if (!value) {
      refuse("one that weft knows", suggest(text_, names_of<Enum>()));
    }
    return *value;
  }

  /// Throws "LABEL: 'TEXT' is not EXPECTED".
  [[noreturn]] void refuse(std::string_view expected, std::string hint = {}) const;

 private:
  template <typename T>
  [[nodiscard]] T must(const std::optional<T>& value, std::string_view expected, std::string hint = {}) const {
    if (!value) {
      refuse(expected, std::move(hint));
    }
    return *value;
  }

  std::string text_;
  std::string label_;
  Location where_;
};

}  // namespace weft
