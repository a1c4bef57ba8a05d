#include "platforms/excerpt.hpp"

#include "base/error.hpp"
#include "base/scan.hpp"

namespace weft {
namespace {

constexpr std::size_t kLongestEvidence = 400;

/// "[{" and "[]" start JSON; "[ 12.5] mlx5_core" and "[rank0]" do not.
bool starts_like_json(std::string_view text) {
  text = trim(text);
  const std::string_view next = text.empty() ? text : trim(text.substr(1, 200)).substr(0, 1);
  return (text.starts_with('{') && (next == "\"" || next == "}" || text.size() == 1)) ||
         (text.starts_with('[') && (next == "{" || next == "]"));
}

}  // namespace

Excerpt::Excerpt(std::string_view body, std::string file_name, int first_line)
    : text(body), file(std::move(file_name)), first_line_(first_line), is_json_(starts_like_json(body)) {
  lines = split(is_json_ ? "" : body, '\n');
}

bool Excerpt::has(std::string_view words) const { return contains_long(text, words); }

const Json& Excerpt::json() const {
  if (!json_) {
    try {
      json_ = is_json_ ? parse_json(text, file) : Json();
    } catch (const InputError& error) {
      throw InputError({file, error.where().line + first_line_ - 1}, error.what());
    }
  }
  return *json_;
}

Evidence Excerpt::at(std::size_t index) const {
  return {file, line_number(index), single_spaced(lines[index].substr(0, kLongestEvidence))};
}

Evidence Excerpt::at(std::size_t index, std::string_view subject) const {
  Evidence source = at(index);
  source.text.insert(0, 1, ' ').insert(0, subject);
  return source;
}

void Excerpt::refuse(std::size_t index, const std::string& cause) const {
  throw InputError({file, line_number(index)}, cause);
}

}  // namespace weft
