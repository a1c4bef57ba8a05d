#include "base/json.hpp"

#include <fmt/core.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/encoding.hpp"
#include "base/text.hpp"

namespace weft {
namespace {

/// The stream for RapidJSON's writer.
struct EscapedText : rapidjson::UTF8<> {
  std::string text;

  void Put(char c) { text += c; }
  void Flush() {}
};

/// In lower case, which stored files and their checksums have. DEL is escaped too, since YAML does not take it.
std::string escape_for(std::string_view character) {
  EscapedText quoted;
  rapidjson::Writer<EscapedText, rapidjson::UTF8<>, rapidjson::ASCII<>>(quoted).String(
      character.data(), static_cast<rapidjson::SizeType>(character.size()));
  return character == "\x7f" ? "\\u007f" : lower(quoted.text.substr(1, quoted.text.size() - 2));
}

void write_text(std::string& out, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  out += '"';
  while (!text.empty()) {
    auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
    if (length > 0) {
      out += text.substr(0, length);
    } else {
      length = utf8_length(text);
      out += escape_for(length == 0 ? "\ufffd" : text.substr(0, length));
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  out += '"';
}

/// A whole one keeps its ".0", so that a field does not change its type with its value.
std::string number_text(double number) {
  const std::string text = std::isfinite(number) ? fmt::format("{}", number) : "null";
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

void write_yaml_text(std::string& out, const std::string& text) {
  constexpr std::array<std::string_view, 9> kKeywords{"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  const bool is_name =
      is_word(text, "._-/") && is_letter(text[0]) &&
      (text.size() > 5 || std::find(kKeywords.begin(), kKeywords.end(), lower(text)) == kKeywords.end());
  const bool is_address = is_word(text, "./") && std::count(text.begin(), text.end(), '.') == 3;
  if (is_name || is_address) {
    out += text;
  } else {
    write_text(out, text);
  }
}

void break_line(std::string& out, int indent) {
  if (indent >= 0) {
    out.append(1, '\n').append(static_cast<std::size_t>(indent), ' ');
  }
}

}  // namespace

Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

const Json& Json::operator[](std::string_view key) const {
  static const Json kNull;
  for (const auto& [name, value] : members()) {
    if (name == key) {
      return value;
    }
  }
  return kNull;
}

const Json::Array& Json::items() const {
  static const Array kEmpty;
  return is_array() ? std::get<Array>(value_) : kEmpty;
}

const Json::Object& Json::members() const {
  static const Object kEmpty;
  return is_object() ? std::get<Object>(value_) : kEmpty;
}

std::string Json::text() const {
  if (is_text()) {
    return std::get<std::string>(value_);
  }
  return is_null() || is_array() || is_object() ? "" : dump();
}

std::int64_t Json::whole() const {
  return std::holds_alternative<std::int64_t>(value_) ? std::get<std::int64_t>(value_) : 0;
}

Json& Json::at(std::string_view key) {
  if (!is_object()) {
    value_ = Object{};
  }
  auto& object = std::get<Object>(value_);
  // From the back: the member wanted is usually the one added last.
  const auto found = std::find_if(object.rbegin(), object.rend(), [&](const auto& m) { return m.first == key; });
  return found != object.rend() ? found->second : object.emplace_back(key, Json{}).second;
}

Json& Json::at(std::initializer_list<std::string_view> path) {
  Json* value = this;
  for (const std::string_view key : path) {
    value = &value->at(key);
  }
  return *value;
}

void Json::add(std::string key, Json value) {
  if (!is_object()) {
    value_ = Object{};
  }
  std::get<Object>(value_).emplace_back(std::move(key), std::move(value));
}

void Json::push(Json value) {
  if (!is_array()) {
    value_ = Array{};
  }
  std::get<Array>(value_).push_back(std::move(value));
}

void Json::merge(Json other) {
  if (!is_object() || !other.is_object()) {
    *this = std::move(other);
    return;
  }
  for (auto& [key, value] : std::get<Object>(other.value_)) {
    at(key).merge(std::move(value));
  }
}

/// A negative `indent` keeps everything on one line.
void Json::write(std::string& out, int indent) const {
  const int inner = indent < 0 ? indent : indent + 2;
  if (is_text()) {
    write_text(out, std::get<std::string>(value_));
  } else if (is_array() || is_object()) {
    out += is_array() ? '[' : '{';
    const std::size_t size = items().size() + members().size();
    for (std::size_t i = 0; i < size; ++i) {
      out += i == 0 ? "" : (indent < 0 ? ", " : ",");
      break_line(out, inner);
      if (is_object()) {
        write_text(out, members()[i].first);
        out += ": ";
      }
      (is_array() ? items()[i] : members()[i].second).write(out, inner);
    }
    break_line(out, size == 0 ? -1 : indent);
    out += is_array() ? ']' : '}';
  } else if (const auto* whole = std::get_if<std::int64_t>(&value_)) {
    out += std::to_string(*whole);
  } else if (const auto* number = std::get_if<double>(&value_)) {
    out += number_text(*number);
  } else {
    out += is_null() ? "null" : (is_true() ? "true" : "false");
  }
}

/// The first line continues the current one; later lines start at `indent`.
void Json::write_yaml(std::string& out, std::size_t indent) const {
  const auto is_block = [](const Json& value) { return !value.items().empty() || !value.members().empty(); };
  for (const Json& item : items()) {
    out.append(&item == items().data() ? 0 : indent, ' ') += "- ";
    item.write_yaml(out, indent + 2);
  }
  for (const auto& member : members()) {
    write_yaml_text(out.append(&member == members().data() ? 0 : indent, ' '), member.first);
    if (is_block(member.second)) {
      out.append(":\n").append(indent + 2, ' ');
    } else {
      out += ": ";
    }
    member.second.write_yaml(out, indent + 2);
  }
  if (is_block(*this)) {
    return;
  }
  if (is_text()) {
    write_yaml_text(out, std::get<std::string>(value_));
  } else {
    write(out, -1);
  }
  out += '\n';
}

std::string Json::dump() const {
  std::string out;
  write(out, -1);
  return out;
}

std::string Json::pretty() const {
  std::string out;
  write(out, 0);
  out += '\n';
  return out;
}

std::string Json::yaml() const {
  std::string out;
  write_yaml(out, 0);
  return out;
}

}  // namespace weft
