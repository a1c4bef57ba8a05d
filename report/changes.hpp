#pragma once

#include "base/json.hpp"
#include "model/change.hpp"
#include "report/page.hpp"

namespace weft {

/// `configs` names the devices, present in both plans, whose rendered files differ.
Json changes_summary(const std::vector<Change>& changes, const Strings& configs);
Json change_json(const Change& change);
void print_changes(Page& page, const std::vector<Change>& changes, const Strings& configs);

}  // namespace weft
