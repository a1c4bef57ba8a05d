// Every switch OS. A new one is declared and listed here.

#include <algorithm>
#include <array>

#include "platforms/switch_platform.hpp"

namespace weft {

extern const SwitchPlatform kSonic, kNvue, kEos, kFrr, kJunos, kNxos;

std::span<const SwitchPlatform* const> all_switch_platforms() {
  static constexpr std::array kAll{&kSonic, &kNvue, &kEos, &kFrr, &kJunos, &kNxos};
  static_assert(std::ssize(kAll) == std::ranges::count(kNames<SwitchOs>, ' ') + 1, "each SwitchOs needs a descriptor");
  return kAll;
}

std::span<const SwitchPlatform* const> platforms_to_guess() {
  static constexpr std::array kAll{&kSonic, &kJunos, &kNxos, &kEos, &kNvue, &kFrr};
  static_assert(std::ssize(kAll) == std::ranges::count(kNames<SwitchOs>, ' ') + 1, "each SwitchOs needs a turn");
  return kAll;
}

const SwitchPlatform& lab_platform() { return kFrr; }

}  // namespace weft
