#include "base/csv_writer.hpp"
#include "base/encoding.hpp"
#include "base/host_list.hpp"
#include "base/json.hpp"
#include "base/yaml.hpp"
#include "tests/support/support.hpp"

namespace weft::test {
using namespace std::string_literals;

TEST_CASE("speeds are read as people write them") {
  for (const char* text : {"200G", "200g", "200 Gbps", "200GbE", "200 Gb/s", "0.2T", "200000M"}) {
    CHECK(parse_speed(text).value_or(Speed{}).gbps == 200);
  }
  for (const char* text : {"", "200", "G", "-200G", "2.5G", "200Gx", "1e3G", "99999999999G"}) {
    CHECK_FALSE(parse_speed(text));
  }
}

TEST_CASE("saved files decode to the same text") {
  const std::string clean = "a\xc3\xa9\nb\n";
  for (const std::string& saved : {"\xef\xbb\xbf" + clean, "a\xc3\xa9\r\nb\r"s, "a\xe9\nb\n"s,
                                   "\xff\xfe\x61\0\xe9\0\r\0\n\0\x62\0\n\0"s, "\xfe\xff\0\x61\0\xe9\0\n\0\x62\0\n"s}) {
    CAPTURE(printable(saved));
    CHECK(decode_text(saved, "f") == clean);
  }
  CHECK(decode_text("a\0\r\0\n\0b\0"s, "f") == "a\nb");
  CHECK(decode_text("\0a\0\n\0b"s, "f") == "a\nb");
  CHECK(decode_text("", "f").empty());
  CHECK(refusal([] { decode_text("\xff\xfe\x61\0\n\0\x62"s, "f"); }) ==
        "f:2: this is not text, or it is cut short | save the file as UTF-8");
  CHECK(refusal([] { decode_text("a,1\nb," + std::string(512, '\0') + "9\n", "f"); }).starts_with("f:2: this is not"));
}

TEST_CASE("one character outside ASCII stays exact, however short the file") {
  for (const std::string character : {"\u00b5", "\u00b0", "\u00e9", "\u2013", "\u2501", "\u279c", "\u65e5"}) {
    for (const std::string& text : {character, "3" + character + "s\n", "the link to the spine is down " + character}) {
      CHECK(decode_text(text, "f") == text);
    }
  }
  CHECK(decode_text("3\xb5s,1\xa0Z\xfcrich\n", "f") == "3\u00b5s,1 Z\u00fcrich\n");
  CHECK(decode_text("ports:\u00a016", "f") == "ports: 16");
}

TEST_CASE("a stray byte costs nothing else") {
  for (int byte = 0x80; byte <= 0xff; ++byte) {
    const std::string text = "\u2501 caf\u00e9\n" + std::string(1, static_cast<char>(byte)) + "rx_crc: 5\n";
    CHECK(decode_text(text, "f") == text);
  }
}

TEST_CASE("bytes of an encoding that libmagic cannot name stay as they are") {
  CHECK(decode_text("a \x96 b\r\n", "f") == "a \x96 b\n");
  CHECK(decode_text("\0\x61\0\xe9\0\n\0\x62\0\n"s, "f") == "a\xe9\nb\n");
}

TEST_CASE("a file decodes the same wherever its pieces end") {
  for (const std::string& saved : {"\xff\xfe\x61\0\r\0\n\0\x3d\xd8\0\xde\r\0\r\0\n\0"s, "a\r\0\n\U0001f600\r\r\n"s}) {
    for (std::size_t cut = 0; cut <= saved.size(); ++cut) {
      TextDecoder decoder(saved);
      std::string text(decoder.decode(std::string_view(saved).substr(0, cut)));
      text += decoder.decode(std::string_view(saved).substr(cut));
      CHECK(text == "a\n\U0001f600\n\n");
    }
  }
}

TEST_CASE("text cannot drive a terminal or a shell") {
  CHECK(printable("a\xe2\x80\xaez \xe2\x80\x94") ==
        "a\\xe2\\x80\\xaez \xe2\x80\x94");  // NOLINT(misc-misleading-bidirectional)
  CHECK(printable("\x1b[2Jok \xc3\xa9\xc2\x9b\xff") == "\\x1b[2Jok \xc3\xa9\\xc2\\x9b\\xff");
  CHECK(shell_word("a b'$(x)") == "'a b'\\''$(x)'");
}

TEST_CASE("host lists expand and fold") {
  CHECK(join(expand_host_list("gpu[08-10,3], r[1-2]n[1-2],solo", {}), " ") ==
        "gpu08 gpu09 gpu10 gpu3 r1n1 r1n2 r2n1 r2n2 solo");
  CHECK(fold_host_list({"b", "a10", "a9", "a12", "c01", "c02"}) == "a[9-10,12],b,c[01-02]");
  for (const char* list :
       {"a[2-1]", "a[1-", "a[x]", "a]", "", "a/b", "-a", "a[1-9223372036854775807]", "a[1-999]b[1-999]"}) {
    CAPTURE(list);
    CHECK_FALSE(refusal([&] { expand_host_list(list, {}); }).empty());
    CHECK_FALSE(refusal([&] { check_host_list(list, {}); }).empty());
  }
}

TEST_CASE("a host list holds just the names that it expands to") {
  const Strings candidates = expand_host_list("n[0-130],n[00-13],n[1-3]x[0-12],n,solo,sol", {});
  for (const char* list : {"n[08-10,3]", "n[1-12][1-2]", "solo, n[1-2]x[9-11]"}) {
    CAPTURE(list);
    const Strings names = expand_host_list(list, {});
    const auto is_misjudged = [&](const std::string& name) {
      return host_list_holds(list, name) != (std::ranges::count(names, name) > 0);
    };
    CHECK(std::ranges::count_if(candidates, is_misjudged) == 0);
  }
}

TEST_CASE("prefixes slice and widen") {
  const Prefix pool = parse_prefix("10.0.0.0/16").value_or(Prefix{});
  CHECK(pool.slice(2, 3).text() == "10.0.128.0/18");
  CHECK(pool.widened_to(pool.address + 0x20000).text() == "10.0.0.0/14");
  CHECK(Prefix{{0}, 0}.overlaps(pool));
  CHECK_FALSE(parse_prefix("10.0.0.010/8"));
}

TEST_CASE("YAML merges keys, and the mapping's own win") {
  const YamlNode root = parse_yaml("a: &x {p: 1, q: 2}\nb:\n  <<: *x\n  q: 3\n---\n", "f");
  const auto& merged = root.children.at(1).children;
  REQUIRE(merged.size() == 2);
  CHECK(merged[0].key + merged[0].text + merged[1].key + merged[1].text == "q3p1");
  CHECK(refusal([] { parse_yaml("a: &x [*x]", "f"); }) == "f:1: this alias refers to the value that holds it");
}

TEST_CASE("JSON keeps order, survives bad UTF-8 and limits depth") {
  const std::string text = R"({"b": [1, 2.5, null, true], "a": {"x": "\n"}})";
  CHECK(parse_json(text, "f").dump() == text);
  CHECK(Json("\xff").dump() == R"("\ufffd")");
  CHECK(Json("A\x7f\n\\uAB\"\x1b\u00e9\U0001F469").dump() == R"("A\u007f\n\\uAB\"\u001b\u00e9\ud83d\udc69")");
  CHECK(refusal([] { parse_json(std::string(100'000, '['), "f"); }) ==
        "f: nesting is deeper than the limit of 64 levels");
  CHECK(refusal([] { parse_json("{\n\"a\": [1,\n", "f"); }) == "f:3: the JSON is cut short");
}

TEST_CASE("YAML output quotes what a reader could mistake") {
  const Json value = parse_json(R"({"on": ["11:11", "no", "3", "swp1", "10.0.0.1/31", {"a": {}, "b": 1}]})", "f");
  CHECK(value.yaml() ==
        "\"on\":\n  - \"11:11\"\n  - \"no\"\n  - \"3\"\n  - swp1\n  - 10.0.0.1/31\n  - a: {}\n    b: 1\n");
}

TEST_CASE("no CSV cell is a formula") {
  std::string out;
  const Sink sink = [&](std::string_view piece) { out += piece; };
  const CsvWriter csv(sink, {"=1+1", " @x", "a;=b", "say \"-\"", "-"});
  CHECK(out == "'=1+1,' @x,\"a;=b\",\"say \"\"-\"\"\",'-\n");
}

}  // namespace weft::test
