#pragma once

// What the headings of a traffic matrix mean.

#include "model/traffic.hpp"

namespace weft::traffic {

inline constexpr std::size_t kNoColumn = std::string::npos;

/// The columns that name one end of a transfer.
struct EndColumns {
  std::size_t name = kNoColumn;
  /// Those that say which of its NICs.
  std::vector<std::size_t> nics{};
};

struct Columns {
  EndColumns source{};
  EndColumns target{};
  std::size_t size = kNoColumn;
  std::size_t unit = kNoColumn;
  /// Why this header cannot be used; empty if it can.
  std::string fault{};

  [[nodiscard]] bool reads(std::size_t column) const;
};

/// Empty unless the row has headings for both a source and a target.
std::optional<Columns> find_columns(const Strings& header);
/// "Unit", "size_unit"
bool heads_units(const std::string& heading);
/// Of a square's corner: "to/from" or "Receiver".
bool puts_receivers_first(const std::string& corner);

struct HeadingUnit {
  std::optional<Unit> unit{};
  /// Why it cannot be told; empty if it can, or if the heading plainly names none.
  std::string doubt{};
};

/// Of a column of sizes.
HeadingUnit unit_of_heading(const std::string& heading);
/// Of a square's corner, which may say anything else as well.
HeadingUnit unit_of_label(const std::string& label);
/// True of "Traffic in GB", but not of "Hosts with 80 GB" or "Traffic in bytes".
bool mentions_unit(const std::string& text);
/// Whether the word can hardly be anything but a unit, unlike "To" or "M".
bool is_surely_unit(std::string_view word);

}  // namespace weft::traffic
