#include "tacet/runtime/batcher.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <unordered_map>
#include <utility>

#include "tacet/base/error.hpp"

namespace tacet::runtime {

Run Run::read(wire::Reader& in) {
  Run run;
  std::memcpy(&run, in.take(sizeof run).data(), sizeof run);
  return run;
}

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

std::byte* Batcher::begin(Run run) {
  if (static_cast<std::size_t>(run.to) >= ranks_) {
    throw UsageError("there is no rank " + std::to_string(run.to) + " among " + std::to_string(ranks_));
  }
  Outbox& box = *outbox_for_[run.to];
  const std::size_t needed = sizeof run + run.bytes;
  if (box.cursor != nullptr && needed > static_cast<std::size_t>(box.limit - box.cursor)) ship(box);
  if (box.cursor == nullptr) {
    constexpr std::size_t messages_wanted = 64;
    open(box, std::max(needed, std::clamp(messages_wanted * run.bytes, sizes_.least, sizes_.most)));
  }
  end_run(box);
  box.run_start = box.cursor;
  box.run_key = run.from == self_ ? key(run.to, run.type) : no_run;
  std::memcpy(box.run_start, &run, sizeof run);
  box.cursor += needed;
  return box.run_start + sizeof run;
}

void Batcher::commit(Rank to) {
  if (Outbox& box = *outbox_for_[to]; box.cursor == box.limit) ship(box);
}

void Batcher::flush() {
  for (Outbox* box : listed_) {
    box->listed = false;
    if (box->cursor != nullptr) ship(*box);
  }
  listed_.clear();
}

void Batcher::end_run(Outbox& box) {
  if (box.run_start == nullptr) return;
  Run run;
  std::memcpy(&run, box.run_start, sizeof run);
  run.bytes = box.cursor - box.run_start - sizeof run;
  std::memcpy(std::exchange(box.run_start, nullptr), &run, sizeof run);
  box.run_key = no_run;
}

void Batcher::open(Outbox& box, std::size_t bytes) {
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
