#include "base/keywords.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>

namespace weft {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);
constexpr std::size_t kGram = Keywords::kShortest - 1;
constexpr int kHashBits = 17;
constexpr std::uint64_t kLowerCase = 0x2020202020202020;

std::uint64_t word_at(const char* bytes) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, kWord);
  return word | kLowerCase;
}

/// It reads a whole word. The multiplier's low zeros push out the bytes after the gram.
std::size_t gram_hash(const char* bytes) {
  return (word_at(bytes) * (std::uint64_t{0x9e3779b97f} << (8 * (kWord - kGram)))) >> (64 - kHashBits);
}

std::size_t gram_hash(std::string_view text, std::size_t at) {
  if (at + kWord <= text.size()) {
    return gram_hash(text.data() + at);
  }
  std::array<char, kWord> padded{};
  text.copy(padded.data(), kWord, at);
  return gram_hash(padded.data());
}

bool starts_with_keyword(std::string_view text, std::string_view keyword) {
  if (text.size() < keyword.size()) {
    return false;
  }
  std::size_t at = 0;
  for (; at + kWord <= keyword.size(); at += kWord) {
    if (word_at(text.data() + at) != word_at(keyword.data() + at)) {
      return false;
    }
  }
  return std::equal(keyword.begin() + at, keyword.end(), text.begin() + at,
                    [](char a, char b) { return a == (b | 0x20); });
}

}  // namespace

Keywords::Keywords(std::vector<std::string> keywords)
    : keywords_(std::move(keywords)), slots_(std::size_t{1} << kHashBits) {
  // A gram that many keywords have is likely to be common in texts too. So each takes the two that the fewest have.
  std::vector<std::uint16_t> uses(slots_.size());
  for (std::string& keyword : keywords_) {
    if (keyword.size() < kShortest) {
      throw std::logic_error("the keyword '" + keyword + "' is too short");
    }
    for (char& c : keyword) {
      c |= 0x20;
    }
    for (std::size_t at = 0; at + kGram <= keyword.size(); ++at) {
      ++uses[gram_hash(keyword, at)];
    }
  }
  for (std::uint32_t index = 0; index < keywords_.size(); ++index) {
    const std::string& keyword = keywords_[index];
    for (const std::uint32_t parity : {0U, 1U}) {
      std::uint32_t rarest = parity;
      for (std::uint32_t at = parity; at + kGram <= keyword.size(); at += 2) {
        if (uses[gram_hash(keyword, at)] <= uses[gram_hash(keyword, rarest)]) {
          rarest = at;
        }
      }
      std::uint16_t& slot = slots_[gram_hash(keyword, rarest)];
      if (slot == 0) {
        buckets_.emplace_back();
        slot = static_cast<std::uint16_t>(buckets_.size());
      }
      buckets_[slot - 1U].push_back({index, rarest});
    }
  }
}

template <typename Take>
void Keywords::search(std::string_view text, const Take& take) const {
  const std::uint16_t* slots = slots_.data();
  const auto slot_at = [&](std::size_t at) { return slots[gram_hash(text.data() + at)]; };
  for (std::size_t at = 0; at + kGram <= text.size(); at += 2) {
    while (at + 6 + kWord <= text.size() && (slot_at(at) | slot_at(at + 2) | slot_at(at + 4) | slot_at(at + 6)) == 0) {
      at += 8;
    }
    while (at + kWord <= text.size() && slot_at(at) == 0) {
      at += 2;
    }
    const std::uint16_t slot = slots[gram_hash(text, at)];
    if (slot == 0) {
      continue;
    }
    for (const Gram& gram : buckets_[slot - 1U]) {
      if (gram.offset <= at && starts_with_keyword(text.substr(at - gram.offset), keywords_[gram.keyword]) &&
          take(Found{at, gram.keyword})) {
        return;
      }
    }
  }
}

Keywords::Found Keywords::find(std::string_view text, std::size_t from) const {
  Found first;
  search(text.substr(std::min(from, text.size())), [&](Found found) {
    first = {from + found.position, found.keyword};
    return true;
  });
  return first;
}

std::vector<std::size_t> Keywords::all_in(std::string_view text) const {
  std::vector<std::size_t> indexes;
  search(text, [&](Found found) {
    indexes.push_back(found.keyword);
    return false;
  });
  return indexes;
}

}  // namespace weft
