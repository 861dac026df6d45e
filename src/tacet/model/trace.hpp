#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tacet/base/detail/describe.hpp"

namespace tacet::model {

// The record of one run, in plain text and numbers that name no protocol. The simulator, the checker and
// replay fill it; report/trace_export.hpp writes it. Nodes are indices into `names`.
//
//     trace.begin_step(time, node, "starts a wave");      // or begin_delivery(time, message)
//     const auto id = trace.send(to, "query wave=1", Trace::Tone::query);
//     trace.end_step(view_of(node));
//
// Past its limits a trace only counts what it leaves out, so a driver may stop building text once full().
struct Trace {
  using MessageId = std::uint32_t;

  // A node's state at a glance: Mattern's colours for a wave, or its place in a lock's cycle.
  enum class Status : std::uint8_t { white, red, green, done, idle, waiting, holding, down };
  // How a message is drawn. A query turns its link red and an echo turns it green.
  enum class Tone : std::uint8_t { control, query, echo, basic };

  struct View {
    Status status = Status::white;
    // Busy with the underlying computation.
    bool active = false;
    // The node's parent in a wave, or whom it has voted for.
    std::optional<std::uint32_t> points_to{};
    // Who waits at this node, first in line first.
    std::vector<std::uint32_t> queue{};
    // As variables_of(machine) gives them.
    Variables variables{};

    bool operator==(const View&) const = default;
  };

  struct Message {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    // The first word is the message's type.
    std::string text{};
    Tone tone = Tone::control;
    std::uint32_t sent_step = 0;
  };

  // One atomic action of one node.
  struct Step {
    double time = 0;
    std::uint32_t node = 0;
    // What happened, besides any receipt: "starts a wave", "enters".
    std::string text{};
    std::optional<MessageId> received{};
    // The message in `received` was lost on its way, and the node never saw it.
    bool lost = false;
    View after{};
    // The other end of a link that this step gave the node, or took from it.
    std::optional<std::uint32_t> link_up{};
    std::optional<std::uint32_t> link_down{};
  };

  static constexpr std::size_t step_limit = 50'000;
  static constexpr std::size_t message_limit = 100'000;
  static constexpr std::size_t text_limit = 24'000'000;

  // Such as "echo-time on ring:5".
  std::string title{};
  // The command that repeats the run.
  std::string command{};
  // How the run ended, as a sentence, and whether that is a fault.
  std::string outcome{};
  bool fault = false;
  // False where steps have an order but no time, as in the checker.
  bool timed = false;
  std::vector<std::string> names{};
  // Every two-way link that is ever up. Empty where every node may send to every other.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> links{};
  // Each node before the first step.
  std::vector<View> initial{};
  // The spanning tree that the run left, as (child, parent). If empty, writers use the last `points_to`.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> tree{};
  std::vector<Message> messages{};
  std::vector<Step> steps{};
  // Steps that came after the trace was full.
  std::uint64_t steps_left_out = 0;
  // Bytes of text recorded so far.
  std::size_t text_size = 0;

  // Whether the next step will be left out.
  bool full() const;
  void begin_step(double time, std::uint32_t node, std::string text);
  void begin_delivery(double time, MessageId message);
  // Records that `message` will never arrive. It is a whole step, with no end_step().
  void lose(double time, MessageId message);
  // The current step's node sends a message.
  MessageId send(std::uint32_t to, std::string text, Tone tone = Tone::control);
  // Adds to the current step's text: "enters", "declares termination".
  void note(const std::string& text);
  void end_step(View after);
};

// By the name of a message's kind.
Trace::Tone tone_of(std::string_view kind);

}  // namespace tacet::model
