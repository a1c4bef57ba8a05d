#include "platforms/logs/signatures.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/required_words.hpp"

namespace weft {

const EmbeddedFiles& signature_files();

namespace {

constexpr std::size_t kLongestContext = 8192;

Strings keywords_of(const std::deque<Signature>& signatures, std::vector<std::size_t>& owners) {
  Strings keywords;
  for (std::size_t i = 0; i < signatures.size(); ++i) {
    const Signature& signature = signatures[i];
    for (std::string& word : required_words(signature.patterns.empty() ? "" : signature.patterns[0].expression)) {
      if (word.size() < Keywords::kShortest) {
        throw InputError(signature.where,
                         fmt::format("each alternative of the first 'match' needs {} fixed characters in a row, but "
                                     "one has only {}",
                                     Keywords::kShortest, quote(word)));
      }
      keywords.push_back(std::move(word));
      owners.push_back(i);
    }
  }
  return keywords;
}

bool is_plain_progress(const Signature& signature) {
  return signature.kind == EventKind::progress && signature.patterns.size() == 1;
}

Strings without_progress(const Strings& keywords, const std::vector<std::size_t>& owners,
                         const std::deque<Signature>& signatures) {
  Strings others;
  for (std::size_t i = 0; i < keywords.size(); ++i) {
    if (!is_plain_progress(signatures[owners[i]])) {
      others.push_back(keywords[i]);
    }
  }
  return others;
}

std::string_view with_later_lines(std::string_view rest, std::size_t length, int lines) {
  rest = rest.substr(0, length + kLongestContext);
  for (; lines > 0 && length < rest.size(); --lines) {
    length = std::min(rest.find('\n', length + 1), rest.size());
  }
  return rest.substr(0, length);
}

/// Adds what a pattern captures in `text`, which it is known to match.
void capture(const Pattern& pattern, std::string_view text, SignatureMatch& match) {
  const Pattern::Groups groups = pattern.find(text).value();
  const auto end = static_cast<std::size_t>(groups[0].data() - text.data()) + groups[0].size();
  match.text = {text.data(), std::max(match.text.size(), end)};
  for (const auto& [index, name] : pattern.group_names()) {
    if (groups[index].empty()) {
      continue;
    }
    if (match.detail.empty() || name == "detail") {
      match.detail = groups[index];
    }
    if (name != "detail") {
      match.fields[parse_name<EventField>(name).value()] = groups[index];
    }
  }
}

}  // namespace

const Pattern& SignaturePattern::compiled() const {
  std::call_once(once_, [&] { compiled_.emplace("(?i)" + expression); });
  return *compiled_;
}

SignatureSet::SignatureSet(const EmbeddedFiles& files)
    : signatures_(read_signatures(files)),
      words_(keywords_of(signatures_, owners_)),
      keywords_(words_),
      other_keywords_(without_progress(words_, owners_, signatures_)) {
  for (const Signature& signature : signatures_) {
    if (is_plain_progress(signature)) {
      progress_.push_back(&signature);
    }
  }
}

const SignatureSet& SignatureSet::all() {
  static const SignatureSet kAll(signature_files());
  return kAll;
}

SignatureMatch SignatureSet::match(std::string_view rest, std::size_t length) const {
  const std::string_view line = rest.substr(0, length);
  std::vector<std::size_t> candidates = keywords_.all_in(line);
  for (std::size_t& candidate : candidates) {
    candidate = owners_[candidate];
  }
  std::sort(candidates.begin(), candidates.end());
  candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());
  SignatureMatch match{.text = line};
  const auto fits = [&](const SignaturePattern& pattern) {
    match.read_later_lines = match.read_later_lines || pattern.later_lines > 0;
    return pattern.compiled().is_in(with_later_lines(rest, length, pattern.later_lines));
  };
  for (const std::size_t index : candidates) {
    const Signature& signature = signatures_[index];
    if (std::all_of(signature.patterns.begin(), signature.patterns.end(), fits)) {
      match.signature = &signature;
      for (const SignaturePattern& pattern : signature.patterns) {
        if (pattern.later_lines > 0 || !pattern.compiled().group_names().empty()) {
          capture(pattern.compiled(), with_later_lines(rest, length, pattern.later_lines), match);
        }
      }
      break;
    }
  }
  return match;
}

bool SignatureSet::can_only_be_progress(std::string_view line, std::size_t keyword) const {
  return is_plain_progress(signatures_[owners_[keyword]]) &&
         other_keywords_.find(line, 0).position == std::string_view::npos;
}

bool SignatureSet::is_progress(std::string_view line) const {
  return std::ranges::any_of(progress_,
                             [&](const Signature* each) { return each->patterns[0].compiled().is_in(line); });
}

}  // namespace weft
