#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tacet/protocol/termination/any_machine.hpp"
#include "tacet/protocol/termination/survey.hpp"
#include "tacet/protocol/termination/vector_counter.hpp"

namespace tacet::termination {

// One node of a detector as a program sees it: any algorithm of the catalogue, run again for each phase, with
// workers, holds, reductions and surveys around it.
//
// The node is passive when all its workers rest, nothing holds it, and it has received all that it sent
// itself. Control messages name their phase. Those of an ended phase are dropped and those of the next are
// kept; none can be further ahead, since no phase ends without this node.
//
// The vector counter carries the totals. Another algorithm runs in front of it, and its verdict makes the
// counter passive: that closing round gathers the totals, and joins the verdicts of a disconnected graph.
//
// A call that throws UsageError has changed nothing.
class Phases {
 public:
  // A message of the algorithm in front.
  struct Inner {
    static constexpr std::string_view kind = "inner";
    wire::Bytes bytes;
    TACET_FIELDS(bytes);
  };
  // A node's first message, to its neighbours and to the next node.
  struct Hello {
    static constexpr std::string_view kind = "hello";
    std::string algorithm;
    bool neighbour = false;
    TACET_FIELDS(algorithm, neighbour);
  };
  // The sender will take no part in this phase.
  struct Gone {
    static constexpr std::string_view kind = "gone";
  };
  struct Message {
    std::uint64_t phase = 0;
    std::variant<VectorCounter::Report, VectorCounter::Receipt, VectorCounter::Done, Inner, Survey::Inquiry,
                 Survey::Status, Hello, Gone>
        body;
    TACET_FIELDS(phase, body);
  };
  // `terminated` says that a phase has ended.
  using Out = termination::Out<Message>;

  struct Setup {
    NodeId self = 0;
    NodeId size = 1;
    std::string algorithm = "auto";
    // Sorted, and without `self`. If not given, every other node.
    std::optional<std::vector<NodeId>> neighbours;
    std::optional<Forest> forest;
    std::uint32_t window = VectorCounter::default_window;
  };

  // The node begins with one worker, which is busy.
  explicit Phases(Setup setup);
  void greet(Out& out) const;
  // The last call.
  void depart(Out& out) const;

  std::string_view algorithm() const { return info_.name; }
  std::uint64_t phase() const { return phase_; }
  bool held() const { return !holds_.empty(); }
  std::uint32_t workers() const { return workers_; }
  // Whether basic messages may travel between here and `peer`.
  bool linked(NodeId peer) const;

  // A new worker is busy, and so is every worker when a phase ends.
  void add_worker();
  void remove_worker(bool busy);
  // A worker has tallied all its messages, and has no work.
  void rest();
  // A resting worker is busy again.
  void wake_by_message(NodeId from, std::uint64_t count, Out& out);
  void wake_by_hold();
  // A busy worker's messages, at any time before it rests.
  void tally(NodeId peer, std::uint64_t sent, std::uint64_t received, Out& out);

  void hold(const std::string& label);
  void release(const std::string& label);
  void contribute(Reduce reduce, std::uint32_t slot, Number value);
  // The totals of the last phase that ended.
  const Totals& results() const { return results_; }

  // Turns passive, or starts a wave. The driver calls it whenever it can, after any of the above.
  bool can_advance() const;
  void advance(Out& out);
  void on(NodeId from, Message message, Out& out);
  bool is_leaf() const { return counter_.is_leaf(); }
  bool takes_timer() const { return passive_; }
  void on_timer(Out& out);

  void begin_survey(Out& out);
  void repeat_survey(Out& out);
  bool survey_answered() const { return survey_.all_answered(); }
  StallReport finish_survey();

  // All that bears on a verdict, for the checker.
  void save(wire::Bytes& out) const;
  void load(wire::Reader& in);

 private:
  template <class Body>
  using Queue = std::vector<std::pair<NodeId, Body>>;

  Site site() const;
  bool has_work() const { return busy_workers_ > 0 || held(); }
  bool turns_passive() const { return !passive_ && !has_work() && to_self_ == 0; }
  bool starts_wave() const;
  void require_work(const char* action) const;
  void require_link(NodeId from) const;
  void turn_passive(Out& out);

  template <class Body>
  void take(NodeId from, const Body& body, Out& out);
  void take(NodeId from, const Inner& inner, Out& out);
  void take(NodeId from, const Survey::Inquiry& inquiry, Out& out);
  void take(NodeId from, const Survey::Status& status, Out& out);
  void take(NodeId from, const Hello& hello, Out& out);
  void take(NodeId from, const Gone& gone, Out& out);

  template <class Body>
  void send(NodeId to, Body body, Out& out) const;
  void relay_inner(Out& out);
  void relay_counter(Out& out);
  void end_phase(Out& out);
  void ask_everyone(Survey::Inquiry inquiry, Out& out);
  Survey::Status status(std::uint64_t round);

  NodeId self_;
  NodeId size_;
  Info info_;
  std::vector<NodeId> neighbours_;

  std::uint64_t phase_ = 0;
  std::uint32_t workers_ = 1;
  std::uint32_t busy_workers_ = 1;
  std::map<std::string, std::uint64_t> holds_;
  std::int64_t to_self_ = 0;  // Messages to this node itself that are still on their way.
  bool passive_ = false;      // As the algorithms were last told.
  Queue<Message> next_phase_;
  Totals results_;

  VectorCounter counter_;
  VectorCounter::Out counter_out_;
  std::unique_ptr<AnyMachine> inner_;
  AnyMachine::Out inner_out_;
  bool inner_done_ = false;
  Queue<Inner> until_passive_;

  // These only explain a phase that does not end.
  SparseCounts sent_;
  std::uint64_t received_ = 0;
  Survey survey_;
  bool surveyed_ = false;
  NodeId gone_ = no_node;

 public:
  TACET_FIELDS(phase_, workers_, busy_workers_, holds_, to_self_, passive_, next_phase_, results_, counter_,
               inner_done_, until_passive_);
};

}  // namespace tacet::termination
