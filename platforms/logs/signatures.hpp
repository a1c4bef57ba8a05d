#pragma once

// The wordings of log messages. They are data, in the *.signatures files beside this one; README.md has the format.

#include <array>
#include <deque>
#include <mutex>

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/keywords.hpp"
#include "base/pattern.hpp"
#include "model/event_kinds.hpp"

namespace weft {

/// A signature may capture a number with this many significant digits, but may not test its value.
inline constexpr int kLongNumber = 5;
/// The same holds for a number of any length after one of these words, which label queues, requests and sizes.
inline constexpr std::array<std::string_view, 12> kIdentifierLabels{"ci",  "cqn",   "qn",   "qpn", "qp",  "QP",
                                                                    "wqe", "wr_id", "wrid", "len", "pid", "addr"};

/// A regular expression that a message must match. It is compiled when a line first needs it.
class SignaturePattern {
 public:
  SignaturePattern(std::string text, int lines) : expression(std::move(text)), later_lines(lines) {}
  [[nodiscard]] const Pattern& compiled() const;

  const std::string expression;
  /// How many of the following lines it sees too.
  const int later_lines;

 private:
  mutable std::once_flag once_;
  mutable std::optional<Pattern> compiled_;
};

/// One wording of an event.
struct Signature {
  EventKind kind{};
  Location where{};
  /// All must match.
  std::deque<SignaturePattern> patterns{};
  std::string example{};
  /// What the example's named groups capture, as "name=text; name=text".
  std::string gives{};
};

/// What a line turned out to be. Its views refer into the log.
struct SignatureMatch {
  /// Null if none fits.
  const Signature* signature = nullptr;
  /// The group named "detail", or else the first field.
  std::string_view detail{};
  std::map<EventField, std::string_view> fields{};
  /// The line, with those after it that the signature took.
  std::string_view text{};
  /// Whether the answer depends on the lines after this one.
  bool read_later_lines = false;
};

/// Signatures in the order of their files' names and their lines. Of those that fit a line, the first counts.
class SignatureSet {
 public:
  /// Those that are built in.
  static const SignatureSet& all();
  /// Throws InputError at a line that is not in the format.
  explicit SignatureSet(const EmbeddedFiles& files);

  [[nodiscard]] const std::deque<Signature>& signatures() const { return signatures_; }
  /// Every line that a signature can match has one of these.
  [[nodiscard]] const Keywords& keywords() const { return keywords_; }
  /// `rest` starts with the line, which is `length` long.
  [[nodiscard]] SignatureMatch match(std::string_view rest, std::size_t length) const;
  /// Whether no signature but those of progress can match a line, which has this keyword. Most known lines of a long
  /// run are such.
  [[nodiscard]] bool can_only_be_progress(std::string_view line, std::size_t keyword) const;
  /// The same as `match` for such a line, but quicker.
  [[nodiscard]] bool is_progress(std::string_view line) const;

 private:
  std::deque<Signature> signatures_;
  /// Each keyword, and its signature.
  std::vector<std::size_t> owners_;
  Strings words_;
  Keywords keywords_;
  /// Those of `keywords_` that belong to other signatures than progress.
  Keywords other_keywords_;
  std::vector<const Signature*> progress_;
};

/// Parses the files' text. Throws InputError.
std::deque<Signature> read_signatures(const EmbeddedFiles& files);

}  // namespace weft
