#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tacet/base/wire.hpp"
#include "tacet/runtime/routes.hpp"
#include "tacet/transport/transport.hpp"

namespace tacet::runtime {

// A batch is a series of runs. A run is this header, then messages of one type from one rank to one rank.
struct Run {
  std::uint64_t bytes : 48;
  std::uint64_t type : 16;
  Rank from;
  Rank to;

  static Run read(wire::Reader& in);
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
  std::byte* begin(Run run);
  void commit(Rank to);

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
    std::byte* run_start = nullptr;
    Buffer buffer;
    Leg leg;
    bool listed = false;
  };

  static std::uint64_t key(Rank to, std::uint32_t type) {
    return (std::uint64_t{type} << 32) | static_cast<std::uint32_t>(to);
  }
  static void end_run(Outbox& box);
  void open(Outbox& box, std::size_t bytes);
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
