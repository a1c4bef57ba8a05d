#pragma once

#include "analysis/routes/reliance.hpp"
#include "analysis/routes/turns.hpp"
#include "analysis/routes/twins.hpp"
#include "model/proof.hpp"

namespace weft::routes {

/// The routes of the undamaged graph, which every scenario starts from.
struct Baseline {
  explicit Baseline(const Graph& graph) : turns(graph) {}

  /// A row for each destination, and the same with a row for each switch. With `reliance`, the first has its
  /// rows and the second is empty.
  std::vector<Best> by_destination;
  std::vector<std::uint8_t> lengths_by_switch;
  /// As if every switch with a route had traffic for it, so that they cover any switch that a failure draws in.
  Turns turns;
  bool cyclic = false;
  /// Destinations that some sender lacks a route for even now. Any failure may change their fate.
  std::vector<std::uint32_t> irregular;
  /// Only where every scenario is a single failure.
  std::optional<Reliance> reliance;
  /// By destination, the first of its twins. Empty unless one may stand for the rest when a switch fails.
  std::vector<std::uint32_t> first_twin;
};

struct Verdict {
  bool unreachable = false;
  bool deadlock = false;
  /// Of the paths that were looked at.
  int max_switches = 0;
  /// Router ids decided a route that the failures changed, so the same failures of twins may end otherwise.
  bool met_tie = false;
};

/// Judges one set of failures after another. Each thread needs its own.
class Prover {
 public:
  explicit Prover(const Graph& graph);

  /// Works out some destinations with no failures, into `baseline`'s rows and into this prover's own totals.
  void survey(const std::vector<Stop>& run, Baseline* baseline);
  /// Adds those totals to the whole.
  void hand_over(Baseline& baseline, Turns& real_turns, RouteProof& proof);

  /// Works out the remnants of `baseline.reliance`, after every `hand_over`.
  void survey_remnants(Baseline& baseline);

  /// Looks only at the routes that the failures touch.
  Verdict screen(const Baseline& baseline, const Failures& failures);
  /// Works out every route afresh, and names what is wrong.
  RouteFaults examine(const Failures& failures);

  [[nodiscard]] std::vector<Hop> hops_of(const std::vector<ArcId>& arcs) const;

 private:
  [[nodiscard]] int senders(const Destination& destination, Node node) const;
  /// The switches that a sender's traffic crosses from `node`, or 0 if a branch is dropped.
  int crossing(Node node);
  /// The addresses that enter at `node` and are cabled to the destination.
  std::vector<EndpointId> stranded(const Destination& destination, Node node);
  void add_turns_from(const Destination& destination, Node node, Turns& turns, const Turns* known);
  /// Adds the turns that real senders' traffic takes.
  void trace(const Destination& destination, Turns& turns);
  /// The same after `Bgp::follow_twin`, for the turns that the last destination's traffic did not take.
  void retrace(const Destination& destination);
  /// Counts and stores the routes that have just converged.
  void take_stock(std::uint32_t index, Baseline* baseline);
  /// The addresses whose traffic enters at one of these switches and is lost, each with the switch that drops it.
  std::map<EndpointId, Node> lost_sources(const Destination& destination, std::span<const Node> entries);
  /// How many those are, by all that they depend on: the switches, the destination's zones, and its origins' islands.
  using LossCounts = std::map<std::array<std::vector<std::uint32_t>, 3>, std::int64_t>;
  void count_losses(const Destination& destination, LossCounts& known, RouteFaults& faults);
  void screen_node(const Destination& destination, Node node, const Baseline& baseline, Verdict& verdict);
  void screen_whole(const Destination& destination, const Baseline& baseline, Verdict& verdict);
  /// Screens the routes of one row that change from the baseline. False, with nothing done, if they are too many.
  bool screen_changes(const Destination& destination, std::uint32_t row, std::span<const Shaken> shaken,
                      const Baseline& baseline, Verdict& verdict);
  void screen_remnant(const Destination& remnant, std::span<const Shaken> shaken, const Baseline& baseline,
                      Verdict& verdict);
  /// The routes that may have used a lost arc.
  [[nodiscard]] std::vector<Shaken> over_lost_arcs(const Baseline& baseline) const;
  /// Converges and traces each destination that is left, until `done` says so.
  template <typename Done>
  void trace_all(Done done);

  const Graph& graph_;
  Damage damage_;
  Bgp bgp_;
  Turns turns_;
  Turns possible_turns_;
  RouteProof totals_;
  std::vector<std::uint32_t> irregular_;
  std::vector<std::pair<ArcId, std::uint32_t>> relayed_;
  std::vector<Node> shaken_nodes_;
  /// By zone, the switches whose turns the last `trace` added.
  std::vector<std::vector<Node>> traced_;
};

}  // namespace weft::routes
