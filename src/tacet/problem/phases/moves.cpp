#include "tacet/problem/phases/moves.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tacet/base/detail/describe.hpp"
#include "tacet/base/detail/names.hpp"
#include "tacet/check/encoding.hpp"

namespace tacet::check::phases {
namespace {

using termination::Phases;

constexpr std::string_view event_names[] = {
    "report repeated",  "report overtaken",  "early for its phase", "late for its phase",        "receipt",
    "resting but held", "sent under a hold", "woken by a message",  "next phase's message waits"};

template <class T>
void insert_sorted(std::vector<T>& items, T item) {
  items.insert(std::upper_bound(items.begin(), items.end(), item), std::move(item));
}

std::string text_of(const Control& control) {
  const auto message = wire::from_bytes<Phases::Message>(control.body);
  return fmt::format("{} phase={}", describe(message.body), message.phase);
}

// All the moves of one node from one state.
class Turn {
 public:
  Turn(const Rules& rules, const World& world, NodeId self, Moves& moves)
      : rules_(rules), now_(world), self_(self), moves_(moves), machine_(rules.machine_for(self)) {}

  void add_moves() {
    const Node& node = now_.nodes[self_];
    load();
    // Waves that fail could repeat for ever, so a wave begins only on coming to rest or once the work is
    // done.
    const bool advances = machine_.can_advance() && (node.released || now_.truth(node.phase).terminated());
    const bool fires = node.timer && machine_.takes_timer();
    if (advances) play("advance", [&] { advance(); });
    if (fires) play("timer", [&] { fire_timer(); });
    if (node.has_work() && now_.holds_left > 0) play("hold", [&] { hold(); });
    if (node.holds > 0) play("release", [&] { release(); });
    for (std::size_t worker = 0; worker < node.workers.size(); ++worker) add_worker_moves(worker);
    for (std::size_t i = 0; i < now_.control.size(); ++i) {
      if (now_.control[i].to == self_ && (i == 0 || now_.control[i] != now_.control[i - 1])) add_delivery(i);
    }
  }

 private:
  void add_worker_moves(std::size_t worker) {
    const Node& node = now_.nodes[self_];
    const auto suffix = [&](Step* step, const std::string& words) {
      if (step != nullptr)
        step->command += words + (node.workers.size() > 1 ? fmt::format(" worker={}", worker) : "");
    };
    const bool busy = node.workers[worker].busy;
    if (busy) suffix(play("rest", [&] { rest(worker); }), "");
    for (NodeId to = 0; to < now_.nodes.size() && now_.sends_left > 0 && (busy || node.holds > 0); ++to) {
      suffix(play("send", [&] { send(worker, to); }), " -> " + std::to_string(to));
    }
    for (std::size_t i = 0; i < now_.basic.size(); ++i) {
      const Basic& message = now_.basic[i];
      if (message.to != self_ || (i > 0 && message == now_.basic[i - 1])) continue;
      if (rules_.one_tag || message.phase % 2 == node.phase % 2) {
        suffix(play("receive", [&] { receive(worker, i); }),
               fmt::format(" <- {} phase={}", message.from, message.phase));
      } else {
        saw("next phase's message waits");
      }
    }
  }

  void add_delivery(std::size_t index) {
    const Control& control = now_.control[index];
    Step* step = play("deliver", [&] {
      next_.control.erase(next_.control.begin() + index);
      auto message = wire::from_bytes<Phases::Message>(control.body);
      saw(kind_of(message.body));
      machine_.on(control.from, std::move(message), out_);
    });
    if (step == nullptr) return;
    step->received = {control.from, self_, text_of(control)};
    step->command = fmt::format("deliver {} -> {} {}", control.from, self_, step->received->text);
  }

  Node& node() { return next_.nodes[self_]; }

  void advance() {
    node().released = false;
    machine_.advance(out_);
  }

  void fire_timer() {
    node().timer = false;
    machine_.on_timer(out_);
  }

  void hold() {
    --next_.holds_left;
    ++node().holds;
    machine_.hold("");
  }

  void release() {
    --node().holds;
    node().released = !node().has_work();
    machine_.release("");
  }

