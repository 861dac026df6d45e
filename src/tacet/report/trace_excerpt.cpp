#include <algorithm>
#include <set>

#include "tacet/report/trace_formats.hpp"

namespace tacet::report {
namespace {

using model::Trace;

constexpr std::uint32_t absent = ~std::uint32_t{0};

// Copies steps until one needs a node or a message for which there was no room.
class Excerpt {
 public:
  Excerpt(const Trace& whole, std::size_t node_limit, std::size_t link_limit)
      : whole_(whole), node_limit_(node_limit), link_limit_(link_limit), nodes_(whole.names.size(), absent) {}

  Trace take() && {
    admit(whole_.steps.empty() ? 0 : whole_.steps.front().node);
    for (const Trace::Step& step : whole_.steps) {
      if (!copy_step(step)) break;
    }
    for (std::uint32_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node] != absent) part_.initial[nodes_[node]] = renumbered(whole_.initial[node]);
    }
    part_.steps_left_out = whole_.steps_left_out + whole_.steps.size() - part_.steps.size();
    part_.links.assign(links_.begin(), links_.end());
    return std::move(part_);
  }

 private:
  bool admit(std::uint32_t node) {
    if (nodes_[node] == absent && part_.names.size() < node_limit_) {
      nodes_[node] = static_cast<std::uint32_t>(part_.names.size());
      part_.names.push_back(whole_.names[node]);
      part_.initial.emplace_back();
    }
    return nodes_[node] != absent;
  }

  void renumber(std::optional<std::uint32_t>& node) const {
    if (node) node = nodes_[*node];
    if (node == absent) node.reset();
  }

  Trace::View renumbered(Trace::View view) const {
    renumber(view.points_to);
    for (std::uint32_t& waiter : view.queue) waiter = nodes_[waiter];
    std::erase(view.queue, absent);
    return view;
  }

  bool copy_step(Trace::Step step) {
    if (step.received) step.received = messages_[*step.received];
    if (step.received == absent || links_.size() >= link_limit_ || !admit(step.node)) return false;
    while (messages_.size() < whole_.messages.size() &&
           whole_.messages[messages_.size()].sent_step == part_.steps.size()) {
      messages_.push_back(copy_message(whole_.messages[messages_.size()]));
    }
    step.node = nodes_[step.node];
    renumber(step.link_up);
    renumber(step.link_down);
    step.after = renumbered(std::move(step.after));
    part_.steps.push_back(std::move(step));
    return true;
  }

  Trace::MessageId copy_message(Trace::Message message) {
    if (!admit(message.to)) return absent;
    message.from = nodes_[message.from];
    message.to = nodes_[message.to];
    if (!whole_.links.empty() && message.from != message.to)
      links_.insert(std::minmax(message.from, message.to));
    part_.messages.push_back(std::move(message));
    return static_cast<Trace::MessageId>(part_.messages.size() - 1);
  }

  const Trace& whole_;
  std::size_t node_limit_;
  std::size_t link_limit_;
  // The number in the excerpt of each node and message of the whole.
  std::vector<std::uint32_t> nodes_;
  std::vector<Trace::MessageId> messages_;
  std::set<std::pair<std::uint32_t, std::uint32_t>> links_;
  Trace part_{.title = whole_.title,
              .command = whole_.command,
              .outcome = whole_.outcome,
              .fault = whole_.fault,
              .timed = whole_.timed};
};

}  // namespace

Trace excerpt(const Trace& trace, std::size_t node_limit, std::size_t link_limit) {
  return Excerpt(trace, node_limit, link_limit).take();
}

}  // namespace tacet::report
