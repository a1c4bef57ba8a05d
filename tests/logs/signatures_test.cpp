#include "platforms/logs/signatures.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/file_tree.hpp"
#include "base/required_words.hpp"
#include "base/scan.hpp"
#include "tests/support/support.hpp"

namespace weft::test {
namespace {

SignatureMatch match_first_line(const SignatureSet& set, std::string_view text) {
  return set.match(text, std::min(text.find('\n'), text.size()));
}

/// In the form of `Signature::gives`. The detail is left out where it only repeats a field.
std::string captures_of(const SignatureMatch& match) {
  Strings captures;
  bool has_own_detail = !match.detail.empty();
  for (const auto& [field, text] : match.fields) {
    captures.push_back(name_of(field) + "=" + std::string(text));
    has_own_detail = has_own_detail && text != match.detail;
  }
  if (has_own_detail) {
    captures.insert(captures.begin(), "detail=" + std::string(match.detail));
  }
  return join(captures, "; ");
}

std::string signature_error(std::string_view text) {
  try {
    const SignatureSet set({{"test.signatures", text}});
  } catch (const InputError& error) {
    return error.text();
  }
  return "";
}

template <typename Enum>
void check_names_against_header(const std::string& type) {
  const std::string header = read_text(Path(WEFT_SOURCE) / "model/event_kinds.hpp", kMiB);
  const std::size_t start = header.find("enum class " + type);
  const Pattern enumerator(R"(^  (\w+),)");
  Strings declared;
  for (const auto line : split(std::string_view(header).substr(start, header.find("};", start) - start), '\n')) {
    if (enumerator.is_in(line)) {
      declared.emplace_back(enumerator.group(line));
    }
  }
  CHECK(join(declared, " ") == join(names_of<Enum>(), " "));
}

TEST_CASE("each log signature is the first to match its example, and captures what it says") {
  const SignatureSet& set = SignatureSet::all();
  REQUIRE_FALSE(set.signatures().empty());
  for (const Signature& signature : set.signatures()) {
    const SignatureMatch match = match_first_line(set, signature.example);
    CHECK((match.signature == nullptr ? "no match" : match.signature->where.text()) == signature.where.text());
    INFO(signature.where.text());
    CHECK(captures_of(match) == signature.gives);
  }
}

TEST_CASE("each log signature compiles, names known fields and tests no long number") {
  const Pattern long_number(fmt::format(R"([1-9]\d{{{0}}}|0x0*[1-9a-f][0-9a-f]{{{0}}})", kLongNumber - 1));
  for (const Signature& signature : SignatureSet::all().signatures()) {
    INFO(signature.where.text());
    for (const SignaturePattern& pattern : signature.patterns) {
      CHECK_FALSE(long_number.is_in(pattern.expression));
      for (const auto& [index, name] : pattern.compiled().group_names()) {
        CHECK((name == "detail" || parse_name<EventField>(name)));
      }
    }
  }
}

TEST_CASE("the lines that fill the log of a healthy job have no keyword") {
  for (const std::string_view line : {"h:1:2 [0] NCCL INFO Channel 01/0 : 0[0] -> 1[1] via P2P/CUMEM",
                                      "h:1:2 [0] NCCL INFO Trees [0] 1/-1/-1->0->-1"}) {
    CHECK(SignatureSet::all().keywords().all_in(line).empty());
  }
}

TEST_CASE("each kind of event has a log signature") {
  const auto& signatures = SignatureSet::all().signatures();
  for (const std::string& name : names_of<EventKind>()) {
    CAPTURE(name);
    CHECK(std::any_of(signatures.begin(), signatures.end(),
                      [&](const auto& each) { return name_of(each.kind) == name; }));
  }
}

TEST_CASE("the names of log events and fields are those of their enums") {
  check_names_against_header<EventKind>("EventKind");
  check_names_against_header<EventField>("EventField");
}

TEST_CASE("a fault in a file of log signatures is refused at its line") {
  CHECK(signature_error("event: flush\nmatch: flushed\n").empty());
  CHECK(contains(signature_error("\nevent: flsh\n"), "test.signatures:2"));
  CHECK(contains(signature_error("match: flushed\n"), "expected 'event:'"));
  CHECK(contains(signature_error("event: flush\nmatch: {{absent}}\n"), "'absent' is not defined"));
  CHECK(contains(signature_error("event: flush\nthen 1: flushed\n"), "'then' cannot stand here"));
  CHECK(contains(signature_error("event: flush\nmatch: flushed|wr \\d+\n"), "has only 'wr '"));
  CHECK(contains(signature_error("event: flush\n"), "has only ''"));
}

TEST_CASE("the words that a log pattern requires are derived from it") {
  const auto required = [](std::string_view expression) { return join(required_words(expression), "|"); };
  CHECK(required(R"(\bLink (?:is )?Down)") == "link down|link is down");
  CHECK(required(R"(mlx\d.*health compromised)") == "health compromised");
  CHECK(required(R"(colou?rs*)") == "color|colour");
  CHECK(required(R"(a(?P<name>bc|de)[_-]\.)") == "abc_.|abc-.|ade_.|ade-.");
  CHECK(required(R"(ab+c[a-z]xy{0,2}[^\]]z)") == "a");
  CHECK(required(R"((?:longest.*word)?end)") == "end");
  CHECK(required(R"(fault|a fault|\w+ing)") == "ing|fault");
  CHECK(required(R"(fault|\d+)").empty());
}

}  // namespace
}  // namespace weft::test
