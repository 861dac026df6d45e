#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tacet::net {

using Buffer = std::vector<std::byte>;
using View = std::span<const std::byte>;

// On the wire a frame is its payload's length (4 bytes, little-endian), its kind (1 byte), and the payload.
struct Frame {
  static constexpr std::size_t header_size = 5;

  std::uint8_t kind = 0;
  View payload;
};

void append_header(Buffer& out, std::uint8_t kind, std::size_t payload_size);
void append_frame(Buffer& out, Frame frame);

// Cuts a stream of bytes into frames. It copies only a frame that spans two pieces of input, and its memory
// follows the bytes that arrived, never the length that a header claims.
class FrameReader {
 public:
  explicit FrameReader(std::size_t max_payload) : max_payload_(max_payload) {}

  void set_limit(std::size_t max_payload) { max_payload_ = max_payload; }

  // Takes the next frame off the front of `input`, or all of `input` if that ends inside a frame. The payload
  // is valid until the next call. Throws PeerError on a frame over the limit.
  std::optional<Frame> next(View& input);

 private:
  std::size_t frame_size(View header) const;
  bool gather(View& input, std::size_t wanted);

  std::size_t max_payload_;
  Buffer partial_;
  bool partial_delivered_ = false;
};

}  // namespace tacet::net
