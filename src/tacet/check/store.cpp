#include "tacet/check/store.hpp"

#include <sys/mman.h>

#include <bit>
#include <limits>
#include <new>
#include <stdexcept>
#include <utility>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tacet::check {
namespace {

constexpr std::size_t first_table_slots = 1U << 12U;
constexpr StateRef stretch_words = 1U << 11U;  // Small enough to share a level evenly among threads.

std::uint32_t hash_in(std::uint64_t slot) { return static_cast<std::uint32_t>(slot >> 32U); }
StateRef ref_in(std::uint64_t slot) { return static_cast<StateRef>(slot); }

}  // namespace

void Store::Writer::close_stretch() {
  if (open_.begin != open_.end) closed_.push_back(open_);
  open_.begin = open_.end;
}

void Store::Writer::collect(std::vector<Stretch>& into) {
  close_stretch();
  into.insert(into.end(), closed_.begin(), closed_.end());
  closed_.clear();
}

void Store::Unmap::operator()(std::uint64_t* table) const { munmap(table, bytes); }

Store::Store() : table_(nullptr, Unmap{0}), chunk_starts_(std::size_t{1} << (32 - chunk_bits)) {
  allocate_table(first_table_slots);
}

void Store::allocate_table(std::size_t slots) {
  const std::size_t bytes = slots * sizeof(std::uint64_t);
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  madvise(pages, bytes, MADV_HUGEPAGE);  // Only a hint: probes land at random, and miss the TLB without it.
  table_ = {static_cast<std::uint64_t*>(pages), Unmap{bytes}};
  slots_ = {table_.get(), slots};
  shift_ = 32 - static_cast<unsigned>(std::countr_zero(slots));
}

void Store::grow() {
  const auto old_table = std::move(table_);
  const auto old_slots = slots_;
  allocate_table(old_slots.size() * 2);
  for (const std::uint64_t slot : old_slots) {
    if (slot == 0) continue;
    std::size_t index = hash_in(slot) >> shift_;
    while (slots_[index] != 0) index = (index + 1) & (slots_.size() - 1);
    slots_[index] = slot;
  }
}

std::uint32_t Store::hash(std::string_view state) {
  return static_cast<std::uint32_t>(XXH3_64bits(state.data(), state.size()));
}

void Store::prefetch_state(std::uint32_t hash) const {
  const std::uint64_t slot = std::atomic_ref(slots_[hash >> shift_]).load(std::memory_order_acquire);
  if (slot != 0 && hash_in(slot) == hash) __builtin_prefetch(at(ref_in(slot)));
}

StateRef Store::parent(StateRef ref) const {
  StateRef parent = 0;
  std::memcpy(&parent, at(ref), sizeof parent);
  return parent;
}

// Writes the record without claiming its space, which happens only if it wins a slot.
StateRef Store::write(std::string_view state, StateRef parent, Writer& writer) {
  if (state.size() > std::numeric_limits<std::uint16_t>::max()) {
    throw std::length_error("a state of the search is larger than 65,535 bytes");
  }
  if (writer.limit_ - writer.open_.end < words_for(state.size())) {
    writer.close_stretch();
    const std::scoped_lock lock(chunks_mutex_);
    const std::size_t chunk = chunks_.size() + 1;  // Chunk 0 stays unused, so that no reference is 0.
    if (chunk + 1 == chunk_starts_.size()) throw std::bad_alloc();
    chunk_starts_[chunk] = chunks_.emplace_back(chunk_words * word_bytes).data();
    ++chunk_count_;
    writer.open_.begin = writer.open_.end = static_cast<StateRef>(chunk << chunk_bits);
    writer.limit_ = writer.open_.end + chunk_words;
  }
  char* record = at(writer.open_.end);
  const auto length = static_cast<std::uint16_t>(state.size());
  std::memcpy(record, &parent, sizeof parent);
  std::memcpy(record + sizeof parent, &length, sizeof length);
  state.copy(record + header_bytes, length);
  return writer.open_.end;
}

bool Store::insert(std::string_view state, std::uint32_t hash, StateRef parent, Writer& writer) {
  for (std::size_t index = hash >> shift_;; index = (index + 1) & (slots_.size() - 1)) {
    const std::atomic_ref cell(slots_[index]);
    std::uint64_t slot = cell.load(std::memory_order_acquire);
    if (slot == 0) {
      const std::uint64_t mine = (std::uint64_t{hash} << 32U) | write(state, parent, writer);
      if (cell.compare_exchange_strong(slot, mine, std::memory_order_acq_rel)) break;
    }
    if (hash_in(slot) == hash && this->state(ref_in(slot)) == state) return false;
  }
  writer.open_.end += words_for(state.size());
  if (writer.open_.end - writer.open_.begin >= stretch_words) writer.close_stretch();
  return true;
}

std::size_t Store::slot_of(std::string_view state) const {
  const std::uint32_t wanted = hash(state);
  for (std::size_t index = wanted >> shift_;; index = (index + 1) & (slots_.size() - 1)) {
    const std::uint64_t slot = slots_[index];
    if (slot == 0) throw std::logic_error("the model gave different moves for the same state");
    if (hash_in(slot) == wanted && this->state(ref_in(slot)) == state) return index;
  }
}

}  // namespace tacet::check
