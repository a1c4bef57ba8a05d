#include "analysis/traffic/headings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/traffic/sizes.hpp"
#include "base/pattern.hpp"

namespace weft::traffic {
namespace {

constexpr std::string_view kSource = "source src from sender";
constexpr std::string_view kTarget = "target destination dest dst to receiver";
constexpr std::string_view kSize = "size volume traffic amount data nbytes";
constexpr std::string_view kNic = "rail nic gpu interface iface hca";
constexpr std::string_view kNumber = "id index idx number num no nr";
/// A size of one message, which a column of counts would multiply.
constexpr std::string_view kEach = "message msg each average avg mean";
/// These say nothing of the unit.
constexpr std::string_view kNeutral = "total sum of in transfer transferred sent tx received rx payload kv";
/// Beside a unit, these change what it means.
constexpr std::string_view kScales =
    "hundreds thousand thousands million millions billion billions kilo mega giga tera % percent log";

struct Word {
  std::string text;
  std::string lowered;
  bool bracketed = false;
};
using Words = std::vector<Word>;

bool is_rate_unit(std::string_view word) {
  static const weft::Pattern kRate("(?i)^(?:[kmgt]i?)?b(?:its?|ytes?)?ps$");
  return kRate.is_in(word);
}

/// "Size (MiB)", "size_MiB", "sizeMiB" and "srcrail" are each two words. Letters of other scripts stay in theirs.
Words words_of(std::string_view heading) {
  constexpr std::size_t kLongestUnit = 12;
  const auto is_part = [](char c) { return is_alnum(c) || c == '%' || (c & 0x80) != 0; };
  const auto starts_word = [](char before, char c) { return before >= 'a' && before <= 'z' && c >= 'A' && c <= 'Z'; };
  Words found;
  bool bracketed = false;
  for (std::size_t at = 0; at < heading.size();) {
    if (!is_part(heading[at])) {
      bracketed = heading[at] == '(' || heading[at] == '[' || (bracketed && heading[at] != ')' && heading[at] != ']');
      ++at;
      continue;
    }
    const std::string_view rest = heading.substr(at);
    const std::string_view near = rest.substr(0, kLongestUnit);
    std::size_t length = std::find_if_not(near.begin(), near.end(), is_part) - near.begin();
    if (is_among(lower(near.substr(0, 3)), "src dst")) {
      length = 3;
    } else if (!unit_named(rest.substr(0, length)) && !is_rate_unit(rest.substr(0, length))) {
      for (length = 1; length < rest.size() && is_part(rest[length]) && !starts_word(rest[length - 1], rest[length]);) {
        ++length;
      }
    }
    found.push_back({std::string(rest.substr(0, length)), lower(rest.substr(0, length)), bracketed});
    at += length;
  }
  return found;
}

bool has(const Words& all, std::string_view choices) {
  return std::any_of(all.begin(), all.end(), [&](const Word& word) { return is_among(word.lowered, choices); });
}

/// The same, with "size2" taken for "size".
bool has_numbered(const Words& all, std::string_view choices) {
  return std::any_of(all.begin(), all.end(), [&](const Word& word) {
    return is_among(word.lowered.substr(0, word.lowered.find_last_not_of("0123456789") + 1), choices);
  });
}

bool has_unit(const Words& all) {
  return std::any_of(all.begin(), all.end(), [](const Word& word) { return is_surely_unit(word.text); });
}

bool is_rate(const Words& all) {
  return has(all, "rate bandwidth bw throughput speed") ||
         (has_unit(all) && has(all, "s sec second seconds ms min minute h hour")) ||
         std::any_of(all.begin(), all.end(), [](const Word& word) { return is_rate_unit(word.text); });
}

/// In a column's heading every word has to be accounted for. In a label, only those in brackets.
HeadingUnit find_unit(const std::string& text, bool is_label) {
  const Words all = words_of(text);
  const auto doubt = [&](const std::string& cause) {
    return HeadingUnit{{}, fmt::format("{} {}", quote(text), cause)};
  };
  if (is_rate(all)) {
    return doubt("is a rate, not a size");
  }
  std::optional<Unit> found;
  std::string unknown;
  for (const Word& word : all) {
    const bool counts = !is_label || word.bracketed || all.size() == 1 || is_surely_unit(word.text);
    const auto unit = counts && (word.bracketed || word.lowered != "to") ? unit_named(word.text) : std::nullopt;
    const bool scales = is_among(word.lowered, kScales) || word.lowered.starts_with("x10") ||
                        (word.lowered.starts_with("10") && has_unit(all));
    if (counts && is_bits_or_bytes(word.text)) {
      return doubt("could be in bits or in bytes");
    }
    // "Bytes" gives way in "Bytes (GB)".
    if (unit && found && unit->bytes != found->bytes && unit->bytes != 1 && found->bytes != 1) {
      return doubt("names two units");
    }
    if (unit) {
      found = found && unit->bytes == 1 ? found : unit;
    } else if (!is_among(word.lowered, kSize) && !is_among(word.lowered, kNeutral) && !is_among(word.lowered, kEach)) {
      if (scales || word.bracketed || (!is_label && is_digit(word.text[0]))) {
        return doubt(fmt::format("has {}, which is not a known unit", quote(word.text)));
      }
      unknown = word.text;
    }
  }
  return found || is_label || unknown.empty() ? HeadingUnit{found}
                                              : doubt(fmt::format("has {}, which is not a known unit", quote(unknown)));
}

/// The columns that could serve one purpose. The surest are used, and there must be only one of those.
class Choice {
 public:
  void offer(std::size_t column, int rank) {
    if (rank > rank_) {
      columns_.clear();
      rank_ = rank;
    }
    if (rank == rank_) {
      columns_.push_back(column);
    }
  }

