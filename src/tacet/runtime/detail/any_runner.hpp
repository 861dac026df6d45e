#pragma once

// The part of a Runner that does not depend on its machine's type. It can also play the world of a problem.

#include <chrono>
#include <memory>
#include <optional>

#include "tacet/machine/detail/any_problem.hpp"
#include "tacet/protocol/termination/detail/stall_report.hpp"
#include "tacet/transport/transport.hpp"

namespace tacet {

// The same on every rank.
struct RunnerOptions {
  // With Needs::links: the neighbours of each rank. By default every two ranks have a link.
  std::vector<std::vector<NodeId>> neighbours{};
  // With Needs::quorums: which construction.
  std::string quorums = "billiard";
  // The real length of a timer's tick.
  std::chrono::duration<double> tick = std::chrono::milliseconds(1);
};

namespace runtime {

// How a node picks among the inputs that its problem offers.
struct Choices {
  std::uint64_t seed = 1;
  // How many it takes of those that are neither obligatory nor limited.
  std::uint64_t optional_inputs = 0;
};

struct RunOutcome {
  // The first property that failed, if one did.
  std::optional<Property::Kind> broken;
  std::string why;
  std::uint64_t inputs = 0;
  std::uint64_t messages = 0;
  std::vector<Variables> nodes;
};

class AnyRunner {
 public:
  // With `choices` it plays the world: it gives the inputs, and a broken invariant is a violation for
  // judge().
  AnyRunner(Transport& transport, Specification specification, const RunnerOptions& options,
            std::optional<Choices> choices = {});
  AnyRunner(const AnyRunner&) = delete;
  AnyRunner& operator=(const AnyRunner&) = delete;
  ~AnyRunner();

  void give(AnyRef input);
  void wait();
  std::optional<StallReport> wait_for(std::chrono::duration<double> timeout);
  const AnyMachine& machine() const;

  // Collective, once all is quiet. Rank 0 gathers the machines, and judges `always` and `eventually`. An
  // `always` that reads one node has been judged after each step too. The other ranks learn only `broken`.
  RunOutcome judge();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace runtime
}  // namespace tacet
