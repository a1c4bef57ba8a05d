#include "planner/materials.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <unordered_map>

#include "planner/observed.hpp"
#include "planner/plugs.hpp"

namespace weft {
namespace {

std::string connector_title(Connector connector) {
  static constexpr std::array kTitles{"duplex LC", "MPO-12/UPC", "MPO-12/APC", "MPO-16/APC"};
  return kTitles[static_cast<std::size_t>(connector)];
}

/// "2x" + text, or the text alone for one.
std::string so_many(int count, const std::string& text, std::string_view times = "x") {
  return count == 1 ? text : fmt::format("{}{}{}", count, times, text);
}

/// "a" if both are the same, or else "a-b".
std::string one_or_both(const std::string& a, const std::string& b, std::string_view between = "-") {
  return a == b ? a : fmt::format("{}{}{}", a, between, b);
}

std::string with_length(const std::string& stem, Length length) {
  return length.is_known() ? fmt::format("{}-{}m", stem, length.metres()) : stem;
}
std::string length_words(Length length) { return length.is_known() ? length.metres() + " m" : "length not known"; }

class PartCounter {
 public:
  explicit PartCounter(const Fabric& fabric)
      : fabric_(fabric), plugs_(choose_plugs(fabric)), fittings_(fabric.ports.size()) {
    for (const Device& device : fabric.devices) {
      count_device(device);
    }
    for (const Link& link : fabric.links) {
      count_link(link);
    }
    for (const PortId port : fabric.ports.ids()) {
      if (fabric.link_of(port).medium == Medium::optics) {
        count_optic(port);
      }
    }
    if (!fabric.racks.empty()) {
      add("rack", "Rack", fabric.racks.size());
    }
    if (!panels_.empty()) {
      add("panel", "Patch panel", std::ssize(panels_));
    }
    check_panel_ports();
  }

  Materials finish() {
    std::map<std::string, int> namesakes;
    for (const Material& line : lines_) {
      ++namesakes[line.item];
    }
    std::vector<std::uint32_t> order(lines_.size());
    std::iota(order.begin(), order.end(), 0U);
    std::sort(order.begin(), order.end(),
              [&](std::uint32_t a, std::uint32_t b) { return precedes(lines_[a], lines_[b]); });
    Materials materials;
    materials.lines.reserve(lines_.size());
    std::vector<std::uint32_t> place(lines_.size());
    for (const std::uint32_t index : order) {
      place[index] = static_cast<std::uint32_t>(materials.lines.size());
      Material& line = materials.lines.emplace_back(std::move(lines_[index]));
      if (namesakes[line.item] > 1) {
        line.item = line.full_item;
      }
    }
    for (Fitting& fitting : fittings_) {
      fitting.line = place[fitting.line];
    }
    materials.fittings = std::move(fittings_);
    materials.warnings = std::move(plugs_.warnings);
    return materials;
  }

 private:
  static bool precedes(const Material& a, const Material& b) {
    const auto rank = [](const Material& line) {
      return std::string_view("switch nic dac aoc optic splitter fibre trunk panel cable rack host")
          .find(line.category());
    };
    // Puts "2m" before "2.5m".
    const auto key = [](const Material& line) { return replace_all(line.full_item, ".", "~"); };
    return rank(a) != rank(b) ? rank(a) < rank(b) : natural_less(key(a), key(b));
  }

  /// The index of a part's line. A new one has no description yet.
  std::uint32_t count(const std::string& item, const std::string& variant, std::int64_t quantity) {
    const auto [entry, fresh] =
        indexes_.try_emplace(variant.empty() ? item : item + "-" + variant, static_cast<std::uint32_t>(lines_.size()));
    if (fresh) {
      Material& line = lines_.emplace_back();
      line.item = item;
      line.full_item = entry->first;
    }
    lines_[entry->second].quantity += quantity;
    return entry->second;
  }

