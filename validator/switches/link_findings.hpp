#pragma once

// The words for what is wrong with a link, from what its two ends showed.

#include "validator/switches/survey.hpp"

namespace weft {

/// The lines of evidence that one finding quotes.
inline constexpr std::size_t kMostEvidenceLines = 8;

/// The topic's name in a sentence: "BGP session".
std::string_view noun_of(Topic topic);

/// "1500 here and 9000 at the other end". `briefly` leaves out another end that has no fault.
std::string observed_at_ends(const SwitchSurvey& survey, Topic topic, PortId port, bool briefly);

/// One finding for the links at these ports, which are of one device and have the same fault.
Finding link_finding(const SwitchSurvey& survey, Topic topic, const std::vector<PortId>& ports);

}  // namespace weft
