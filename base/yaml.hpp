#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"

namespace weft {

inline constexpr int kDeepestYaml = 32;
inline constexpr std::size_t kMostYamlNodes = 200'000;

/// A YAML value with its line. Scalars stay text: the reader that knows the key decides what they mean.
struct YamlNode {
  enum class Kind : std::uint8_t { null, scalar, sequence, mapping };

  Kind kind = Kind::null;
  std::string text;
  bool quoted = false;
  /// Set on the values of a mapping, whose `line` is that of the key.
  std::string key;
  int line = 0;
  std::vector<YamlNode> children;
};

/// Unquoted whole numbers become numbers; every other scalar stays text.
Json to_json(const YamlNode& node);

/// Parses one document, with aliases and `<<` merges resolved. Throws InputError on a repeated key, a
/// second document, or a tree that passes the limits above once its aliases are expanded.
YamlNode parse_yaml(const std::string& text, const std::string& file);

}  // namespace weft