  Material& add(const std::string& item, std::string_view description, std::int64_t quantity = 1) {
    Material& line = lines_[count(item, "", quantity)];
    line.description = description;
    return line;
  }

  void count_device(const Device& device) {
    if (!device.is_host()) {
      const SwitchModel& model = fabric_.roles[device.profile].model;
      add("switch-" + model.name, model.title).watts = model.chassis.watts;
      return;
    }
    const HostGroup& group = fabric_.groups[device.profile];
    const std::string ports = fmt::format("{}x{}", group.nic_ports, group.speed.text());
    add("host-" + group.name, group.model.empty() ? "Host" : group.model).watts = group.chassis.watts;
    add(group.nic.name.empty() ? "nic-" + ports : fmt::format("nic-{}-{}", group.nic.name, ports),
        fmt::format("{}, {}", group.nic.name.empty() ? "NIC" : group.nic.title, ports), device.nics.size());
  }

  /// "200G", or "4x200G" for a split cage.
  [[nodiscard]] std::string cage_form(PortId port) const {
    Speed fastest;
    for (const PortId other : fabric_.cage_of(port)) {
      fastest = std::max(fastest, fabric_.link_of(other).speed);
    }
    return so_many(plugs_.at[port].parts, fastest.text());
  }

  [[nodiscard]] std::string lanes_at(PortId port) const {
    return describe_lanes(fabric_.link_of(port).speed, plugs_.at[port].lanes);
  }

  void fit(PortId port, std::uint32_t index) {
    fittings_[port].line = index;
    lines_[index].assumed |= plugs_.at[port].assumed;
    lines_[index].in_doubt |= plugs_.at[port].in_doubt;
  }

  void count_link(const Link& link) {
    if (link.medium == Medium::optics) {
      count_fibres(link);
    } else {
      count_cable(link);
    }
    for (const std::string_view hop : words(fabric_.text(link.panels))) {
      if (hop != ">") {
        panels_.insert(hop.substr(0, hop.find(':')));
      }
    }
  }

  /// A cable with its own plugs counts once, for all of its legs.
  void count_cable(const Link& link) {
    std::array ends{link.a, link.b};
    const auto width = [&](PortId port) { return std::pair(plugs_.at[port].parts, plugs_.at[port].form); };
    if (width(link.a) < width(link.b)) {
      std::swap(ends[0], ends[1]);
    }
    const auto [entry, fresh] = cables_.try_emplace(
        link.cable_label != kNo<TextId> ? -std::int64_t{index_of(link.cable_label)} - 1 : link.cable);
    if (fresh) {
      entry->second = add_cable(link, ends);
    }
    fit(link.a, entry->second);
    fit(link.b, entry->second);
    if (Material& line = lines_[entry->second]; line.ends[1].form_factor != form_facts(plugs_.at[ends[1]].form).title) {
      if (!line.in_doubt) {
        plugs_.warnings.push_back(
            fmt::format("cable {} cannot be ordered as planned: its legs need plugs of different form factors",
                        fabric_.cable_id(link)));
      }
      line.in_doubt = true;
    }
  }

  std::uint32_t add_cable(const Link& link, std::array<PortId, 2> ends) {
    const std::string form =
        link.leg == 0 ? cage_form(ends[0]) : fmt::format("{}-to-{}", cage_form(ends[0]), cage_form(ends[1]));
    const std::string kind = link.medium == Medium::unknown ? "cable" : name_of(link.medium);
    const std::string variant = one_or_both(name_of(plugs_.at[ends[0]].form), name_of(plugs_.at[ends[1]].form)) + "-" +
                                one_or_both(lanes_at(ends[0]), lanes_at(ends[1]));
    const std::uint32_t index = count(with_length(kind + "-" + form, link.length), variant, 1);
    Material& line = lines_[index];
    if (!line.description.empty()) {
      return index;
    }
    for (std::size_t side = 0; side < 2; ++side) {
      const Plug& plug = plugs_.at[ends[side]];
      line.ends[side] = {.form_factor = std::string(form_facts(plug.form).title), .lanes = lanes_at(ends[side])};
      if (link.medium == Medium::dac) {
        const bool numbered = plug.lanes > 1 || link.speed.gbps >= 100;
        line.ends[side].standard = so_many(
            plug.parts, fmt::format("{}BASE-CR{}", link.speed.text(), numbered ? std::to_string(plug.lanes) : ""));
      }
    }
    line.length = link.length;
    line.description = fmt::format("{}{}, {}, {} to {}, {}", kind == "cable" ? "Cable" : upper(kind),
                                   link.leg == 0 ? "" : " breakout", replace_all(form, "-", " "),
                                   line.ends[0].form_factor, line.ends[1].form_factor, length_words(link.length));
    return index;
  }

