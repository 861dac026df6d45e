#include "tacet/transport/detail/buffer.hpp"

#include <algorithm>

namespace tacet {

Buffer::Buffer(std::size_t size)
    : data_(static_cast<std::byte*>(::operator new(size + trailer_bytes))),
      size_(size),
      allocated_(size + trailer_bytes) {}

Buffer::Buffer(std::span<const std::byte> bytes) : Buffer(bytes.size()) {
  std::copy(bytes.begin(), bytes.end(), data());
}

void Buffer::resize(std::size_t size) {
  if (size > allocated_) {
    Buffer larger(std::max(size, 2 * size_));
    std::copy_n(data(), size_, larger.data());
    *this = std::move(larger);
  }
  size_ = size;
}

void Buffer::append(std::span<const std::byte> bytes) {
  const std::size_t end = size_;
  resize(end + bytes.size());
  std::copy(bytes.begin(), bytes.end(), data() + end);
}

}  // namespace tacet
