#include "tacet/check/to_trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <vector>

namespace tacet::check {
namespace {

using model::Trace;

class Recorder {
 public:
  Recorder(const Model& model, Trace& trace) : model_(model), trace_(trace) {}

  void record(const Step& step, std::string_view after, bool opens_loop) {
    std::vector<Transfer> lost = step.lost;
    record_losses(lost);
    if (const auto message = step.received ? claim(*step.received) : std::nullopt) {
      trace_.begin_delivery(now(), *message);
      if (step.stays) copy(*message);
    } else {
      trace_.begin_step(now(), step.node, "takes the step: " + step.command);
    }
    if (opens_loop) trace_.note("from here on, the run repeats");
    for (const std::string& outcome : step.outcomes) trace_.note(outcome);
    finish(step, step.node, after);
    // A step of a trace belongs to one node, and a link's change reaches two.
    for (std::uint32_t node = 0; node < trace_.names.size(); ++node) {
      if (node == step.node || std::ranges::count(step.sent, node, &Transfer::from) == 0) continue;
      trace_.begin_step(now(), node, "takes the step: " + step.command);
      finish(step, node, after);
    }
    record_losses(lost);
  }

 private:
  double now() const { return static_cast<double>(trace_.steps.size()); }

  // Leaves those that have yet to be sent.
  void record_losses(std::vector<Transfer>& lost) {
    std::erase_if(lost, [&](const Transfer& transfer) {
      const auto message = claim(transfer);
      if (message) trace_.lose(now(), *message);
      return message.has_value();
    });
  }

  void copy(Trace::MessageId message) {
    flight_.insert(flight_.begin(), static_cast<Trace::MessageId>(trace_.messages.size()));
    trace_.messages.push_back(Trace::Message(trace_.messages[message]));
  }

  void finish(const Step& step, std::uint32_t node, std::string_view after) {
    for (const Transfer& sent : step.sent) {
      if (sent.from != node) continue;
      const Trace::MessageId message =
          trace_.send(sent.to, sent.text, model::tone_of(sent.text.substr(0, sent.text.find(' '))));
      if (trace_.steps_left_out == 0) flight_.push_back(message);
    }
    trace_.end_step(model_.view(after, node));
  }

  // The oldest message in flight with that text, or, as renumbering may have changed it, of that kind.
  std::optional<Trace::MessageId> claim(const Transfer& transfer) {
    for (const std::size_t length : {std::string::npos, transfer.text.find(' ')}) {
      const auto found = std::ranges::find_if(flight_, [&](Trace::MessageId id) {
        const Trace::Message& message = trace_.messages[id];
        return message.from == transfer.from && message.to == transfer.to &&
               message.text.substr(0, length) == transfer.text.substr(0, length);
      });
      if (found == flight_.end()) continue;
      const Trace::MessageId id = *found;
      flight_.erase(found);
      return id;
    }
    return std::nullopt;
  }

  const Model& model_;
  Trace& trace_;
  std::vector<Trace::MessageId> flight_;
};

}  // namespace

Trace to_trace(const Model& model, const Run& run, const Finding& finding) {
  const bool fault = is_fault(finding.verdict);
  Trace trace{.outcome = fault ? fmt::format("{}: {}", name_of(finding.verdict), finding.why)
                               : "no fault in this run",
              .fault = fault,
              .names = model.node_names(),
              .links = model.links()};
  Recorder recorder(model, trace);
  const std::string initial = model.initial();
  for (std::uint32_t node = 0; node < trace.names.size(); ++node)
    trace.initial.push_back(model.view(initial, node));
  for (std::size_t i = 0; i < run.steps.size(); ++i)
    recorder.record(run.steps[i], run.states[i], run.loop == i);
  return trace;
}

}  // namespace tacet::check
