#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

namespace tacet {

// Bytes that move between ranks without being copied. Unlike a vector, it does not zero them.
class Buffer {
 public:
  // Room past the capacity, so that a transport can add its trailer without reallocating.
  static constexpr std::size_t trailer_bytes = 8;

  Buffer() = default;
  // `size` bytes, not yet written.
  explicit Buffer(std::size_t size);
  explicit Buffer(std::span<const std::byte> bytes);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    data_ = std::move(other.data_);
    size_ = std::exchange(other.size_, 0);
    allocated_ = std::exchange(other.allocated_, 0);
    return *this;
  }
  ~Buffer() = default;

  [[nodiscard]] std::byte* data() { return data_.get(); }
  [[nodiscard]] const std::byte* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return {data(), size_}; }

  // Keeps the bytes already there. Shrinking never reallocates.
  void resize(std::size_t size);
  void append(std::span<const std::byte> bytes);

 private:
  struct Free {
    void operator()(std::byte* data) const { ::operator delete(data); }
  };
  std::unique_ptr<std::byte, Free> data_;
  std::size_t size_ = 0;
  std::size_t allocated_ = 0;
};

}  // namespace tacet
