#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

namespace tacet::check {

// Two tables that any thread may read without a lock, while one thread at a time adds to them. Each grows
// by copying, and keeps its old copies for the readers that are still in them.

// From 64-bit keys to pointers.
template <class T>
class Memo {
 public:
  Memo() : current_(&tables_.emplace_back(first_size)) {}

  const T* find(std::uint64_t key) const {
    const Table& table = *current_.load(std::memory_order_acquire);
    for (std::size_t index = table.home(key);; index = table.after(index)) {
      const T* value = table.slots[index].value.load(std::memory_order_acquire);
      if (value == nullptr || table.slots[index].key == key) return value;
    }
  }

  void add(std::uint64_t key, const T* value) {
    if (Table& full = tables_.back(); ++size_ * load_divisor > full.slots.size()) {
      Table& larger = tables_.emplace_back(full.slots.size() * 2);
      for (const Slot& slot : full.slots) {
        if (slot.value != nullptr) larger.put(slot.key, slot.value);
      }
      current_.store(&larger, std::memory_order_release);
    }
    tables_.back().put(key, value);
  }

 private:
  static constexpr std::size_t first_size = 256;
  static constexpr std::size_t load_divisor = 4;  // Sparse, since a second probe is a mispredicted branch.

  struct Slot {
    std::uint64_t key = 0;
    std::atomic<const T*> value = nullptr;
  };

  struct Table {
    explicit Table(std::size_t size) : slots(size), shift(64 - std::countr_zero(size)) {}
    std::size_t home(std::uint64_t key) const { return (key ^ (key >> 29U)) * 0x9e3779b97f4a7c15U >> shift; }
    std::size_t after(std::size_t index) const { return (index + 1) & (slots.size() - 1); }
    void put(std::uint64_t key, const T* value) {
      std::size_t index = home(key);
      while (slots[index].value != nullptr) index = after(index);
      slots[index].key = key;
      slots[index].value.store(value, std::memory_order_release);
    }

    std::vector<Slot> slots;
    int shift;
  };

  std::deque<Table> tables_;
  std::atomic<const Table*> current_;
  std::size_t size_ = 0;
};

// From 0, 1, 2... to pointers.
template <class T>
class Directory {
 public:
  const T* operator[](std::size_t index) const { return current_.load(std::memory_order_acquire)[index]; }

  void push_back(const T* item) {
    if (arrays_.empty() || size_ == arrays_.back().size()) {
      std::vector<const T*> larger = arrays_.empty() ? std::vector<const T*>() : arrays_.back();
      larger.resize((size_ * 2) + 1);
      current_.store(arrays_.emplace_back(std::move(larger)).data(), std::memory_order_release);
    }
    arrays_.back()[size_++] = item;
  }

 private:
  std::deque<std::vector<const T*>> arrays_;
  std::atomic<const T* const*> current_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace tacet::check
