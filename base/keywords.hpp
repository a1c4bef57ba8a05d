#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// Finds any of many keywords, in either letter case, at gigabytes a second. It hashes five bytes at every second
/// position, so no step waits for the one before, as an automaton's must. Each keyword has two such grams, one for an
/// odd position and one for an even one.
class Keywords {
 public:
  static constexpr std::size_t kShortest = 6;

  /// A keyword in a text.
  struct Found {
    /// Of one of its grams; npos if there is no keyword.
    std::size_t position = std::string_view::npos;
    std::size_t keyword = 0;
  };

  /// Throws std::logic_error if one is shorter than `kShortest`.
  explicit Keywords(std::vector<std::string> keywords);

  /// A keyword at or after `from`. Any other that starts before it overlaps it.
  [[nodiscard]] Found find(std::string_view text, std::size_t from) const;
  /// The index of each keyword in the text, once for each time that it is there.
  [[nodiscard]] std::vector<std::size_t> all_in(std::string_view text) const;

 private:
  /// The five bytes of a keyword at `offset`.
  struct Gram {
    std::uint32_t keyword = 0;
    std::uint32_t offset = 0;
  };

  /// Calls `take` for each keyword that is found, until it returns true.
  template <typename Take>
  void search(std::string_view text, const Take& take) const;

  /// With the bit of lower case set in every byte.
  std::vector<std::string> keywords_;
  /// By hash: 0 for none, else 1 plus an index into `buckets_`.
  std::vector<std::uint16_t> slots_;
  std::vector<std::vector<Gram>> buckets_;
};

}  // namespace weft
