#include "platforms/linux/lldpd/lldpd.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "platforms/common/counter_reading.hpp"
#include "platforms/common/lldp.hpp"

namespace weft {
namespace {

using Neighbours = std::vector<Neighbour>;

/// json wraps a value in an array only when there are several; json0 always does.
const Json& first(const Json& value) { return value.items().empty() ? value : value.items().front(); }

std::string lldpd_text(const Json& value) {
  return first(value).is_object() ? first(value)["value"].text() : first(value).text();
}

Neighbour from_json(std::string_view local_port, const Json& interface) {
  Neighbour neighbour = neighbour_on(local_port, 0);
  const Json* chassis = &first(interface["chassis"]);
  neighbour.remote_system = lldpd_text((*chassis)["name"]);
  if (chassis->members().size() == 1 && !chassis->members().front().second["id"].is_null()) {
    neighbour.remote_system = chassis->members().front().first;  // json makes the name a key.
    chassis = &chassis->members().front().second;
  }
  neighbour.remote_chassis = lldpd_text((*chassis)["id"]);
  neighbour.remote_platform = lldpd_text((*chassis)["descr"]);
  neighbour.remote_port = lldpd_text(first(interface["port"])["id"]);
  neighbour.remote_description = lldpd_text(first(interface["port"])["descr"]);
  return neighbour;
}

std::optional<NeighbourTable> parse_as_json(const Excerpt& excerpt) {
  const Json& lldp = first(excerpt.json()["lldp"]);
  // Other programs have a key of this name too.
  if (!lldp.is_object() || (!lldp.members().empty() && lldp["interface"].is_null())) {
    return std::nullopt;
  }
  NeighbourTable table;
  for (const Json& interface : one_or_many(lldp["interface"])) {
    if (interface["name"].is_text()) {
      table.rows.push_back(from_json(interface["name"].text(), interface));
      continue;
    }
    for (const auto& [name, details] : interface.members()) {
      table.rows.push_back(from_json(name, details));
    }
  }
  // `lldpcli show interfaces` and `show statistics` have the same outline.
  const bool own_ports = excerpt.has(R"("via": "unknown")") || excerpt.has("rx_discarded_cnt");
  return own_ports ? std::nullopt : std::optional(std::move(table));
}

/// "lldp.swp1.chassis.name=spine01". A port's name may hold dots.
void read_keyvalue(std::string_view line, int number, Neighbours& neighbours) {
  const std::string_view key = line.substr(0, line.find('='));
  const std::string value(line.substr(std::min(key.size() + 1, line.size())));
  if (key.ends_with(".via") && key.size() > 9) {
    neighbours.push_back(neighbour_on(key.substr(5, key.size() - 9), number));
  }
  if (neighbours.empty()) {
    return;
  }
  Neighbour& last = neighbours.back();
  const std::string_view field = key.substr(std::min(key.size(), 6 + last.local_port.size()));
  if (field == "chassis.name") {
    last.remote_system = value;
  } else if (field == "chassis.descr") {
    last.remote_platform = value;
  } else if (field == "port.descr") {
    last.remote_description = value;
  } else if (field.starts_with("chassis.") && last.remote_chassis.empty()) {
    last.remote_chassis = value;  // Ids come first, under their subtype's name.
  } else if (field.starts_with("port.") && last.remote_port.empty()) {
    last.remote_port = value;
  }
}

void read_plain(std::string_view line, int number, bool titled, Neighbours& neighbours) {
  const auto [key, value] = name_and_value(line);
  const std::string after_subtype(trim(value.substr(std::min(value.find(' '), value.size()))));
  // NVUE's detail view is this layout without the "via".
  if (key == "Interface" && (titled || value.find(", via:") != std::string_view::npos)) {
    neighbours.push_back(neighbour_on(value.substr(0, value.find(',')), number));
  } else if (neighbours.empty()) {
    return;
  } else if (key == "ChassisID") {
    neighbours.back().remote_chassis = after_subtype;
  } else if (key == "SysName") {
    neighbours.back().remote_system = value;
  } else if (key == "SysDescr") {
    neighbours.back().remote_platform = value;
  } else if (key == "PortID") {
    neighbours.back().remote_port = after_subtype;
  } else if (key == "PortDescr") {
    neighbours.back().remote_description = value;
  }
}

std::optional<NeighbourTable> parse_as_lines(const Excerpt& excerpt) {
  NeighbourTable table{.extent = Extent::open};
  bool titled = false;
  bool own_ports = false;
  bool closed = true;
  bool in_extras = false;
  for (std::size_t i = 0; i < excerpt.lines.size(); ++i) {
    const std::string_view line = trim(excerpt.lines[i]);
    if (line.starts_with("LLDP ") && line.ends_with(':')) {
      // A device's own ports are shown in the same layout.
      own_ports = line.ends_with("interfaces:");
      titled = line == "LLDP neighbors:";
    } else if (line.starts_with("lldp.") && line.ends_with(".via=unknown")) {
      return std::nullopt;
    } else if (line.starts_with("lldp.")) {
      read_keyvalue(line, excerpt.line_number(i), table.rows);
    } else if (!own_ports) {
      const std::size_t before = table.rows.size();
      read_plain(line, excerpt.line_number(i), titled, table.rows);
      closed = is_rule(line) || (closed && table.rows.size() == before && !line.starts_with("PortID:"));
      in_extras = table.rows.size() == before && (in_extras || line == "LLDP-MED:" || line == "Unknown TLVs:");
    }
  }
  if (table.rows.empty()) {
    return titled ? std::optional(table) : std::nullopt;
  }
  Neighbour& last = table.rows.back();
  if (last.remote_port.empty() || excerpt.text.ends_with(last.remote_port)) {
    throw InputError({excerpt.file, last.source.line}, std::string(kCutShort));
  }
  if (!closed && in_extras) {
    // People leave off a record's long tail. Its names are whole, but more records may have followed.
    table.extent = Extent::partial;
  } else if (!closed || (ends_mid_line(excerpt) && !is_rule(trim(excerpt.lines.back())))) {
    table.cut_at(last.source.line);
    last.maybe_cut = !last.remote_description.empty() && excerpt.text.ends_with(last.remote_description);
  }
  return table;
}

}  // namespace

std::optional<NeighbourTable> lldpd_neighbours(const Excerpt& excerpt) {
  return excerpt.json().is_null() ? parse_as_lines(excerpt) : parse_as_json(excerpt);
}

std::optional<Neighbours> parse_lldpd(std::string_view text, const std::string& file) {
  const Excerpt excerpt(text, file);
  std::optional<NeighbourTable> table = lldpd_neighbours(excerpt);
  if (!table) {
    return std::nullopt;
  }
  cite(excerpt, table->rows);
  return std::move(table->rows);
}

}  // namespace weft
