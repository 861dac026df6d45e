#pragma once

// Frames over MPI. One that fits a slot lands in a receive that is already posted, which is MPI's quickest
// path. A longer one is announced there, and follows as a body. Errors from MPI are thrown as PeerError.

#include <mpi.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

#include "tacet/transport/transport.hpp"

namespace tacet::transport {

void check_mpi(int status);
bool completed(MPI_Request& request, MPI_Status* status = MPI_STATUS_IGNORE);

// Keeps each frame until MPI has finished with it.
class MpiSender {
 public:
  MpiSender(MPI_Comm communicator, Rank size);

  void send(Rank to, Buffer frame);
  void advance() {
    if (!requests_.empty()) collect();
  }
  // Sends each peer that has had a frame a last, synchronous message, whose completion shows that the peer
  // has all that went before. No frame may be waiting.
  void send_last();

  bool has_waiting() const { return !waiting_.empty(); }
  bool is_done() const { return requests_.empty(); }

 private:
  struct Peer {
    std::uint32_t open_sends = 0;
    bool contacted = false;
  };
  struct Open {
    Rank to;
    std::shared_ptr<Buffer> memory;  // Shared by the pieces of a body.
  };

  void start(Rank to, Buffer frame);
  void send_to_slot(Rank to, Buffer frame);
  MPI_Request& keep(Rank to, std::shared_ptr<Buffer> memory);
  void collect();

  MPI_Comm communicator_;
  std::vector<Peer> peers_;
  std::unordered_map<Rank, std::deque<Buffer>> waiting_;
  std::vector<MPI_Request> requests_;
  std::vector<Open> open_;  // In step with `requests_`.
  std::vector<int> finished_;
};

class MpiReceiver {
 public:
  explicit MpiReceiver(MPI_Comm communicator);

  bool fetch(Packet& frame);
  // Blocks until `request` completes (true) or `fetch` may have something to do (false).
  bool wait_any(MPI_Request& request, MPI_Status* status);
  bool is_done() const { return arrivals_.empty(); }
  void cancel();

 private:
  struct Slot {
    Buffer data;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status{};
  };
  struct Arrival {
    Packet frame;
    std::vector<MPI_Request> pieces{};
  };

  void post(Slot& slot);
  Slot& next_slot();
  bool take_slot(Packet& frame);
  void start_body(const Packet& announcement);
  bool take_arrival(Packet& frame);

  MPI_Comm communicator_;
  std::array<Slot, 4> slots_;
  std::size_t next_slot_ = 0;
  // For each sender, the bodies on their way and the frames behind them. A slow body delays no other sender.
  std::unordered_map<Rank, std::deque<Arrival>> arrivals_;
};

}  // namespace tacet::transport
