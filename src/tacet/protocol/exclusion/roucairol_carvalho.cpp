#include "tacet/protocol/exclusion/roucairol_carvalho.hpp"

namespace tacet::exclusion {

std::span<const Algorithm<RoucairolCarvalho>> RoucairolCarvalho::variants() {
  static constexpr Algorithm<RoucairolCarvalho> all[] = {
      {{"roucairol-carvalho", "keep a reply until it is asked back: 0 to 2(N-1) messages", {}},
       [](const Site&) { return RoucairolCarvalho(); }},
  };
  return all;
}

void RoucairolCarvalho::acquire(const Site& site, Out& out) {
  choose_sequence_number();
  for (NodeId j = 0; j < site.size; ++j) {
    if (j != site.self && !kept_.contains(j)) ask(j, out);
  }
  enter_if_agreed(out);
}

void RoucairolCarvalho::release(const Site& site, Out& out) {
  deferred_.for_each([&](NodeId j) { kept_.erase(j); });
  RicartAgrawala::release(site, out);
}

// A node may have entered without asking j, so while it is inside it defers even an earlier request.
void RoucairolCarvalho::on(const Site& site, NodeId j, const Request& request, Out& out) {
  update_highest(request);
  if (inside_ || defer_it(site, j, request)) return defer(j, out);
  out.send(j, Reply{});
  // A waiting node that gives up a kept reply has not yet asked this peer.
  const bool was_kept = kept_.erase(j);
  if (was_kept && stamp_) ask(j, out);
}

void RoucairolCarvalho::on(const Site& site, NodeId j, const Reply& reply, Out& out) {
  kept_.insert(j);
  RicartAgrawala::on(site, j, reply, out);
}

}  // namespace tacet::exclusion
