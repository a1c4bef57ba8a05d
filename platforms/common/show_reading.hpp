#pragma once

// What the readers of Junos's and NX-OS's plain text share.

#include "platforms/readers.hpp"

namespace weft {

inline constexpr int kHighestVlan = 4094;

/// How many lines can be read. A last line without a line break may stop in a number or a name, and is left out.
std::size_t finished_lines(const Excerpt& excerpt);
/// Whether the command has a filter, such as `| match` or `| include`, that may have dropped lines.
bool drops_lines(std::string_view command);
/// A standard name of a DSCP, such as "af31", "cs6" or "ef".
std::optional<int> parse_dscp_name(std::string_view name);
/// A priority without PFC, for traffic that is not lossless: `wanted` if that has none, or else the lowest.
int lossy_priority(int wanted, Priorities pfc);
/// Several outputs show one address, which is kept once.
void add_address(SwitchInterface& entry, Prefix address);

}  // namespace weft
