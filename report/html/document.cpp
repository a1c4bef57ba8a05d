#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "report/html.hpp"

namespace weft {

const EmbeddedFiles& html_files();

namespace html {
namespace {

constexpr std::size_t kMostEvidence = 20;

/// Makes control characters and bad UTF-8 visible.
Json shown(const Json& value) {
  Json copy = value.is_text() ? Json(printable(value.text())) : Json();
  if (value.is_array()) {
    copy = Json::Array{};
    for (const Json& item : value.items()) {
      copy.push(shown(item));
    }
  } else if (value.is_object()) {
    copy = Json::Object{};
    for (const auto& [key, member] : value.members()) {
      copy.add(key, shown(member));
    }
  } else if (!value.is_text()) {
    copy = value;
  }
  return copy;
}

/// JSON that cannot end its script element, or open a comment in it.
std::string inert(const Json& value) { return replace_all(shown(value).dump(), "<", "\\u003c"); }

/// Writes the members of one JSON object, each on a line.
class Members {
 public:
  explicit Members(const Sink& sink) : sink_(sink) {}

  void value(std::string_view name, const Json& json) {
    open(name);
    sink_(inert(json));
  }

  template <typename Rows, typename Make>
  void list(std::string_view name, const Rows& rows, Make make) {
    open(name);
    sink_("[");
    std::string_view comma;
    for (const auto& row : rows) {
      sink_(std::exchange(comma, ","));
      sink_(inert(make(row)));
    }
    sink_("]");
  }

  /// Whole numbers, each as its step from the one before; `[step, count]` is a run of equal steps.
  template <typename Rows, typename Make>
  void column(std::string_view name, const Rows& rows, Make make) {
    open(name);
    std::string text;
    std::int64_t last = 0;
    std::int64_t step = 0;
    std::int64_t count = 0;
    const auto end_run = [&] {
      if (count > 0) {
        text += text.empty() ? "" : ",";
        text += count == 1 ? std::to_string(step) : fmt::format("[{},{}]", step, count);
      }
      count = 0;
    };
    for (const auto& row : rows) {
      const auto number = static_cast<std::int64_t>(make(row));
      if (number - last != step) {
        end_run();
      }
      step = number - std::exchange(last, number);
      ++count;
    }
    end_run();
    sink_("[");
    sink_(text);
    sink_("]");
  }

 private:
  void open(std::string_view name) { sink_(fmt::format("{}\n\"{}\":", std::exchange(comma_, ","), name)); }

