#include "evidence/logs/scanner.hpp"

#include <algorithm>
#include <cctype>
#include <climits>
#include <cmath>
#include <cstring>
#include <ranges>
#include <utility>

#include "base/lines.hpp"
#include "base/scan.hpp"
#include "evidence/logs/line_fields.hpp"
#include "evidence/paste.hpp"
#include "model/findings/threshold.hpp"
#include "model/pci.hpp"
#include "platforms/logs/programs.hpp"
#include "platforms/logs/signatures.hpp"

namespace weft {
namespace {

const Threshold kEpisodeGap{FindingId::firmware_fault, 30, "s",
                            "Log lines that are further apart count as two faults."};

constexpr std::size_t kMostCachedBytes = std::size_t{8} << 20;
constexpr std::size_t kLongestCarry = std::size_t{1} << 20;
/// Some messages go on over several lines, so none is read until this much of what follows it has come.
constexpr std::size_t kLookahead = 2 * LogScanner::kLongestLine;
constexpr std::size_t kLongestEvidence = 300;
constexpr std::size_t kLongestField = 160;
/// An event's first lines are all timed. In a flood, a sample of the rest is.
constexpr std::int64_t kTimedLines = 1000;
constexpr std::int64_t kTimingSample = 256;
/// While a log has few events, each keeps the times of this many bursts.
constexpr std::size_t kFewEvents = 1000;
constexpr std::size_t kMostBursts = 32;
/// No line holds this character.
constexpr char kBlank = '\n';

/// Whether "hh:mm:ss" starts here, and is no longer than that. The text ends in a zero byte.
bool is_time_of_day(const char* at) {
  return is_digit(at[1]) && at[2] == ':' && is_digit(at[3]) && is_digit(at[4]) && at[5] == ':' && is_digit(at[6]) &&
         is_digit(at[7]) && at[8] != ':' && !is_digit(at[8]);
}

/// Whether a number that follows `text` is labelled as an identifier.
bool ends_in_identifier_label(std::string_view text) {
  if (!text.ends_with(' ') && !text.ends_with('=')) {
    return false;
  }
  text.remove_suffix(1);
  std::size_t start = text.size();
  while (start > 0 && (is_letter(text[start - 1]) || text[start - 1] == '_')) {
    --start;
  }
  const std::string_view word = text.substr(start);
  return std::ranges::any_of(kIdentifierLabels, [&](std::string_view label) {
    // The first letters are compared in line, which nearly always saves a call.
    return label.size() == word.size() && label[0] == word[0] && label == word;
  });
}

/// Blanks what differs between the lines of a flood and what no signature tests: times of day, fractions of a second,
/// labelled identifiers, and long numbers that are not part of a name. Every other byte stays, in its place.
void blank_times_and_identifiers(std::string& line) {
  char* const begin = line.data();
  char* const end = begin + line.size();
  const auto next_digit = [end](char* from) { return from + length_before_digit({from, end}); };
  for (char* at = next_digit(begin); at != end; at = next_digit(at)) {
    char* const start = at;
    const char before = at == begin ? ' ' : at[-1];
    if (before != ':' && is_time_of_day(at)) {
      at = std::fill_n(at, 8, kBlank);
      continue;
    }
    const bool is_hex = at[0] == '0' && at[1] == 'x';
    at += is_hex ? 2 : 0;
    while (*at == '0') {
      ++at;
    }
    char* const significant = at;
    while (is_digit(*at) || (is_hex && std::isxdigit(static_cast<unsigned char>(*at)) != 0)) {
      ++at;
    }
    if (before == '.' && at - start >= kLongNumber && at > significant) {
      std::fill(start, at, kBlank);
    } else if (at - significant >= kLongNumber && !is_letter(before) && before != '-' && before != '_') {
      std::fill(significant, at, kBlank);
    } else if (ends_in_identifier_label({begin, start})) {
      std::fill(is_hex ? start + 2 : start, at, kBlank);
    }
  }
}

/// Whether all that was taken from `line` is still in its blanked copy.
bool survives_blanking(const SignatureMatch& match, const LineFields& fields, std::string_view line,
                       std::string_view blanked) {
  std::vector<std::string_view> parts{match.detail,      fields.host, fields.pci,  fields.port,    fields.local_gid,
                                      fields.remote_gid, fields.peer, fields.rank, fields.process, fields.repeats};
  for (const auto& [name, text] : match.fields) {
    parts.push_back(text);
  }
  return std::ranges::all_of(parts, [&](std::string_view part) {
    return part.empty() || blanked.substr(part.data() - line.data(), part.size()) == part;
  });
}

EventKey key_of(const SignatureMatch& match, const LineFields& fields, const std::string& file) {
  if (is_known_by_form(match.signature->kind)) {
    EventKey key{.kind = match.signature->kind,
                 .host = std::string(fields.host),
                 .detail = std::string(match.detail.substr(0, kLongestField)),
                 .fields = {{EventField::file, file}}};
    if (const LoggedLibrary* library = library_in(match.text)) {
      key.fields[EventField::library] = library->name;
    }
    return key;
  }
  EventKey key{.kind = match.signature->kind,
               .host = std::string(fields.host),
               .port = std::string(fields.port),
               .detail = std::string(match.detail.substr(0, kLongestField)),
               .local_gid = std::string(fields.local_gid),
               .remote_gid = std::string(fields.remote_gid),
               .peer = std::string(fields.peer)};
  if (!fields.pci.empty()) {
    key.pci = pci_address(replace_all(std::string(fields.pci), "0x", "") + (contains(fields.pci, ".") ? "" : ".0"));
  }
  for (const auto& [name, text] : match.fields) {
    key.fields[name] = text.substr(0, kLongestField);
  }
  return key;
}

Evidence evidence_of(const std::string& file, std::int64_t number, std::string_view line) {
  // The message is at the end, after whatever prefixes it has gathered.
  line = trim(line);
  const std::size_t cut = line.size() > kLongestEvidence + 100 ? line.size() - kLongestEvidence - 100 : 0;
  return {file, static_cast<int>(std::min<std::int64_t>(number, INT_MAX)),
          std::string(line.substr(std::min<std::size_t>(cut, 100), kLongestEvidence + 100))};
}

}  // namespace

void LogScanner::feed(std::string_view piece) {
  if (!std::exchange(started_, true)) {
    known_ = looks_like_log(piece);
  }
  const auto settled = [](std::string_view text) {
    return text.size() > kLookahead ? text.rfind('\n', text.size() - kLookahead) + 1 : 0;
  };
  if (const std::size_t last = settled(piece); last > 0) {
    const std::size_t start = piece.find('\n') + 1;
    const std::size_t own = carried_.size() + start;
    scan(carried_.append(piece.substr(0, start + kLookahead)), own);
    scan(piece.substr(start), last - start);
    carried_ = piece.substr(last);
    return;
  }
  carried_ += piece;
  if (carried_.size() > kLongestCarry) {
    const std::size_t last = settled(carried_);
    const std::size_t done = last > 0 ? last : carried_.size() - kLookahead;
    scan(carried_, done);
    carried_.erase(0, done);
  }
}

bool LogScanner::finish() {
  scan(carried_, carried_.size());
  if (run_.last_progress() > 0) {
    facts_.last_progress[file_] = run_.last_progress();
    known_ = true;
  }
  known_ = run_.finish(line_, known_) || known_;
  std::erase_if(facts_.events,
                [](const Entry& each) { return is_known_by_form(each.first.kind) && each.second.lines == 0; });
  if (known_) {
    stamps_.finish(file_, facts_);
  }
  return known_;
}

void LogScanner::scan(std::string_view text, std::size_t end) {
  const SignatureSet& signatures = SignatureSet::all();
  const Keywords& keywords = signatures.keywords();
  stamps_.read(text.substr(0, end), line_);
  counted_ = text.data();
  for (Keywords::Found found = keywords.find(text, 0); found.position < end;) {
    const std::size_t at = found.position;
    const std::size_t floor = at - std::min(at, kLongestLine / 2);
    const auto* newline = static_cast<const char*>(memrchr(text.data() + floor, '\n', at - floor));
    const std::size_t start = newline == nullptr ? floor : static_cast<std::size_t>(newline + 1 - text.data());
    const std::string_view window = text.substr(start, kLongestLine);
    const std::string_view line = window.substr(0, window.find('\n'));
    if (signatures.can_only_be_progress(line, found.keyword) && line.find('\x1b') == std::string_view::npos) {
      unread_work_.push_back(line);
    } else {
      read_work();
      count_up_to(line.data());
      read_line(text.substr(start), line.size());
    }
    found = keywords.find(text, start + line.size());
  }
  read_work();
  count_up_to(text.data() + end);
}

void LogScanner::count_up_to(const char* place) {
  if (place > counted_) {
    line_ += count_lines({counted_, place});
    counted_ = place;
  }
}

/// Of a stretch of work, only the last line matters, and that there are enough. So it is read from its end.
void LogScanner::read_work() {
  for (const std::string_view line : std::views::reverse(unread_work_)) {
    if (SignatureSet::all().is_progress(line)) {
      count_up_to(line.data());
      if (run_.follow_work(line_)) {
        break;
      }
    }
  }
  unread_work_.clear();
}

void LogScanner::read_line(std::string_view rest, std::size_t length) {
  const std::string_view line = rest.substr(0, length);
  Meaning meaning;
  if (line.find('\x1b') == std::string_view::npos) {
    meaning = meaning_of(rest, length);
  } else {
    const std::string cleaned = clean_paste(std::string(line));
    meaning = meaning_of(cleaned, std::min(cleaned.find('\n'), cleaned.size()));
  }
  if (!run_.follow(meaning.kind, meaning.entry, line_)) {
    return;
  }
  if (meaning.entry == nullptr) {
    if (meaning.card_is_starting != nullptr) {
      *meaning.card_is_starting = true;
    }
    return;
  }
  auto& [key, event] = *meaning.entry;
  if (++event.lines < kTimedLines || event.lines % kTimingSample == 0) {
    stamp(event, line, meaning.rank);
  }
  if (meaning.port == nullptr) {
    event.lines += meaning.repeats - 1;
    return;
  }
  const auto time = [&] { return time_of(line, facts_.last_date); };
  if (key.kind == EventKind::link_down) {
    meaning.port->went_down(*meaning.card_is_starting, time);
  } else {
    meaning.port->came_up(*meaning.card_is_starting, !key.pci.empty(), time);
    *meaning.card_is_starting = false;
  }
  meaning.link_down->link_downs = std::max(meaning.link_down->link_downs, meaning.port->link_downs());
  meaning.link_down->still_down = key.kind == EventKind::link_down;
}

LogScanner::Meaning LogScanner::meaning_of(std::string_view rest, std::size_t length) {
  blanked_.assign(rest.substr(0, length));
  blank_times_and_identifiers(blanked_);
  if (const auto cached = cache_.find(blanked_); cached != cache_.end()) {
    return cached->second;
  }
  const SignatureMatch match = SignatureSet::all().match(rest, length);
  LineFields fields;
  Meaning meaning;
  if (match.signature != nullptr) {
    const EventKind kind = match.signature->kind;
    if (kind != EventKind::progress && kind != EventKind::chatter && kind != EventKind::shutdown &&
        kind != EventKind::ready) {
      known_ = known_ || !is_known_by_form(kind);
      fields = fields_of(match.text, kind);
      meaning = meaning_of(key_of(match, fields, file_), fields);
    }
    meaning.kind = kind;
  }
  if (!match.read_later_lines && survives_blanking(match, fields, rest, blanked_)) {
    cached_bytes_ += length + sizeof(*cache_.begin());
    if (cached_bytes_ > kMostCachedBytes) {
      cache_.clear();
      cached_bytes_ = 0;
    }
    cache_.emplace(blanked_, meaning);
  }
  return meaning;
}

LogScanner::Meaning LogScanner::meaning_of(EventKey key, const LineFields& fields) {
  if (!key.host.empty() && !fields.rank.empty() && facts_.rank_hosts.size() < kMostEvents) {
    facts_.rank_hosts.emplace(fields.rank, key.host);
  }
  if (key.kind == EventKind::driver_started && !key.pci.empty() && starting_cards_.size() < kMostEvents) {
    return {.card_is_starting = &starting_cards_[key.host + key.pci]};
  }
  if (key.kind == EventKind::routine || key.kind == EventKind::driver_started) {
    return {};
  }
  Meaning meaning{.entry = &entry_for(key),
                  .repeats = std::max<std::int64_t>(parse_whole(fields.repeats).value_or(1), 1),
                  .rank = std::string(fields.rank)};
  if ((key.kind == EventKind::link_down || key.kind == EventKind::link_up) && ports_.size() < kMostEvents) {
    meaning.port = &ports_[join({std::string(fields.process), key.host, key.pci, key.port}, " ")];
    meaning.card_is_starting = &starting_cards_[key.host + key.pci];
    key.kind = EventKind::link_down;
    meaning.link_down = &entry_for(key).second;
  }
  return meaning;
}

LogScanner::Entry& LogScanner::entry_for(EventKey key) {
  const std::size_t events = facts_.events.size();
  if (events >= 2 * kMostEvents && !facts_.events.contains(key)) {
    key = {.kind = key.kind};
  } else if (events >= kMostEvents && !facts_.events.contains(key)) {
    key = {.kind = key.kind, .host = key.host, .pci = key.pci, .port = key.port};
  }
  return *facts_.events.try_emplace(std::move(key)).first;
}

void LogScanner::stamp(Event& event, std::string_view line, const std::string& rank) {
  const LineTime logged = time_of(line, facts_.last_date);
  const std::optional<double> time = logged.seconds;
  const std::int64_t episodes = event.episodes;
  const bool is_first = event.lines == 1;
  if (is_first || (time && event.last_time && std::abs(*time - *event.last_time) > kEpisodeGap.value)) {
    ++event.episodes;
  }
  event.last_time = time;
  event.last = evidence_of(file_, line_, line);
  add_to_bursts(event, logged.moment, event.episodes > episodes, facts_.events.size() < kFewEvents ? kMostBursts : 2);
  if (is_first) {
    event.first_time = time;
    event.first = event.last;
    event.rank = rank;
  }
}

}  // namespace weft
