#pragma once

// What a problem is to the checker. stated.hpp makes this from a problem as a user states it.

#include "tacet/check/layout.hpp"
#include "tacet/check/state.hpp"

namespace tacet::check {

class Expansion;
class Space;

// One step of a real machine, just taken. It is worked out once for each state of the node and event, so it
// must depend on nothing else.
struct Observation {
  const Event& event;
  const AnyMachine& machine;
  const Site& site;
  const AnyOut& out;
  // The node afterwards, but for its record, which is still as before.
  Surroundings& node;
  Transition& transition;
  Space& space;

  // For the lists of what happened and what never did.
  void note(std::string_view what) const;
  // An effect, as a scenario shows it after the node's name: "granted".
  void say(std::string_view words) const;
  // Sends a basic message that carries the machine's tag.
  void send_basic(NodeId to, std::uint32_t mark, const Codec& codec, wire::Bytes tag) const;
};

// Many threads call these at once, except where it says otherwise.
class Rules {
 public:
  virtual ~Rules() = default;

  // Adds every move from `expansion.now`, in the same order each time, and judges that state.
  virtual void add_moves(Expansion& expansion) const = 0;
  // Takes the steps that come before the search, as one move that has been begun.
  virtual void prepare(Expansion& /*expansion*/) const {}

  // One thread at a time calls these three. What they throw is a violation.
  // Brings the node's record up to date, and says what the step did.
  virtual void observe(const Observation& /*step*/) const {}
  virtual Record after_crash(const Record& /*record*/) const { return {}; }
  virtual std::unique_ptr<Summary> summarize(const AnyMachine& /*machine*/, const Site& /*site*/) const {
    return nullptr;
  }

  // Called at the end of a move for each of its transitions that has a report. It may blame the move.
  virtual void judge(Expansion& /*expansion*/, const Transition& /*transition*/) const {}
  // Whether a node that is up can take a message that is not basic now. If not, the message waits.
  virtual bool listens(const Local& /*node*/) const { return true; }
  // With Layout::filtered: whether a message that is sent in `state` enters the network at all.
  virtual bool carries(const State& /*state*/, const Envelope& /*envelope*/) const { return true; }
  // Whether a message in flight can matter only by arriving, which the reduction relies on.
  virtual bool can_only_arrive(const State& /*state*/) const { return true; }
  // Asked after a search: whether any judge has read the messages that the reduction drops.
  virtual bool read_messages() const { return false; }

  // What a search should come across, for Expansion::saw(). A pass without one of the first `required` is
  // empty.
  virtual std::vector<std::string> events() const { return {}; }
  virtual std::size_t required_events() const { return 0; }
  // Whether add_moves() ever calls Expansion::awaits(), and the explanation of a fair cycle that keeps a
  // goal.
  virtual bool has_goals() const { return false; }
  virtual std::string starved(unsigned /*goal*/) const { return {}; }

  // Completes a node's view in a trace, which has its variables.
  virtual void show(const Local& /*node*/, const AnyMachine& /*machine*/, const Site& /*site*/,
                    model::Trace::View& /*view*/) const {}
  // Rewrites a command or an effect of a scenario. An effect that becomes empty is left out.
  virtual std::string reword(std::string line) const { return line; }
};

// The one model: real machines that send to each other over links, under a problem's rules.
std::unique_ptr<Model> make_network(Layout layout, std::unique_ptr<Rules> rules);

}  // namespace tacet::check
