#pragma once

// One rank of any correct program that uses a Detector. It makes the calls that runtime::Scope passes on, on
// the same machines, and keeps its own account of its work, by which their verdicts are judged.

#include <array>

#include "tacet/machine/problem.hpp"
#include "tacet/protocol/termination/phases.hpp"

namespace tacet::problem::phases {

using termination::Phases;

enum class Verb : std::uint8_t { rest, send, receive, advance, hold, release, poll, spawn, quit, depart };
inline constexpr std::array<std::string_view, 10> verbs{"rest",    "send", "receive", "advance", "hold",
                                                        "release", "poll", "spawn",   "quit",    "depart"};

struct Arguments {
  bool nested = false;
  // Not given where there is only one.
  std::optional<std::uint32_t> worker{};
  NodeId peer = 0;
  // Of a message that is received.
  std::uint32_t phase = 0;
  TACET_FIELDS(nested, worker, peer, phase);
};

// "send -> 1 worker=0"
std::string words_for(Verb verb, const Arguments& arguments);

template <Verb verb>
struct Call : Arguments {
  static constexpr std::string_view kind = verbs[static_cast<std::size_t>(verb)];
  friend std::string to_text(const Call& call) { return words_for(verb, call); }
};

// The program's use of one Detector.
struct Scope {
  struct Thread {
    termination::Worker worker;
    bool busy = true;
    bool owed_verdict = false;
    // The senders of the messages that it has yet to count, in order, if it does not merge them.
    std::vector<NodeId> uncounted{};
    TACET_FIELDS(worker, busy, owed_verdict, uncounted);
  };

  Phases detector;
  std::vector<Thread> threads;
  std::uint32_t phase = 0;
  std::uint32_t holds = 0;
  // Each coming to rest contributes 1 to a sum: in this phase, and in the one before.
  std::uint32_t rests = 0;
  std::uint32_t earlier_rests = 0;
  // The program has made no call since the verdict.
  bool just_ended = false;
  // A verdict has come while this rank had work.
  bool cut_short = false;
  TACET_FIELDS(detector, threads, phase, holds, rests, earlier_rests, just_ended, cut_short);
};

class Program {
 public:
  struct Work {
    static constexpr std::string_view kind = "work";
    static constexpr bool basic = true;
    bool nested = false;
    std::uint32_t phase = 0;
    TACET_FIELDS(nested, phase);
  };
  struct Control {
    static constexpr std::string_view kind = "control";
    bool nested = false;
    Phases::Message message;
    TACET_FIELDS(nested, message);
    friend std::string to_text(const Control& control) {
      return describe(control.message) + (control.nested ? " nested" : "");
    }
  };
  using Message = std::variant<Work, Control>;
  using Out = tacet::Out<Message>;
  using Input = std::variant<Call<Verb::rest>, Call<Verb::send>, Call<Verb::receive>, Call<Verb::advance>,
                             Call<Verb::hold>, Call<Verb::release>, Call<Verb::poll>, Call<Verb::spawn>,
                             Call<Verb::quit>, Call<Verb::depart>>;

  struct Plan {
    Phases::Setup detector;
    std::uint32_t phases = 1;
    std::uint32_t workers = 1;
    // Each phase holds one phase of a nested scope.
    bool nested = false;
    bool one_tag = false;
    bool merges_receipts = true;
    // Whether detectors greet at first and depart at last. Those messages multiply the states.
    bool greets = false;
    // The calls that the program never makes.
    std::vector<Verb> unused;
  };

  enum class Life : std::uint8_t { running, finished, departed, failed, refused };

  Program(const Site& site, Plan plan);

  void offer(const Site& site, Inputs<Program>& next) const;
  void offer_receipts(NodeId from, const Work& work, Inputs<Program>& next) const;
  bool takes_timer(TimerId id) const;

  void on_start(const Site& site, Out& out);
  template <Verb verb>
  void on(const Site& site, const Call<verb>& call, Out& out) {
    make_call(site, verb, call, out);
  }
  void on(const Site& site, NodeId from, const Control& control, Out& out);
  void on_timer(const Site& site, TimerId id, Out& out);

  const Scope& scope(bool nested) const { return nested ? nested_ : outer_; }
  // In the phase that this scope is in.
  bool has_work(bool nested) const;
  // Whether this rank may take a message of this phase from its queue.
  bool expects(const Work& work) const;
  // `failed` is after a PeerError, and `refused` after a UsageError.
  Life life() const { return life_; }
  const std::string& error() const { return error_; }

 private:
  class Step;

  bool in_use(bool nested) const;
  void offer_calls(const Site& site, bool nested, Inputs<Program>& next) const;
  void make_call(const Site& site, Verb verb, const Arguments& arguments, Out& out);

  Plan plan_;
  Life life_ = Life::running;
  std::string error_;
  Scope outer_;
  Scope nested_;

 public:
  TACET_FIELDS(life_, error_, outer_, nested_);
};

std::string_view to_text(Program::Life life);

}  // namespace tacet::problem::phases
