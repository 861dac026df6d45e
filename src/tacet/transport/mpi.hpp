#pragma once

#include <mpi.h>

#include <memory>

#include "tacet/transport/program.hpp"

namespace tacet {

// The ranks of an MPI communicator. It works on a duplicate, so its traffic never meets the
// program's own; it starts no thread, and needs only plain `MPI_Init`.
//
// Construction and destruction are collective, and both must precede `MPI_Finalize`.
class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm communicator = MPI_COMM_WORLD);
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  MpiTransport(MpiTransport&&) = delete;
  MpiTransport& operator=(MpiTransport&&) = delete;
  ~MpiTransport() override;

  // True under `MPI_THREAD_MULTIPLE` alone: the program may be inside MPI at any time.
  [[nodiscard]] bool allows_threads() const override { return allows_threads_; }
  // Just under the smallest limit in common use for sending with no handshake.
  [[nodiscard]] std::size_t best_batch_bytes() const override { return 4000; }
  [[nodiscard]] double now() const override { return MPI_Wtime(); }
  // Blocks inside MPI until `request` completes (true, with its status) or a channel may have
  // something new (false). Drain the channels first. No other thread may use the transport.
  bool wait_any(MPI_Request& request, MPI_Status* status);
  // What the destructor does. False if the run had failed and some rank did not join in within
  // ten seconds, in which case `MPI_Finalize` would hang.
  bool close() noexcept;

 private:
  struct Wire;

  bool finish_and_drain() noexcept;
  bool drain();

  void transmit(Rank to, Buffer frame) override;
  bool fetch(Packet& frame) override;
  void doze(Doze& state, std::chrono::nanoseconds limit) override;

  std::unique_ptr<Wire> wire_;
  bool allows_threads_;
  int exceptions_at_start_;
};

// Runs `program` as this process's rank of `MPI_COMM_WORLD`. If MPI is not yet initialised, this
// initialises it, with `MPI_THREAD_MULTIPLE` if it can, and finalises it afterwards.
void run_mpi(const Program& program);

}  // namespace tacet
