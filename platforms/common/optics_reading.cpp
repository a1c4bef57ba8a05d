#include "platforms/common/optics_reading.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/scan.hpp"

namespace weft {
namespace {

constexpr std::size_t kMostDigits = 3;

bool has_lanes(const Module& module) {
  return std::any_of(module.levels.begin(), module.levels.end(), [](const Level& level) { return level.lane > 0; });
}

/// Some tools count lanes from 0.
void count_lanes_from_one(Module& module) {
  const auto per_lane = [](const Level& level) { return level.quantity <= Quantity::bias; };
  if (std::any_of(module.levels.begin(), module.levels.end(),
                  [&](const Level& level) { return per_lane(level) && level.lane == 0; })) {
    for (Level& level : module.levels) {
      level.lane += per_lane(level) ? 1 : 0;
    }
  }
}

void fill_thresholds(Thresholds& kept, const Thresholds& more) {
  // A module without a page of thresholds shows zeros.
  if (more.low_alarm && more.high_alarm && *more.low_alarm >= *more.high_alarm) {
    return;
  }
  for (const auto field :
       {&Thresholds::low_alarm, &Thresholds::low_warning, &Thresholds::high_warning, &Thresholds::high_alarm}) {
    kept.*field = kept.*field ? kept.*field : more.*field;
  }
}

}  // namespace

std::optional<double> leading_number(std::string_view text) {
  text = trim(text);
  double value = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  return result.ec == std::errc() && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<int> closing_number(std::string_view text) {
  const std::string_view digits = text.substr(text.find_last_not_of("0123456789") + 1);
  const auto number = digits.size() <= kMostDigits ? parse_whole(digits) : std::nullopt;
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::optional<double> parse_ratio(std::string_view text) {
  const auto ratio = leading_number(text);
  if (!ratio || *ratio < 0 || *ratio > 1) {
    return std::nullopt;
  }
  return *ratio < 1e-200 ? 0 : *ratio;
}

std::optional<double> parse_level(Quantity quantity, std::string_view text) {
  if (quantity > Quantity::tx_power) {
    return leading_number(text);
  }
  if (contains(text, "-inf")) {
    return kDarkDbm;
  }
  const bool in_dbm = contains(text, "dBm");
  const auto number = leading_number(in_dbm ? text.substr(text.find('/') + 1) : text);
  if (!number) {
    return std::nullopt;
  }
  if (!in_dbm && contains(text, "mW")) {
    return *number > 0 ? std::max(kDarkDbm, std::round(1000 * std::log10(*number)) / 100) : kDarkDbm;
  }
  return std::max(kDarkDbm, *number);
}

Evidence noted(const Excerpt& excerpt, std::string_view name, std::string_view value) {
  return excerpt.noting(std::string(name.substr(0, 100)) + ": " + std::string(value.substr(0, 200)));
}

void add_level(Module& module, Quantity quantity, int lane, std::string_view value, Evidence source) {
  if (const auto level = parse_level(quantity, value)) {
    module.levels.push_back({quantity, quantity <= Quantity::bias ? lane : 0, *level, std::move(source)});
  }
}

bool add_threshold(Module& module, Quantity quantity, std::string_view name, std::string_view value) {
  const std::string key = fold(name);
  Thresholds& limits = module.limits(quantity);
  for (const auto& [word, field] : {std::pair("lowalarm", &limits.low_alarm),
                                    {"lowwarn", &limits.low_warning},
                                    {"highwarn", &limits.high_warning},
                                    {"highalarm", &limits.high_alarm}}) {
    if (contains(key, word)) {
      const auto level = parse_level(quantity, value);
      *field = level ? level : *field;
      return true;
    }
  }
  return false;
}

bool says_copper(std::string_view medium) {
  const std::string text = lower(medium);
  return (contains(text, "copper") && !contains(text, "optic")) || contains(text, "base-cr") ||
         contains(text, "base-t") || contains(text, "passive cable");
}

bool stops_before_value(const Excerpt& excerpt) {
  const std::string_view last = excerpt.lines.back();
  const std::string_view text = trim(last);
  return (last.starts_with(' ') || last.starts_with('\t')) && !text.empty() && is_letter(text.front()) &&
         (!contains(text, ":") || text.ends_with(':'));
}

void keep_module(const std::string& port, Module module, DeviceFacts& facts) {
  count_lanes_from_one(module);
  const auto [place, is_new] = facts.links.modules.try_emplace(port);
  Module& kept = place->second;
  if (is_new || (!kept.serial.empty() && !module.serial.empty() && kept.serial != module.serial)) {
    kept = Module{};
    kept.present = module.present;
    kept.source = module.source;
  }
  kept.present = kept.present || module.present;
  kept.copper = kept.copper || module.copper;
  kept.part = kept.part.empty() ? module.part : kept.part;
  kept.serial = kept.serial.empty() ? module.serial : kept.serial;
  kept.lanes = std::max(kept.lanes, module.lanes);
  kept.fault = kept.fault ? kept.fault : module.fault;
  for (std::size_t i = 0; i < kQuantities; ++i) {
    fill_thresholds(kept.thresholds.at(i), module.thresholds.at(i));
  }
  // Two outputs may number lanes differently, so the lanes all come from one: the port's own, or else the fuller.
  if (!has_lanes(kept) ? !module.levels.empty()
                       : has_lanes(module) && std::pair(module.own_lanes, module.levels.size()) >=
                                                  std::pair(kept.own_lanes, kept.levels.size())) {
    std::swap(kept.levels, module.levels);
    kept.own_lanes = module.own_lanes;
  }
  for (Level& level : module.levels) {
    if (level.lane == 0 && std::none_of(kept.levels.begin(), kept.levels.end(),
                                        [&](const Level& other) { return other.quantity == level.quantity; })) {
      kept.levels.push_back(std::move(level));
    }
  }
}

}  // namespace weft
