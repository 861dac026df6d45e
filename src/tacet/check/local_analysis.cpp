#include "tacet/check/local_analysis.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

namespace tacet::check {

// Around a cycle, every local state and message that is used up is also made, and the other way round. So
// drop each transition for which that cannot hold, until none is left or none can be dropped.
bool may_cycle(const Space& space, bool lossy) {
  std::vector<const Transition*> left;
  for (const Transition& transition : space.transitions()) {
    if (!transition.rationed && transition.fault.verdict == Verdict::ok) left.push_back(&transition);
  }
  constexpr unsigned made = 1;
  constexpr unsigned used = 2;
  for (std::size_t before = 0; before != left.size();) {
    before = left.size();
    std::unordered_map<const void*, unsigned> roles{{nullptr, made}};
    for (const Transition* transition : left) {
      roles[transition->previous] |= used;
      roles[transition->consumed] |= used;
      roles[transition->next] |= made;
      for (const Envelope* sent : transition->sends) roles[sent] |= lossy ? made | used : made;
    }
    const auto balanced = [&](const void* piece) { return roles[piece] == (made | used); };
    std::erase_if(left, [&](const Transition* transition) {
      return !balanced(transition->previous) || !balanced(transition->consumed) ||
             !balanced(transition->next) || !std::ranges::all_of(transition->sends, balanced);
    });
  }
  return !left.empty();
}

bool ignores_for_good(Space& space, const Delivery& delivery, const std::function<bool()>& may_go_on) {
  // For each local state: where it leads, and the stamp values that are closed up on the way.
  std::unordered_map<const Local*, std::vector<std::pair<const Local*, std::uint64_t>>> successors;
  std::unordered_map<const Envelope*, std::vector<bool>> seen;  // By the number of the receiver's state.
  std::vector<std::pair<const Local*, const Envelope*>> pending;
  const auto visit = [&](const Local* local, const Envelope* envelope) {
    std::vector<bool>& marks = seen[envelope];
    if (marks.size() <= local->serial.number) marks.resize(local->serial.number + 1);
    if (!marks[local->serial.number]) pending.emplace_back(local, envelope);
    marks[local->serial.number] = true;
  };
  for (const Transition& transition : space.transitions()) {
    if (transition.ignores) visit(transition.previous, transition.consumed);
    if (transition.next != transition.previous)
      successors[transition.previous].emplace_back(transition.next, 0);
  }
  for (const auto& [previous, next, dropped] : space.renumberings())
    successors[previous].emplace_back(next, dropped);

  while (!pending.empty()) {
    const auto [local, envelope] = pending.back();
    pending.pop_back();
    const Transition* transition = delivery(*local, *envelope);
    if ((transition != nullptr && !transition->ignores) || !may_go_on()) return false;
    for (const auto& [next, dropped] : successors[local]) visit(next, space.renumbered(*envelope, dropped));
  }
  return true;
}

}  // namespace tacet::check