  std::size_t take(const Strings& header, std::string_view purpose, std::string& fault) const {
    if (columns_.size() > 1) {
      fault = fmt::format("both {} and {} could hold the {}", quote(header[columns_[0]]), quote(header[columns_[1]]),
                          purpose);
    }
    return columns_.empty() ? kNoColumn : columns_.front();
  }

 private:
  int rank_ = 0;
  std::vector<std::size_t> columns_;
};

/// "Rail", "gpu_id" and "NIC name", but not "GPU model" or "Number of GPUs".
bool heads_nics(const Words& all) {
  return !all.empty() && is_among(all[0].lowered, kNic) &&
         std::all_of(all.begin() + 1, all.end(),
                     [](const Word& word) { return is_among(word.lowered, kNumber) || word.lowered == "name"; });
}

/// Without a column such as "Rails" or "src_rank", traffic would be spread over rails that it does not use.
std::string fault_in_rails(const Strings& header, const Columns& columns) {
  for (std::size_t column = 0; column < header.size(); ++column) {
    if (!columns.reads(column) && has_numbered(words_of(header[column]), "rail rails rank")) {
      return fmt::format("{} may say which NIC is meant, but is not headed rail, source rail or target rail",
                         quote(header[column]));
    }
  }
  return "";
}

/// "Source" or "Source host" is the name, and "Source rail" then its NIC. "Source rack" is the last resort.
EndColumns find_end(const Strings& header, const std::vector<std::size_t>& columns, std::string_view side,
                    std::string& fault) {
  constexpr std::string_view kHost = "host hostname node server machine name";
  EndColumns end;
  Choice name;
  for (const std::size_t column : columns) {
    Words all = words_of(header[column]);
    std::erase_if(all,
                  [&](const Word& word) { return is_among(word.lowered, side) || is_among(word.lowered, kNumber); });
    const bool is_address = has(all, "ip address addr");
    if (is_address || has(all, kNic) || has(all, "local dev device netdev")) {
      end.nics.push_back(column);
      name.offer(column, is_address ? 3 : (has(all, "rail") ? 1 : 2));
    } else {
      const auto is_host = [&](const Word& word) { return is_among(word.lowered, kHost); };
      name.offer(column, std::all_of(all.begin(), all.end(), is_host) ? 4 : 1);
    }
  }
  end.name = name.take(header, words(side).front(), fault);
  std::erase(end.nics, end.name);
  return end;
}

}  // namespace

bool Columns::reads(std::size_t column) const {
  const auto is_in = [&](const EndColumns& end) {
    return column == end.name || std::find(end.nics.begin(), end.nics.end(), column) != end.nics.end();
  };
  return column == size || column == unit || is_in(source) || is_in(target);
}

bool is_surely_unit(std::string_view word) {
  const bool is_also_a_word =
      word.size() < 2 || (word.size() == 2 && lower(word)[1] != 'b' && !is_among(word, "ko Ko Mo Go"));
  return !is_also_a_word && (unit_named(word) || is_bits_or_bytes(word));
}

bool heads_units(const std::string& heading) {
  const Words all = words_of(heading);
  return has(all, "unit units uom") && !has_unit(all) && !has(all, "rack time duration business") &&
         std::none_of(all.begin(), all.end(), [](const Word& word) { return word.bracketed; });
}

bool mentions_unit(const std::string& text) {
  bool after_number = false;
  for (const Word& word : words_of(text)) {
    const auto unit = unit_named(word.text);
    if ((word.bracketed || !after_number) && (is_surely_unit(word.text) || is_rate_unit(word.text)) &&
        !(unit && unit->bytes == 1)) {
      return true;
    }
    after_number = is_digit(word.text[0]);
  }
  return false;
}

bool puts_receivers_first(const std::string& corner) {
  for (const Word& word : words_of(corner)) {
    if (!word.bracketed && (is_among(word.lowered, kSource) || is_among(word.lowered, kTarget))) {
      return is_among(word.lowered, kTarget);
    }
  }
  return false;
}

HeadingUnit unit_of_heading(const std::string& heading) { return find_unit(heading, false); }
HeadingUnit unit_of_label(const std::string& label) { return find_unit(label, true); }

std::optional<Columns> find_columns(const Strings& header) {
  std::vector<std::size_t> sources;
  std::vector<std::size_t> targets;
  std::vector<std::size_t> shared;
  std::size_t counts = kNoColumn;
  Choice size;
  Choice unit;
  for (std::size_t i = 0; i < header.size(); ++i) {
    Words all = words_of(header[i]);
    const bool is_size = has_numbered(all, kSize) || has_unit(all) || is_rate(all);
    // "Size (To)" is in terabytes.
    std::erase_if(all, [&](const Word& word) { return word.bracketed && word.lowered == "to"; });
    if (!has_unit(all) && has(all, kSource) != has(all, kTarget)) {
      (has(all, kSource) ? sources : targets).push_back(i);
    } else if (heads_units(header[i])) {
      unit.offer(i, 1);
    } else if (is_size && !has(all, "class type centre center id name batch world")) {
      size.offer(i, is_rate(all) ? 1 : 2);
    } else if (heads_nics(all)) {
      shared.push_back(i);
    } else if (has(all, "count calls messages msgs repeats times")) {
      counts = i;
    }
  }
  if (sources.empty() || targets.empty()) {
    return std::nullopt;
  }
  Columns columns;
  columns.source = find_end(header, sources, kSource, columns.fault);
  columns.target = find_end(header, targets, kTarget, columns.fault);
  for (EndColumns* end : {&columns.source, &columns.target}) {
    end->nics.insert(end->nics.end(), shared.begin(), shared.end());
  }
  columns.unit = unit.take(header, "unit", columns.fault);
  columns.size = size.take(header, "size", columns.fault);
  if (columns.size == kNoColumn) {
    columns.fault = "no heading names a size";
  } else if (const Words all = words_of(header[columns.size]);
             columns.fault.empty() && counts != kNoColumn && has(all, kEach) && !has(all, "total sum")) {
    columns.fault =
        fmt::format("{} may have to be multiplied by {}", quote(header[columns.size]), quote(header[counts]));
  } else if (columns.fault.empty()) {
    columns.fault = fault_in_rails(header, columns);
  }
  return columns;
}

}  // namespace weft::traffic
