#include "watch/drained_plan.hpp"

#include <doctest/doctest.h>

#include "tests/support/support.hpp"

namespace weft {
namespace {

/// A watch's rounds over a record of drains that the test sets.
struct DrainRounds {
  Plan plan = test::zcube(4, 2, 4);
  const Link& link = plan.fabric.links[LinkId{0}];
  std::string subject = plan.fabric.device_of(link.b).name;
  DrainsNow record;
  DrainedPlan drained{plan, [this] { return record; }};

  /// How a round takes the link and its switch's drift, if the record becomes `after` while it collects.
  std::string round(const DrainsNow& after) {
    drained.look();
    record = after;
    const Fabric& fabric = drained.look().fabric;
    std::vector<Finding> findings{{.id = FindingId::config_drift, .device = subject},
                                  {.id = FindingId::config_drift, .device = "another"},
                                  {.id = FindingId::route_missing, .device = "another"}};
    drained.excuse_transients(findings);
    drained.advance();
    CHECK(findings[1].severity == Severity::error);
    CHECK(findings[2].severity == findings[0].severity);
    return std::string(fabric.in_service(fabric.links[LinkId{0}]) ? "in service" : "drained") +
           (findings[0].severity == Severity::info ? ", excused" : "");
  }
};

TEST_CASE_FIXTURE(DrainRounds,
                  "watch excuses drift and routes only while a drain or an undrain is within a round's view") {
  for (const std::string& name : {subject, plan.fabric.link_id(link)}) {
    const DrainsNow at_rest{.drains = {{name}}};
    const DrainsNow changing{.drains = {{name}}, .is_changing = true};
    CHECK(round({}) == "in service");
    CHECK(round(changing) == "drained, excused");
    CHECK(round(at_rest) == "drained, excused");
    CHECK(round(at_rest) == "drained, excused");
    CHECK(round(at_rest) == "drained");
    CHECK(round(changing) == "drained, excused");
    CHECK(round({}) == "drained, excused");
    CHECK(round({}) == "drained, excused");
    CHECK(round({}) == "in service");
  }
}

}  // namespace
}  // namespace weft
