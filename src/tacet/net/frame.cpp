#include "tacet/net/frame.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <string>

#include "tacet/base/error.hpp"

namespace tacet::net {
namespace {

constexpr std::size_t length_size = 4;

// A buffer that one huge frame stretched beyond this is given back.
constexpr std::size_t kept_capacity = std::size_t{4} << 20U;

Frame split(View whole) {
  return {.kind = std::to_integer<std::uint8_t>(whole[length_size]),
          .payload = whole.subspan(Frame::header_size)};
}

}  // namespace

void append_header(Buffer& out, std::uint8_t kind, std::size_t payload_size) {
  ensure(payload_size <= std::numeric_limits<std::uint32_t>::max(), "a frame's length fits in its header");
  std::array<std::byte, Frame::header_size> header{};
  for (std::size_t i = 0; i < length_size; ++i) header[i] = static_cast<std::byte>(payload_size >> (8 * i));
  header[length_size] = std::byte{kind};
  out.insert(out.end(), header.begin(), header.end());
}

void append_frame(Buffer& out, Frame frame) {
  append_header(out, frame.kind, frame.payload.size());
  out.insert(out.end(), frame.payload.begin(), frame.payload.end());
}

std::optional<Frame> FrameReader::next(View& input) {
  if (partial_delivered_) {
    if (partial_.capacity() > kept_capacity) partial_ = Buffer();
    partial_.clear();
    partial_delivered_ = false;
  }
  if (partial_.empty() && input.size() >= Frame::header_size) {
    if (const std::size_t size = frame_size(input); size <= input.size()) {
      const Frame frame = split(input.first(size));
      input = input.subspan(size);
      return frame;
    }
  }
  if (!gather(input, Frame::header_size) || !gather(input, frame_size(partial_))) return std::nullopt;
  partial_delivered_ = true;
  return split(partial_);
}

std::size_t FrameReader::frame_size(View header) const {
  std::size_t length = 0;
  for (std::size_t i = 0; i < length_size; ++i) length |= std::to_integer<std::size_t>(header[i]) << (8 * i);
  if (length > max_payload_) {
    throw BadMessage("it announced a frame of " + std::to_string(length) + " bytes, and the limit is " +
                     std::to_string(max_payload_));
  }
  return Frame::header_size + length;
}

bool FrameReader::gather(View& input, std::size_t wanted) {
  if (partial_.size() < wanted) {
    const View taken = input.first(std::min(input.size(), wanted - partial_.size()));
    partial_.insert(partial_.end(), taken.begin(), taken.end());
    input = input.subspan(taken.size());
  }
  return partial_.size() >= wanted;
}

}  // namespace tacet::net
