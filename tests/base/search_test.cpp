#include "base/keywords.hpp"
#include "base/pattern.hpp"
#include "base/scan.hpp"
#include "tests/support/support.hpp"

namespace weft::test {

TEST_CASE("keywords are found wherever a plain search finds them") {
  Random random(3);
  const auto text_of_length = [&](int length) {
    std::string text;
    for (int i = 0; i < length; ++i) {
      text += "aAbB"[random.between(0, 3)];
    }
    return text;
  };
  std::size_t matches = 0;
  for (int trial = 0; trial < 60; ++trial) {
    const Strings wanted{text_of_length(6), text_of_length(7), text_of_length(8), text_of_length(9)};
    const Keywords keywords(wanted);
    for (int length = 0; length < 40; ++length) {
      const std::string text = text_of_length(length);
      std::vector<std::size_t> expected;
      for (std::size_t index = 0; index < wanted.size(); ++index) {
        for (std::size_t at = 0; at < text.size(); ++at) {
          expected.insert(expected.end(), lower(text.substr(at)).starts_with(lower(wanted[index])) ? 1 : 0, index);
        }
      }
      std::vector<std::size_t> found = keywords.all_in(text);
      std::ranges::sort(found);
      REQUIRE(found == expected);
      REQUIRE((keywords.find(text, 0).position == std::string_view::npos) == expected.empty());
      matches += expected.size();
    }
  }
  CHECK(matches > 500);
}

TEST_CASE("the first digit is found beside any byte, at any place") {
  for (int byte = 0; byte < 256; ++byte) {
    for (std::size_t at = 0; at < 20; ++at) {
      const std::string text = std::string(at, static_cast<char>(byte)) + "7" + std::string(at % 9, '/');
      REQUIRE(length_before_digit(text) == text.find_first_of("0123456789"));
    }
  }
  CHECK(length_before_digit("no digit in this") == 16);
}

TEST_CASE("a pattern that has seen a text before answers from the text that it is given now") {
  const Pattern port(R"(swp(\d+)(s\d)?)");
  const Pattern speed(R"((\d+)G)");
  for (int round = 0; round < 2; ++round) {
    for (int number = 0; number < 6000; number += round + 1) {
      const std::string line = fmt::format("swp{} 400G", number);
      const Pattern::Groups groups = port.find(line).value();
      REQUIRE(groups[1] == std::to_string(number));
      REQUIRE(groups[1].data() == line.data() + 3);
      REQUIRE(groups[2].empty());
      REQUIRE(port.find(line) == groups);
      REQUIRE(speed.group(line) == "400");
      REQUIRE_FALSE(speed.is_in(line.substr(0, line.size() - 1)));
    }
  }
}

}  // namespace weft::test
