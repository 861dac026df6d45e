#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace tacet::graph {

// Asks the system for huge pages under as much of this memory as they fit. It is only advice.
void advise_huge_pages(void* memory, std::size_t bytes);

// Makes room for `count` values, growing at least twofold. A graph's arrays are large and read at random, and
// small pages then cost as much as the work itself.
template <class T>
void reserve_large(std::vector<T>& values, std::size_t count) {
  if (count <= values.capacity()) return;
  std::vector<T> larger;
  larger.reserve(std::max(count, 2 * values.size()));
  advise_huge_pages(larger.data(), larger.capacity() * sizeof(T));
  larger.assign(values.begin(), values.end());
  values.swap(larger);
}

template <class T>
void resize_large(std::vector<T>& values, std::size_t count, const T& value = {}) {
  reserve_large(values, count);
  values.resize(count, value);
}

}  // namespace tacet::graph
