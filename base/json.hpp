#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace weft {

inline constexpr int kDeepestJson = 64;

/// A JSON value whose objects keep their order. Large outputs are written record by record instead of
/// being built as one value.
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;

  // NOLINTBEGIN(google-explicit-constructor): values convert, so that literals read like JSON.
  Json() = default;
  Json(bool value) : value_(value) {}
  template <std::integral Whole>
  Json(Whole value) : value_(static_cast<std::int64_t>(value)) {}
  Json(double value) : value_(value) {}
  Json(std::string value) : value_(std::move(value)) {}
  Json(std::string_view value) : value_(std::string(value)) {}
  Json(const char* value) : value_(std::string(value)) {}
  Json(Array value) : value_(std::move(value)) {}
  Json(Object value) : value_(std::move(value)) {}
  Json(const std::vector<std::string>& texts) : value_(Array(texts.begin(), texts.end())) {}
  // NOLINTEND(google-explicit-constructor)

  // Out of line, since each file that compiled them would take a second longer to build.
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  /// The text, or null if it is empty.
  static Json or_null(std::string text) { return text.empty() ? Json() : Json(std::move(text)); }

  [[nodiscard]] bool is_null() const { return std::holds_alternative<std::monostate>(value_); }
  [[nodiscard]] bool is_text() const { return std::holds_alternative<std::string>(value_); }
  [[nodiscard]] bool is_array() const { return std::holds_alternative<Array>(value_); }
  [[nodiscard]] bool is_object() const { return std::holds_alternative<Object>(value_); }
  [[nodiscard]] bool is_true() const { return std::holds_alternative<bool>(value_) && std::get<bool>(value_); }

  // Readers are forgiving: a value of another type reads as null or as empty.
  const Json& operator[](std::string_view key) const;
  [[nodiscard]] const Array& items() const;
  [[nodiscard]] const Object& members() const;
  /// A string as it is; a number or boolean as JSON writes it.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::int64_t whole() const;

  /// The member of that name, added as null if absent. A value that is no object becomes one.
  Json& at(std::string_view key);
  /// `at`, applied to each key in turn.
  Json& at(std::initializer_list<std::string_view> path);
  /// Adds a member without looking for an earlier one of that name.
  void add(std::string key, Json value);
  void push(Json value);
  /// Lays `other` over this value: objects merge member by member, anything else replaces.
  void merge(Json other);

  /// On one line. Bad UTF-8 becomes U+FFFD.
  [[nodiscard]] std::string dump() const;
  /// Indented, with a closing line break.
  [[nodiscard]] std::string pretty() const;
  /// As block-style YAML, with every text quoted that a YAML 1.1 or 1.2 reader could take for more than text.
  [[nodiscard]] std::string yaml() const;

 private:
  void write(std::string& out, int indent) const;
  void write_yaml(std::string& out, std::size_t indent) const;

  std::variant<std::monostate, bool, std::int64_t, double, std::string, Array, Object> value_;
};

/// Throws InputError, naming `file` and the line, on bad syntax or nesting beyond `kDeepestJson`.
Json parse_json(std::string_view text, const std::string& file);

}  // namespace weft
