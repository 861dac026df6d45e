#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tacet/base/detail/wire.hpp"
#include "tacet/runtime/detail/message.hpp"
#include "tacet/runtime/detail/routes.hpp"
#include "tacet/transport/transport.hpp"

namespace tacet::runtime {

// A batch is a series of runs. A run is this header, then messages of one type from one rank to one rank.
struct Run {
  static constexpr std::size_t header_bytes = 16;
  static constexpr int type_bits = 16;

  std::uint64_t bytes;
  std::uint32_t type;
  Rank from;
  Rank to;

  // The size comes first, so that it can be written again once the run has stopped growing.
  static void write_size(std::byte* header, std::uint64_t bytes, std::uint32_t type) {
    write_message(header, (bytes << type_bits) | type);
  }

  void write(std::byte* header) const {
    write_size(header, bytes, type);
    write_message(header + 8, from);
    write_message(header + 12, to);
  }

  static Run read(wire::Reader& in) {
    std::uint64_t size = 0;
    Run run{};
    read_message(in, size);
    read_message(in, run.from);
    read_message(in, run.to);
    run.bytes = size >> type_bits;
    run.type = size % (1U << type_bits);
    return run;
  }
};

// Where a batch goes first, and whether that rank passes its runs on.
struct Leg {
  Rank hop = 0;
  bool relayed = false;
};

// Packs messages into one open batch for each leg.
class Batcher {
 public:
  class Sink {
   public:
    // A batch has its first message. May throw, to refuse it.
    virtual void opened(Leg leg) = 0;
    virtual void ship(Leg leg, Buffer batch) = 0;

   protected:
    ~Sink() = default;
  };

  // A batch is as small as holds a few dozen messages like its first, within these. A longer message goes
  // alone.
  struct Sizes {
    std::size_t least;
    std::size_t most;
  };

  Batcher(Rank self, Rank size, const Routes& routes, Sizes sizes, Sink& sink);

  // Room for a message that continues the open run, or null. This is all that most sends do.
  std::byte* extend(Rank to, std::uint32_t type, std::size_t bytes) {
    if (static_cast<std::size_t>(to) >= ranks_) [[unlikely]]
      return nullptr;
    Outbox& box = *outbox_for_[to];
    if (box.run_key != key(to, type) || bytes > static_cast<std::size_t>(box.limit - box.cursor)) [[unlikely]]
      return nullptr;
    std::byte* const room = box.cursor;
    box.cursor += bytes;
    return room;
  }

  // Room for `run.bytes` in a new run. Fill it, then call `commit`.
  std::byte* begin(const Run& run);
  void commit(Rank to) {
    if (Outbox& box = *outbox_for_[to]; box.cursor == box.limit) ship(box);
  }

  // Ships every open batch.
  void flush();
  // At least the number of open batches, and zero only if there are none.
  std::size_t open_batches() const { return listed_.size(); }

 private:
  static constexpr std::uint64_t no_run = ~std::uint64_t{0};

  struct Outbox {
    std::byte* cursor = nullptr;  // Null unless a batch is open.
    std::byte* limit = nullptr;
    std::uint64_t run_key = no_run;
    std::byte* run_start = nullptr;  // Of the run that may grow.
    Buffer buffer;
    Leg leg;
    bool listed = false;
  };

  static std::uint64_t key(Rank to, std::uint32_t type) {
    return (std::uint64_t{type} << 32) | static_cast<std::uint32_t>(to);
  }
  static void end_run(Outbox& box);
  void open(Outbox& box, std::size_t first_bytes);
  void ship(Outbox& box);

  Rank self_;
  std::size_t ranks_;
  Sizes sizes_;
  Sink& sink_;
  std::vector<Outbox> outboxes_;
  std::vector<Outbox*> outbox_for_;  // By destination.
  std::vector<Outbox*> listed_;      // Opened since the last flush.
};

}  // namespace tacet::runtime
