#include "planner/import/clues.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/pattern.hpp"
#include "base/table.hpp"
#include "planner/catalogue.hpp"
#include "platforms/common/lldp.hpp"
#include "platforms/switch_platform.hpp"

namespace weft {
namespace {

std::string in_full(const std::string& port) {
  static const Pattern kShortened(R"(^Eth?(\d[\d/]*)$)");
  const std::string_view number = kShortened.group(port);
  return number.empty() ? port : fmt::format("Ethernet{}", number);
}

class ModelChooser {
 public:
  ModelChooser(Survey& survey, std::vector<NodeClues>& clues, const ImportHints& hints)
      : survey_(survey), clues_(clues), hints_(hints) {}

  void run() {
    std::vector<Speed> speeds{{400}, {200}, {800}, {100}};
    if (hints_.speed.gbps != 0) {
      speeds = {hints_.speed};
    }
    std::vector<int> misfits(speeds.size());
    std::transform(speeds.begin(), speeds.end(), misfits.begin(), [&](Speed speed) { return fit_models(speed); });
    survey_.speed =
        speeds[static_cast<std::size_t>(std::min_element(misfits.begin(), misfits.end()) - misfits.begin())];
    if (const int count = fit_models(survey_.speed); count > 0 && (hints_.managed || hints_.model != nullptr)) {
      survey_.warnings.push_back(fmt::format("the port names of {} fit no {}model; see devices.csv",
                                             count_of(count, "switch"), hints_.model != nullptr ? "such " : "known "));
    }
    if (hints_.speed.gbps == 0 && hints_.managed) {
      survey_.warnings.push_back(
          fmt::format("LLDP does not give speeds, so {} is a guess; set it with --speed", survey_.speed.text()));
    }
  }

 private:
  const std::shared_ptr<const PortSpellings>& spellings(const SwitchModel& model, SwitchOs os, Speed speed) {
    const auto [entry, fresh] = spellings_.try_emplace({model.name, os, speed});
    if (fresh) {
      entry->second = std::make_shared<const PortSpellings>(port_spellings(model, os, speed));
    }
    return entry->second;
  }

  /// Whether the model has every port, and each alias stands for a port that the switch's own table has.
  static bool fits(const PortSpellings& spellings, const NodeClues& clues, const Strings& names) {
    const bool listed = clues.facts != nullptr && clues.facts->neighbours_extent != Extent::partial;
    return std::all_of(names.begin(), names.end(), [&](const std::string& name) {
      const auto found = spellings.find(port_key(name, true));
      return found != spellings.end() && (!listed || found->first == port_key(found->second, true) ||
                                          clues.own.contains(port_key(found->second, true)));
    });
  }

  /// A generic switch where that will do, since it claims least. Returns how many switches no model fits.
  int fit_models(Speed speed) {
    std::vector<SwitchModel> models;
    for (int ports = 64; ports <= 4096; ports *= 2) {
      models.push_back(generic_switch(ports, speed));
    }
    const std::vector<SwitchModel>& catalogue = built_in_catalogue().switches;
    models.insert(models.begin() + 4, catalogue.begin(), catalogue.end());
    if (hints_.model != nullptr) {
      models.insert(models.begin(), *hints_.model);
    }
    int misfits = 0;
    for (std::size_t i = 0; i < clues_.size(); ++i) {
      Survey::Node& node = survey_.nodes[i];
      if (node.is_host || clues_[i].skipped) {
        continue;
      }
      const Strings names = clues_[i].port_names();
      const auto model = std::find_if(models.begin(), models.end(), [&](const SwitchModel& one) {
        return node.os && (one.generic || std::count(one.systems.begin(), one.systems.end(), *node.os) > 0) &&
               fits(*spellings(one, *node.os, speed), clues_[i], names);
      });
      const bool found = model != models.end();
      misfits += !found || (hints_.model != nullptr && model != models.begin()) ? 1 : 0;
      clues_[i].spellings = found ? spellings(*model, *node.os, speed) : nullptr;
      node.has_aliases = found && std::ranges::any_of(names, [&](const std::string& name) {
                           return port_key(clues_[i].own_name(name, false), true) != port_key(name, true);
                         });
      node.model =
          found ? model->name : generic_switch(ceil_div(static_cast<int>(names.size()) + 1, 64) * 64, speed).name;
    }
    return misfits;
  }

  Survey& survey_;
  std::vector<NodeClues>& clues_;
  const ImportHints& hints_;
  std::map<std::tuple<std::string, SwitchOs, Speed>, std::shared_ptr<const PortSpellings>> spellings_;
};

}  // namespace

Strings NodeClues::port_names() const {
  Strings names(advertised.begin(), advertised.end());
  for (const auto& [key, name] : own) {
    names.push_back(name);
  }
  std::erase_if(names, is_management_port);
  return names;
}

std::string NodeClues::own_name(const std::string& name, bool is_host) const {
  const std::string key = port_key(name, true);
  if (spellings != nullptr && spellings->contains(key)) {
    return spellings->at(key);
  }
  if (const auto listed = own.find(key); listed != own.end()) {
    return in_full(listed->second);
  }
  return facts == nullptr || is_host ? in_full(name) : "";
}

void choose_models(Survey& survey, std::vector<NodeClues>& clues, const ImportHints& hints) {
  ModelChooser(survey, clues, hints).run();
}

}  // namespace weft