  /// A fibre ends on a receptacle, or on the leg of a splitter.
  void count_fibres(const Link& link) {
    const Plug& a = plugs_.at[link.a];
    const Plug& b = plugs_.at[link.b];
    if (!a.splitter && !a.leads) {
      return;  // It rides on the fibre of another port of its receptacle.
    }
    fittings_[link.a].fibres = fittings_[link.b].fibres = a.span;
    const auto connector = [](const Plug& plug) { return plug.splitter ? plug.standard->connector() : plug.connector; };
    const auto add_fibre = [&](const std::string& stem, std::string_view what, Length length, Connector one,
                               Connector other) {
      const std::array ends{std::max(one, other), std::min(one, other)};
      const bool known = a.standard != nullptr && b.standard != nullptr;
      const std::string variant =
          known ? lower(a.standard->fibre()) + "-" + one_or_both(name_of(ends[0]), name_of(ends[1])) : "";
      Material& line = lines_[count(with_length(stem, length), variant, a.span)];
      line.in_doubt |= a.in_doubt;
      if (!line.description.empty()) {
        return;
      }
      line.length = length;
      line.description = fmt::format("{}, {}", what, length_words(length));
      if (known) {
        line.fibre = a.standard->fibre();
        line.ends[0].connector = connector_title(ends[0]);
        line.ends[1].connector = connector_title(ends[1]);
        line.description += fmt::format(", {}, {} to {}", line.fibre, line.ends[0].connector, line.ends[1].connector);
      }
    };
    if (!link.cords[0].is_known() || !link.cords[1].is_known()) {
      add_fibre("fibre", "Fibre", link.length, connector(a), connector(b));
      return;
    }
    add_fibre("fibre", "Fibre", link.cords[0], connector(a), connector(a));
    add_fibre("fibre", "Fibre", link.cords[1], connector(a), connector(b));
    add_fibre("trunk", "Trunk fibre between two panel ports", {link.length.mm - link.cords[0].mm - link.cords[1].mm},
              connector(a), connector(a));
  }

  /// One optic in each cage, however many ports it carries.
  void count_optic(PortId port) {
    const Plug& plug = plugs_.at[port];
    Fitting& fitting = fittings_[port];
    fitting.receptacle = static_cast<std::uint8_t>(plug.receptacle + 1);
    fitting.span = plug.span;
    fitting.leg = static_cast<std::uint8_t>(plug.splitter ? plug.way + 1 : 0);
    fit(port, plug.first == port ? add_optic(port) : fittings_[plug.first].line);
    if (plug.splitter && plug.leads) {
      add_splitter(plug);
    }
  }

  std::uint32_t add_optic(PortId port) {
    const Plug& plug = plugs_.at[port];
    const std::string form = cage_form(port);
    const std::string name = optic_name(plug);
    const std::uint32_t index =
        count("optic-" + form,
              fmt::format("{}-{}-{}", name_of(plug.form), name.empty() ? "unknown" : name, lanes_at(port)), 1);
    Material& line = lines_[index];
    if (!line.description.empty()) {
      return index;
    }
    PartEnd& end = line.ends[0];
    end = {std::string(form_facts(plug.form).title), name, lanes_at(port)};
    line.description = fmt::format("Optic, {}, {}", form, end.form_factor);
    if (plug.standard != nullptr) {
      end.connector = so_many(plug.receptacles, connector_title(plug.connector), " x ");
      line.fibre = plug.standard->fibre();
      line.reach = {plug.standard->reach_m * 1000};
      line.description += fmt::format(", {}, {}, {} m on {}", name, end.connector, line.reach.metres(), line.fibre);
    }
    return index;
  }

