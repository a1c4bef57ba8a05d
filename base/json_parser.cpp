#include <fmt/core.h>
#include <rapidjson/reader.h>

#include <charconv>
#include <iterator>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/lines.hpp"

namespace weft {
namespace {

/// Builds a Json from the parser's events. RapidJSON gives the methods their names.
class JsonBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonBuilder> {
 public:
  using Size = rapidjson::SizeType;

  Json take() { return std::move(values_.back().second); }
  [[nodiscard]] bool is_too_deep() const { return depth_ > kDeepestJson; }

  bool Null() { return add({}); }
  bool Bool(bool value) { return add(value); }
  bool String(const char* text, Size size, bool /*copy*/) { return add(std::string(text, size)); }
  bool RawNumber(const char* text, Size size, bool /*copy*/) {
    std::int64_t whole = 0;
    if (const auto [end, error] = std::from_chars(text, text + size, whole);
        error == std::errc{} && end == text + size) {
      return add(whole);
    }
    double number = 0;
    const bool fits = std::from_chars(text, text + size, number).ec == std::errc{};
    return add(fits ? Json(number) : Json());
  }
  bool Key(const char* text, Size size, bool /*copy*/) {
    values_.emplace_back(std::string_view(text, size), Json());
    has_key_ = true;
    return true;
  }
  bool StartObject() { return open(); }
  bool StartArray() { return open(); }
  bool EndObject(Size count) {
    return close(count, Json::Object(std::move_iterator(values_.end() - count), std::move_iterator(values_.end())));
  }
  bool EndArray(Size count) {
    Json::Array items;
    items.reserve(count);
    for (auto value = values_.end() - count; value != values_.end(); ++value) {
      items.push_back(std::move(value->second));
    }
    return close(count, std::move(items));
  }

 private:
  bool add(Json value) {
    if (!std::exchange(has_key_, false)) {
      values_.emplace_back();
    }
    values_.back().second = std::move(value);
    return true;
  }
  bool open() { return add({}) && ++depth_ <= kDeepestJson; }
  bool close(Size count, Json container) {
    values_.resize(values_.size() - count);
    values_.back().second = std::move(container);
    --depth_;
    return true;
  }

  /// Each unfinished container, as null, and then what it holds so far. Only members have keys.
  Json::Object values_;
  bool has_key_ = false;
  int depth_ = 0;
};

}  // namespace

Json parse_json(std::string_view text, const std::string& file) {
  std::string copy(text);
  rapidjson::InsituStringStream stream(copy.data());
  JsonBuilder builder;
  constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, builder);
  if (builder.is_too_deep()) {
    throw InputError({file}, fmt::format("nesting is deeper than the limit of {} levels", kDeepestJson));
  }
  if (result.IsError()) {
    const std::size_t stop = std::max(result.Offset(), stream.Tell());
    throw InputError({file, static_cast<int>(count_lines(text.substr(0, stop))) + 1},
                     stop >= text.size() ? "the JSON is cut short" : "this is not valid JSON");
  }
  return builder.take();
}

}  // namespace weft
