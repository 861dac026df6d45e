#include "tacet/model/trace.hpp"

namespace tacet::model {

Trace::Tone tone_of(std::string_view kind) {
  using enum Trace::Tone;
  return kind == "query" ? query : kind == "echo" ? echo : kind == "basic" ? basic : control;
}

bool Trace::full() const {
  return steps.size() >= step_limit || messages.size() >= message_limit || text_size >= text_limit;
}

void Trace::begin_step(double time, std::uint32_t node, std::string text) {
  if (full()) {
    ++steps_left_out;
    return;
  }
  steps.push_back({.time = time, .node = node, .text = std::move(text)});
}

void Trace::begin_delivery(double time, MessageId message) {
  begin_step(time, full() ? 0 : messages.at(message).to, "");
  if (steps_left_out == 0) steps.back().received = message;
}

void Trace::lose(double time, MessageId message) {
  begin_delivery(time, message);
  if (steps_left_out == 0) steps.back().lost = true;
}

Trace::MessageId Trace::send(std::uint32_t to, std::string text, Tone tone) {
  if (steps_left_out > 0) return 0;
  text_size += text.size();
  messages.push_back({.from = steps.back().node,
                      .to = to,
                      .text = std::move(text),
                      .tone = tone,
                      .sent_step = static_cast<std::uint32_t>(steps.size() - 1)});
  return static_cast<MessageId>(messages.size() - 1);
}

void Trace::note(const std::string& text) {
  if (steps_left_out > 0) return;
  std::string& said = steps.back().text;
  said += (said.empty() ? "" : "; ") + text;
}

void Trace::end_step(View after) {
  if (steps_left_out > 0) return;
  for (const auto& [name, value] : after.variables) text_size += name.size() + value.size();
  text_size += sizeof(std::uint32_t) * after.queue.size();
  steps.back().after = std::move(after);
}

}  // namespace tacet::model
