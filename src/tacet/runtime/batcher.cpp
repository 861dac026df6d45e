#include "tacet/runtime/detail/batcher.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace tacet::runtime {

Batcher::Batcher(Rank self, Rank size, const Routes& routes, Sizes sizes, Sink& sink)
    : self_(self), ranks_(size), sizes_(sizes), sink_(sink) {
  outboxes_.reserve((2 * routes.neighbours().size()) + 1);  // So that pointers to them stay good.
  std::unordered_map<std::uint64_t, Outbox*> by_leg;
  for (Rank to = 0; to < size; ++to) {
    const Rank hop = routes.next_hop(to);
    const Leg leg{.hop = hop, .relayed = hop != to};
    Outbox*& box = by_leg[key(leg.hop, leg.relayed)];
    if (box == nullptr) box = &outboxes_.emplace_back(Outbox{.leg = leg});
    outbox_for_.push_back(box);
  }
}

std::byte* Batcher::begin(const Run& run) {
  if (static_cast<std::size_t>(run.to) >= ranks_) [[unlikely]]
    throw_no_such_rank(run.to, static_cast<Rank>(ranks_));
  Outbox& box = *outbox_for_[run.to];
  const std::size_t needed = Run::header_bytes + run.bytes;
  if (needed > static_cast<std::size_t>(box.limit - box.cursor)) [[unlikely]]
    open(box, run.bytes);
  end_run(box);
  std::byte* const header = box.cursor;
  box.cursor += needed;
  if (run.from == self_) {
    box.run_start = header;
    box.run_key = key(run.to, run.type);
  }
  run.write(header);
  return header + Run::header_bytes;
}

void Batcher::flush() {
  for (Outbox* box : listed_) {
    box->listed = false;
    if (box->cursor != nullptr) ship(*box);
  }
  listed_.clear();
}

inline void Batcher::end_run(Outbox& box) {
  if (box.run_start == nullptr) return;
  Run::write_size(box.run_start, box.cursor - box.run_start - Run::header_bytes, box.run_key >> 32);
  box.run_start = nullptr;
  box.run_key = no_run;
}

void Batcher::open(Outbox& box, std::size_t first_bytes) {
  constexpr std::size_t messages_wanted = 64;
  const std::size_t bytes = std::max(Run::header_bytes + first_bytes,
                                     std::clamp(messages_wanted * first_bytes, sizes_.least, sizes_.most));
  if (box.cursor != nullptr) ship(box);
  if (box.buffer.size() != bytes) box.buffer = Buffer(bytes);
  sink_.opened(box.leg);
  box.cursor = box.buffer.data();
  box.limit = box.cursor + bytes;
  if (!std::exchange(box.listed, true)) listed_.push_back(&box);
}

void Batcher::ship(Outbox& box) {
  end_run(box);
  const auto used = static_cast<std::size_t>(box.cursor - box.buffer.data());
  box.cursor = box.limit = nullptr;
  // A batch that is mostly empty would hold far more memory than the backlog counts for it.
  if (used < box.buffer.size() / 2) return sink_.ship(box.leg, Buffer(box.buffer.bytes().first(used)));
  box.buffer.resize(used);
  sink_.ship(box.leg, std::move(box.buffer));
}

}  // namespace tacet::runtime