  void rest(std::size_t index) {
    Worker& worker = node().workers[index];
    for (const auto& [peer, sent, received] : std::exchange(worker.untallied, {})) {
      machine_.tally(peer, sent, received, out_);
    }
    machine_.contribute(Reduce::sum, 0, std::uint64_t{1});
    ++next_.true_sums[node().phase];
    worker.busy = false;
    machine_.rest();
    if (node().holds > 0) saw("resting but held");
    advance();
  }

  void send(std::size_t index, NodeId to) {
    Worker& worker = node().workers[index];
    if (!std::exchange(worker.busy, true)) {
      saw("sent under a hold");
      machine_.wake_by_hold();
    }
    --next_.sends_left;
    insert_sorted(worker.untallied, {to, 1, 0});
    insert_sorted(next_.basic, {self_, to, node().phase});
  }

  void receive(std::size_t index, std::size_t message) {
    Worker& worker = node().workers[index];
    const NodeId from = now_.basic[message].from;
    next_.basic.erase(next_.basic.begin() + message);
    if (std::exchange(worker.busy, true)) {
      insert_sorted(worker.untallied, {from, 0, 1});
    } else {
      saw("woken by a message");
      machine_.wake_by_message(from, 1, out_);
    }
  }

  void load() {
    wire::Reader reader(now_.nodes[self_].machine);
    machine_.load(reader);
  }

  void saw(std::string_view event) {
    const auto* found = std::find(std::begin(event_names), std::end(event_names), event);
    if (found != std::end(event_names)) moves_.saw(std::uint64_t{1} << (found - std::begin(event_names)));
  }

  // Adds the move that `act` makes, and returns where to put it into words, as Moves::step() does.
  Step* play(std::string_view verb, const auto& act) {
    next_ = now_;
    load();
    out_.clear();
    std::string fault;
    try {
      act();
      fault = judge();
    } catch (const std::exception& error) {
      fault = error.what();
    }
    carry_out();
    state_.clear();
    wire::encode(state_, next_);
    moves_.add(as_text(state_));
    if (!fault.empty()) moves_.blame_move(Verdict::violation, fault);
    if (moves_.narrating()) narrate(verb, *moves_.step());
    return moves_.step();
  }

  std::string judge() {
    if (!out_.terminated) return {};
    const std::uint32_t phase = node().phase;
    model::TerminationTruth truth = next_.truth(phase);
    ++truth.informed;
    if (const auto fault = truth.judge_step(); fault != model::Fault::none)
      return std::string(to_text(fault));
    const auto sum =
        termination::number_or_identity<std::uint32_t>(machine_.results().find(Reduce::sum, 0), Reduce::sum);
    if (sum == next_.true_sums[phase]) return {};
    return fmt::format("the verdict came with a sum of {}, not {}", sum, next_.true_sums[phase]);
  }

  void carry_out() {
    for (const std::string_view note : out_.notes) saw(note);
    for (const auto& [to, message] : out_.sends)
      insert_sorted(next_.control, {self_, to, wire::to_bytes(message)});
    if (!out_.timers.empty()) node().timer = out_.timers.back().after.has_value();
    if (out_.terminated) {
      ++node().phase;
      for (Worker& worker : node().workers) worker.busy = true;
    }
    node().machine.clear();
    if (node().phase < rules_.phases) machine_.save(node().machine);
    std::erase_if(next_.control,
                  [&](const Control& one) { return next_.nodes[one.to].phase == rules_.phases; });
  }

  void narrate(std::string_view verb, Step& step) {
    step.command = fmt::format("{} {}", verb, self_);
    step.node = self_;
    for (const auto& [to, message] : out_.sends) {
      step.sent.push_back({self_, to, text_of(Control{self_, to, wire::to_bytes(message)})});
    }
    if (out_.terminated) step.outcomes.push_back(fmt::format("{} ends phase {}", self_, node().phase - 1));
  }

  const Rules& rules_;
  const World& now_;
  NodeId self_;
  Moves& moves_;
  Phases machine_;
  Phases::Out out_;
  World next_;
  wire::Bytes state_;
};

}  // namespace

std::vector<std::string> events() { return names_of(event_names); }

void add_moves(const Rules& rules, const World& world, NodeId self, Moves& moves) {
  Turn(rules, world, self, moves).add_moves();
}

}  // namespace tacet::check::phases