  void add_splitter(const Plug& plug) {
    const Connector leg = plug.standard->connector();
    const std::string variant =
        lower(plug.standard->fibre()) + "-" + one_or_both(name_of(plug.connector), name_of(leg));
    Material& line = lines_[count(fmt::format("splitter-{}", plug.ways), variant, 1)];
    if (line.description.empty()) {
      line.fibre = plug.standard->fibre();
      line.ends[0].connector = connector_title(plug.connector);
      line.ends[1].connector = so_many(plug.ways, connector_title(leg), " x ");
      line.description = fmt::format("Fibre splitter, 1 to {}, {}, {} to {}, with couplers", plug.ways, line.fibre,
                                     line.ends[0].connector, line.ends[1].connector);
    }
  }

  /// The layout gives the links between two cages one panel port, even where they take several fibres.
  void check_panel_ports() {
    std::unordered_map<std::string_view, int> fibres;
    std::int64_t crowded = 0;
    for (const Link& link : fabric_.links) {
      if (link.panels != kNo<TextId>) {
        int& here = fibres[fabric_.text(link.panels)];
        crowded += here < 2 && here + fittings_[link.a].fibres >= 2 ? 1 : 0;
        here += fittings_[link.a].fibres;
      }
    }
    if (crowded > 0) {
      plugs_.warnings.push_back(fmt::format(
          "several fibres share a panel port on {}; order panels with a coupler for each fibre in the pull lists",
          count_of(crowded, "run")));
      lines_[count("panel", "", 0)].in_doubt = true;
    }
  }

  const Fabric& fabric_;
  Plugs plugs_;
  Table<PortId, Fitting> fittings_;
  std::vector<Material> lines_;
  /// Of `lines_`, by full item and by cable.
  std::unordered_map<std::string, std::uint32_t> indexes_;
  std::unordered_map<std::int64_t, std::uint32_t> cables_;
  std::set<std::string_view> panels_;
};

void apply(const PartSpec& part, Material& line) {
  line.part = part.part.value_or(line.part);
  line.price = part.price ? std::optional<std::int64_t>(std::llround(*part.price * 100)) : line.price;
  line.watts = part.watts ? part.watts : line.watts;
  if (part.spares) {
    line.spares = std::llround(
        std::ceil(part.percent ? *part.spares * static_cast<double>(line.quantity) / 100 - 1e-9 : *part.spares));
  }
}

}  // namespace

Materials list_materials(const Fabric& fabric, const PricesSpec& prices) {
  if (!knows_hardware(fabric)) {
    return {};
  }
  Materials materials = PartCounter(fabric).finish();
  materials.currency = prices.currency;
  for (const PartSpec& part : prices.parts) {
    bool used = false;
    for (Material& line : materials.lines) {
      if (lower(line.full_item + "-").starts_with(lower(part.item + "-"))) {
        apply(part, line);
        used = true;
      }
    }
    if (!used) {
      materials.warnings.push_back(
          fmt::format("{}: the plan has no item {}; bom.csv lists those that it has", part.where.text(), part.item));
    }
  }
  for (const Material& line : materials.lines) {
    materials.counts[line.category()] += line.quantity;
    materials.cost += line.price.value_or(0) * (line.quantity + line.spares);
    materials.unpriced += line.price ? 0 : 1;
    (line.category() == "host" ? materials.host_watts : materials.network_watts) +=
        line.watts.value_or(0) * line.quantity;
  }
  return materials;
}

}  // namespace weft
