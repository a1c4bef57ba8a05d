#include "model/port_facts.hpp"

namespace weft {

std::string priorities_text(Priorities priorities) {
  Strings numbers;
  for (std::size_t i = 0; i < priorities.size(); ++i) {
    if (priorities[i]) {
      numbers.push_back(std::to_string(i));
    }
  }
  return numbers.empty() ? "none" : join(numbers, ",");
}

std::optional<int> priority_in(const DscpMap& map, int dscp) {
  if (dscp < 0 || dscp >= kDscpValues) {
    return std::nullopt;
  }
  return map[dscp];
}

}  // namespace weft