  const Sink& sink_;
  std::string_view comma_;
};

/// -1 for none.
template <typename Id>
std::int64_t row_of(Id id) {
  return id == kNo<Id> ? -1 : std::int64_t{index_of(id)};
}

void write_page_devices(const Fabric& fabric, Members& out) {
  std::map<std::pair<DeviceKind, std::uint32_t>, std::size_t> indexes;
  Json::Array profiles;
  out.column("device.profile", fabric.devices, [&](const Device& device) {
    const auto [entry, is_new] = indexes.try_emplace({device.kind, device.profile}, profiles.size());
    if (is_new) {
      profiles.emplace_back(Json::Object{{"name", fabric.profile_name(device)},
                                         {"host", device.is_host()},
                                         {"model", fabric.model_name(device)},
                                         {"units", fabric.chassis(device).units},
                                         {"watts", fabric.chassis(device).watts}});
    }
    return entry->second;
  });
  out.value("profiles", profiles);
  out.list("names", fabric.devices, [](const Device& device) { return device.name; });
  out.column("device.state", fabric.devices, [](const Device& device) { return device.state; });
  out.column("device.rack", fabric.devices, [](const Device& device) { return row_of(device.rack); });
  out.column("device.unit", fabric.devices, [](const Device& device) { return device.unit; });
  out.column("device.firstPort", fabric.devices, [](const Device& device) { return device.ports.first; });
  out.column("device.ports", fabric.devices, [](const Device& device) { return device.ports.size(); });
  out.column("port.name", fabric.ports, [](const Port& port) { return row_of(port.name); });
  out.list("racks", fabric.racks, [](const Rack& rack) {
    return Json::Object{{"name", rack.name},
                        {"row", rack.row},
                        {"position", rack.position},
                        {"units", rack.limit.units},
                        {"watts", rack.limit.watts}};
  });
}

void write_page_links(const Fabric& fabric, Members& out) {
  const auto column = [&](std::string_view name, auto make) { out.column(name, fabric.links, make); };
  column("link.number", [](const Link& link) { return link.number; });
  column("link.a", [](const Link& link) { return row_of(link.a); });
  column("link.b", [](const Link& link) { return row_of(link.b); });
  column("link.gbps", [](const Link& link) { return link.speed.gbps; });
  column("link.state", [](const Link& link) { return link.state; });
  column("link.cable", [](const Link& link) { return link.cable; });
  column("link.leg", [](const Link& link) { return link.leg; });
  column("link.medium", [](const Link& link) { return link.medium; });
  column("link.mm", [](const Link& link) { return link.length.mm; });
  column("link.panels", [](const Link& link) { return row_of(link.panels); });
  column("link.label", [](const Link& link) { return row_of(link.label); });
  column("link.cableLabel", [](const Link& link) { return row_of(link.cable_label); });
  // How many rows back the link is whose fibre or leg this one shares.
  out.column("link.rides", fabric.links.ids(),
             [&](LinkId id) { return row_of(id) - row_of(fabric.run_of(fabric.links[id]).front()); });
  out.list("texts", fabric.texts, [](const std::string& text) { return text; });
  out.value("states", names_of<State>());
  out.value("media", names_of<Medium>());
}

void write_endpoints(const Fabric& fabric, Members& out) {
  const auto column = [&](std::string_view name, auto make) { out.column(name, fabric.endpoints, make); };
  column("endpoint.address", [](const Endpoint& endpoint) { return endpoint.address.address.bits; });
  column("endpoint.first", [](const Endpoint& endpoint) { return row_of(endpoint.link_ids[0]); });
  column("endpoint.second", [](const Endpoint& endpoint) { return row_of(endpoint.link_ids[1]); });
}

void write_findings(const Report& report, Members& out) {
  std::set<FindingId> ids;
  out.list("findings", *report.findings, [&](const Finding& finding) {
    ids.insert(finding.id);
    Json::Array evidence;
    for (std::size_t i = 0; i < std::min(finding.evidence.size(), kMostEvidence); ++i) {
      const Evidence& line = finding.evidence[i];
      evidence.emplace_back(Strings{line.file.empty() ? "" : Location{line.file, line.line}.text(), line.text});
    }
    return Json::Object{{"id", name_of(finding.id)},
                        {"severity", name_of(finding.severity)},
                        {"device", finding.device},
                        {"port", finding.port},
                        {"links", finding.links},
                        {"summary", finding.summary},
                        {"gist", finding.gist},
                        {"victim", finding.victim},
                        {"expected", finding.expected},
                        {"observed", finding.observed},
                        {"fix", finding.fix},
                        {"commands", finding.commands},
                        {"waived", finding.waived},
                        {"cause", finding.caused_by ? Json(*finding.caused_by) : Json()},
                        {"evidence", std::move(evidence)},
                        {"lines", finding.evidence.size()}};
  });
  Json::Array reasons;
  for (const FindingId id : ids) {
    reasons.emplace_back(Json::Array{name_of(id), kind_of(id).why});
  }
  out.value("reasons", reasons);
}

void write_report(const Report& report, Members& out) {
  out.value("kind", report.kind);
  out.value("name", report.name);
  out.value("headline", report.headline);
  out.value("taken", report.taken);
  out.value("warnings", report.warnings);
  out.value("comparison", report.comparison);
  out.value("acceptance", report.acceptance);
  out.value("simulation", report.simulation);
  out.list("figures", report.figures, [](const Figure& figure) {
    return Json::Object{{"label", figure.label}, {"value", figure.value}, {"note", figure.note}};
  });
  out.list("tables", report.tables, [](const Grid& table) {
    return Json::Object{{"title", table.title},
                        {"head", table.head},
                        {"rows", Json::Array(table.rows.begin(), table.rows.end())},
                        {"note", table.note}};
  });
  if (report.findings != nullptr) {
    write_findings(report, out);
  }
  if (report.repairs != nullptr) {
    out.list("repairs", *report.repairs, [](const Repair& step) {
      return Json::Object{{"action", name_of(step.action)},
                          {"from", Strings{step.from.device, step.from.port, step.from_place}},
                          {"to", Strings{step.to.device, step.to.port, step.to_place}},
                          {"link", step.link},
                          {"job", step.job},
                          {"rack", step.rack},
                          {"harmless", step.harmless}};
    });
  }
}

std::string joined_files(std::string_view ending) {
  std::string text;
  for (const auto& [name, content] : html_files()) {
    text += name.ends_with(ending) ? content : "";
  }
  return text;
}

/// How a Content-Security-Policy names the one script or style sheet that it lets run.
std::string policy_hash(std::string_view text) {
  std::array<unsigned char, 32> digest{};
  std::array<unsigned char, 45> base64{};
  if (EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_sha256(), nullptr) != 1) {
    throw Failure("OpenSSL offers no SHA-256, which the report needs");
  }
  const int size = EVP_EncodeBlock(base64.data(), digest.data(), static_cast<int>(digest.size()));
  return "'sha256-" + std::string(base64.begin(), base64.begin() + size) + "'";
}

}  // namespace

void write(const Report& report, const Sink& sink) {
  const std::string style = joined_files(".css");
  const std::string script = "'use strict';\n" + joined_files(".js") + "start();\n";
  sink(fmt::format(R"(<!DOCTYPE html>
<html lang="en-GB">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; script-src {}; style-src {}; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>weft report</title>
<style>{}</style>
<body>
<noscript>This report is drawn by its own script, so it needs JavaScript. It uses no network.</noscript>
<script type="application/json" id="report-data">{{)",
                   policy_hash(script), policy_hash(style), style));
  Members members(sink);
  write_report(report, members);
  sink("}</script>\n");
  if (report.fabric != nullptr) {
    sink(R"(<script type="application/json" id="fabric-data">{)");
    Members columns(sink);
    write_page_devices(*report.fabric, columns);
    write_page_links(*report.fabric, columns);
    write_endpoints(*report.fabric, columns);
    columns.column("port.paused", report.paused_percent, [](std::uint8_t percent) { return percent; });
    columns.column("device.unread", report.unread, [](bool is_unread) { return is_unread; });
    sink("}</script>\n");
  }
  sink("<script>" + script + "</script>\n</body>\n</html>\n");
}

void save(const Report& report, const Path& file) {
  std::string text;
  write(report, [&](std::string_view piece) { text += piece; });
  replace_file(file, text);
}

}  // namespace html
}  // namespace weft
