#include <array>

#include "tacet/machine/detail/types.hpp"
#include "tacet/report/trace_formats.hpp"

namespace tacet::report {
namespace {

using model::Trace;

constexpr int format_version = 1;
constexpr std::array status_names{"white", "red", "green", "done", "idle", "waiting", "holding", "down"};
constexpr std::array tone_names{"control", "query", "echo", "basic"};

Object state_record(const Trace::View& view) {
  Object record{{"status", status_names.at(static_cast<std::size_t>(view.status))}, {"active", view.active}};
  if (view.points_to) record.emplace_back("points_to", *view.points_to);
  if (!view.queue.empty()) record.emplace_back("queue", array_of(view.queue));
  static const std::string nobody = describe(no_node);
  Object variables;
  for (const auto& [name, value] : view.variables)
    variables.emplace_back(name, value == nobody ? "none" : value);
  record.emplace_back("variables", std::move(variables));
  return record;
}

Object header_record(const Trace& trace) {
  Array nodes;
  for (std::size_t node = 0; node < trace.names.size(); ++node) {
    nodes.emplace_back(Object{{"name", trace.names[node]}, {"state", state_record(trace.initial.at(node))}});
  }
  Array links;
  for (const auto& [a, b] : trace.links) links.emplace_back(Array{a, b});
  Object record{
      {"format", "tacet-trace"},  {"version", format_version},   {"title", trace.title},
      {"command", trace.command}, {"outcome", trace.outcome},    {"fault", trace.fault},
      {"timed", trace.timed},     {"steps", trace.steps.size()}, {"steps_left_out", trace.steps_left_out}};
  record.emplace_back("nodes", std::move(nodes));
  record.emplace_back("links", std::move(links));
  return record;
}

Object step_record(const Trace& trace, std::size_t index, Array sent, const Trace::View& state) {
  const Trace::Step& step = trace.steps[index];
  Object record{{"step", index + 1}, {"time", step.time}, {"node", step.node}, {"text", step.text}};
  if (step.received) record.emplace_back("received", *step.received);
  if (step.lost) record.emplace_back("lost", true);
  if (step.link_up) record.emplace_back("link_up", *step.link_up);
  if (step.link_down) record.emplace_back("link_down", *step.link_down);
  record.emplace_back("sent", std::move(sent));
  record.emplace_back("state", state_record(state));
  return record;
}

}  // namespace

Array trace_records(const Trace& trace) {
  Array records;
  records.emplace_back(header_record(trace));
  std::vector<const Trace::View*> latest;
  latest.reserve(trace.initial.size());
  for (const Trace::View& view : trace.initial) latest.push_back(&view);
  std::size_t id = 0;
  for (std::size_t index = 0; index < trace.steps.size(); ++index) {
    Array sent;
    for (; id < trace.messages.size() && trace.messages[id].sent_step == index; ++id) {
      const Trace::Message& message = trace.messages[id];
      const char* tone = tone_names.at(static_cast<std::size_t>(message.tone));
      sent.emplace_back(Object{{"id", id}, {"to", message.to}, {"tone", tone}, {"text", message.text}});
    }
    const Trace::Step& step = trace.steps[index];
    if (!step.lost) latest[step.node] = &step.after;
    records.emplace_back(step_record(trace, index, std::move(sent), *latest[step.node]));
  }
  return records;
}

TraceFile json_lines(const Trace& trace) {
  TraceFile file{.shortened = shortened_note(trace, trace.steps.size())};
  for (const Value& record : trace_records(trace)) file.content.append(to_json(record)).append("\n");
  return file;
}

}  // namespace tacet::report
