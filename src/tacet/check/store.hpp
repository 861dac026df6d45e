#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

namespace tacet::check {

// Where a state is kept, in words from the start of the store. Never 0.
using StateRef = std::uint32_t;

// States that lie one after another: walk them with Store::after().
struct Stretch {
  StateRef begin = 0;
  StateRef end = 0;
};

// Every state seen, each with the state that first led to it. Threads insert without locks.
class Store {
 public:
  // One thread's place to write, and the states that it has added.
  class Writer {
   public:
    // Hands over the states added since the last call.
    void collect(std::vector<Stretch>& into);

   private:
    friend class Store;
    void close_stretch();

    Stretch open_;
    StateRef limit_ = 0;
    std::vector<Stretch> closed_;
  };

  Store();

  static std::uint32_t hash(std::string_view state);
  void prefetch_slot(std::uint32_t hash) const { __builtin_prefetch(&slots_[hash >> shift_]); }
  void prefetch_state(std::uint32_t hash) const;

  // Whether the state is new. The caller keeps the count of states below slots().
  bool insert(std::string_view state, std::uint32_t hash, StateRef parent, Writer& writer);

  // The slot of a stored state. Slots hold still until grow().
  std::size_t slot_of(std::string_view state) const;
  std::size_t slots() const { return slots_.size(); }

  // Doubles the table. No other thread may be using the store.
  void grow();

  std::string_view state(StateRef ref) const {
    const char* record = at(ref);
    std::uint16_t length = 0;
    std::memcpy(&length, record + sizeof(StateRef), sizeof length);
    return {record + header_bytes, length};
  }
  StateRef parent(StateRef ref) const;
  StateRef after(StateRef ref) const { return ref + words_for(state(ref).size()); }

  std::size_t memory() const { return table_memory() + (chunk_count_ * chunk_words * word_bytes); }
  std::size_t table_memory() const { return slots_.size_bytes(); }

  // What 32-bit references can address, less room for the threads to stop in.
  static constexpr std::size_t max_memory = std::size_t{15} << 30U;

 private:
  static constexpr std::size_t word_bytes = 4;
  static constexpr std::size_t header_bytes = sizeof(StateRef) + sizeof(std::uint16_t);
  static constexpr unsigned chunk_bits = 16;
  static constexpr StateRef chunk_words = 1U << chunk_bits;

  struct Unmap {
    std::size_t bytes;
    void operator()(std::uint64_t* table) const;
  };

  static StateRef words_for(std::size_t length) {
    return static_cast<StateRef>((header_bytes + length + word_bytes - 1) / word_bytes);
  }
  char* at(StateRef ref) const { return chunk_starts_[ref >> chunk_bits] + (ref % chunk_words * word_bytes); }
  void allocate_table(std::size_t slots);
  StateRef write(std::string_view state, StateRef parent, Writer& writer);

  // A slot holds a state's hash above its reference. The hash's top bits pick the slot, so the table
  // grows without reading a state.
  std::unique_ptr<std::uint64_t, Unmap> table_;
  std::span<std::uint64_t> slots_;
  unsigned shift_ = 0;

  std::mutex chunks_mutex_;
  std::vector<std::vector<char>> chunks_;
  std::vector<char*> chunk_starts_;
  std::atomic<std::size_t> chunk_count_ = 0;
};

}  // namespace tacet::check
