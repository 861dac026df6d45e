#include "tacet/protocol/exclusion/implied_replies.hpp"

namespace tacet::exclusion {

std::span<const Algorithm<ImpliedReplies>> ImpliedReplies::variants() {
  static constexpr Algorithm<ImpliedReplies> all[] = {
      {{"ricart-agrawala-implied",
        "silence means yes: N-1 to 3(N-1) messages; unsafe if a message is late",
        {.fifo = true, .bounded_delay = true}},
       [](const Site&) { return ImpliedReplies(); }},
  };
  return all;
}

// The node waits for each peer that says DEFER, and for itself: its timer replies for all who keep silent.
void ImpliedReplies::acquire(const Site& site, Out& out) {
  choose_sequence_number();
  out.send_to_others(site, Request{*stamp_});
  awaited_.insert(site.self);
  out.set_timer(2 * site.delay_bound + 1);
}

void ImpliedReplies::on_timer(const Site& site, Out& out) { on(site, site.self, Reply{}, out); }

// A node that is inside defers even an earlier request, which only a late message can bring.
void ImpliedReplies::on(const Site& site, NodeId j, const Request& request, Out& out) {
  update_highest(request);
  if (!inside_ && !defer_it(site, j, request)) return;
  defer(j, out);
  out.send(j, Defer{});
}

}  // namespace tacet::exclusion
