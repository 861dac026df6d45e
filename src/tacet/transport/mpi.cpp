#include "tacet/transport/mpi.hpp"

#include <sched.h>

#include <algorithm>
#include <ctime>
#include <exception>
#include <tuple>
#include <utility>

#include "tacet/base/error.hpp"
#include "tacet/transport/mpi_frames.hpp"

namespace tacet {
namespace {

using transport::check_mpi;
using transport::completed;

constexpr double closing_grace_seconds = 10;

Rank ask(int (*query)(MPI_Comm, int*), MPI_Comm communicator) {
  int ready = 0;
  check_mpi(MPI_Initialized(&ready));
  if (ready == 0) throw UsageError("call MPI_Init before creating an MpiTransport");
  int answer = 0;
  check_mpi(query(communicator, &answer));
  return answer;
}

MPI_Comm duplicate(MPI_Comm communicator) {
  MPI_Comm copy = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(communicator, &copy));
  check_mpi(MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN));
  return copy;
}

bool has_thread_multiple() {
  int level = MPI_THREAD_SINGLE;
  check_mpi(MPI_Query_thread(&level));
  return level == MPI_THREAD_MULTIPLE;
}

}  // namespace

struct MpiTransport::Wire {
  Wire(MPI_Comm original, Rank size)
      : communicator(duplicate(original)), sender(communicator, size), receiver(communicator) {}

  MPI_Comm communicator;
  transport::MpiSender sender;
  transport::MpiReceiver receiver;
};

MpiTransport::MpiTransport(MPI_Comm communicator)
    : Transport(ask(MPI_Comm_rank, communicator), ask(MPI_Comm_size, communicator)),
      wire_(std::make_unique<Wire>(communicator, size())),
      allows_threads_(has_thread_multiple()),
      exceptions_at_start_(std::uncaught_exceptions()) {}

MpiTransport::~MpiTransport() {
  if (wire_ && std::uncaught_exceptions() > exceptions_at_start_)
    fail("an exception destroyed its MpiTransport");
  close();
}

bool MpiTransport::wait_any(MPI_Request& request, MPI_Status* status) {
  if (!wire_->sender.has_waiting()) return wire_->receiver.wait_any(request, status);
  return request != MPI_REQUEST_NULL && completed(request, status);
}

bool MpiTransport::close() noexcept {
  if (!wire_) return true;
  int finalized = 0;
  MPI_Finalized(&finalized);
  const bool drained = finalized == 0 && finish_and_drain();
  // MPI may yet read or write the buffers of unfinished requests, so those are never freed.
  if (finalized == 0 && !drained) std::ignore = wire_.release();
  wire_.reset();
  fail("the MPI transport is closed");
  return drained;
}

bool MpiTransport::finish_and_drain() noexcept {
  try {
    finish();
  } catch (const std::exception& error) {
    fail(error.what());
  }
  try {
    return drain();
  } catch (const std::exception&) {
    return false;
  }
}

// MPI wants every message received before the end. Each rank makes sure that its own have been, and a barrier
// shows that all have done so.
bool MpiTransport::drain() {
  const double deadline = now() + closing_grace_seconds;
  const auto receive_until = [&](const auto& done) {
    Packet dropped;
    for (Doze state; !done(); ++state.rounds) {
      if (failed() && now() > deadline) return false;
      if (!fetch(dropped)) doze(state, std::chrono::milliseconds(1));
    }
    return true;
  };
  if (!receive_until([&] { return !wire_->sender.has_waiting(); })) return false;
  wire_->sender.send_last();
  if (!receive_until([&] { return wire_->sender.is_done(); })) return false;
  MPI_Request everyone = MPI_REQUEST_NULL;
  check_mpi(MPI_Ibarrier(wire_->communicator, &everyone));
  if (!receive_until([&] { return completed(everyone) && wire_->receiver.is_done(); })) return false;
  wire_->receiver.cancel();
  check_mpi(MPI_Comm_free(&wire_->communicator));
  return true;
}

void MpiTransport::transmit(Rank to, Buffer frame) {
  if (wire_) wire_->sender.send(to, std::move(frame));
}

bool MpiTransport::fetch(Packet& frame) {
  wire_->sender.advance();
  return wire_->receiver.fetch(frame);
}

// MPI cannot wake a sleeper, so a sleep delays whatever arrives during it. Where work goes round many ranks,
// each delay lengthens the others' waits, and so their sleeps. Hence a rank only yields for a long while, as
// MPI's own waits do, and then sleeps for a tiny share of its wait. A background thread must soon leave the
// core to its rank.
void MpiTransport::doze(Doze& state, std::chrono::nanoseconds limit) {
  struct Pace {
    double yielding_seconds;
    double sleep_share;
  };
  constexpr double shortest_sleep_seconds = 50e-6;
  constexpr double longest_sleep_seconds = 1e-3;
  const Pace pace = state.background ? Pace{1e-3, 1.0 / 16} : Pace{0.1, 1.0 / 1024};
  if (state.rounds == 0) state.since = now();
  const double waited = now() - state.since;
  if (limit.count() <= 0 || waited < pace.yielding_seconds) {
    sched_yield();
    return;
  }
  const double seconds = std::clamp(waited * pace.sleep_share, shortest_sleep_seconds, longest_sleep_seconds);
  const timespec time{.tv_sec = 0,
                      .tv_nsec = std::min<long>(limit.count(), static_cast<long>(seconds * 1e9))};
  nanosleep(&time, nullptr);
}

void run_mpi(const Program& program) {
  int initialised = 0;
  check_mpi(MPI_Initialized(&initialised));
  if (int level = 0; initialised == 0)
    check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level));
  MpiTransport transport;
  const auto close = [&] {
    // Leaving without MPI_Finalize makes mpirun end a rank that is stuck outside the library.
    if (transport.close() && initialised == 0) MPI_Finalize();
  };
  try {
    run_rank(transport, program);
  } catch (...) {
    close();
    throw;
  }
  close();
}

}  // namespace tacet
