#include "tacet/transport/mpi.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <ctime>
#include <deque>
#include <exception>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "tacet/base/error.hpp"

namespace tacet {
namespace {

// A frame that fits a slot lands in a receive that is already posted, which is MPI's quickest
// path. A longer one is announced there, and follows as a body, in pieces that an int can count.
constexpr std::size_t slot_bytes = std::size_t{63} << 10U;
constexpr std::size_t slot_count = 4;
constexpr std::size_t piece_bytes = std::size_t{1} << 30U;
// Up to this size it is cheaper to copy a frame out of its slot than to replace the slot.
constexpr std::size_t copied_bytes = 4096;
// Frames past this many unfinished sends wait here, since MPI's own queues are slow or finite.
constexpr std::size_t max_open_sends = 256;
// Frames end in a trailer of eight bytes, so shorter messages are free to mean something else.
constexpr std::size_t announcement_bytes = 7;
constexpr int slot_tag = 0;
constexpr int body_tag = 1;
constexpr double closing_grace_seconds = 10;

void check(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw PeerError(std::string("MPI failed: ") + text.data());
}

bool completed(MPI_Request& request, MPI_Status* status = MPI_STATUS_IGNORE) {
  int flag = 0;
  check(MPI_Test(&request, &flag, status));
  return flag != 0;
}

Rank ask(int (*query)(MPI_Comm, int*), MPI_Comm communicator) {
  int ready = 0;
  check(MPI_Initialized(&ready));
  if (ready == 0) throw UsageError("call MPI_Init before creating an MpiTransport");
  int answer = 0;
  check(query(communicator, &answer));
  return answer;
}

// MPI cannot wake a sleeper, so a waiter yields at first, then naps for longer and longer.
void nap(std::uint64_t rounds, std::chrono::nanoseconds limit) {
  constexpr std::uint64_t yields = 200;
  constexpr std::uint64_t growth_ns = 5'000;
  constexpr std::uint64_t longest_ns = 1'000'000;
  if (rounds < yields) {
    sched_yield();
    return;
  }
  const auto wanted = static_cast<std::int64_t>(std::min((rounds - yields) * growth_ns, longest_ns));
  const timespec time{.tv_sec = 0, .tv_nsec = std::clamp<std::int64_t>(limit.count(), 0, wanted)};
  nanosleep(&time, nullptr);
}

}  // namespace

// The requests in flight on one communicator, and the memory that MPI is using for them.
class MpiTransport::Wire {
 public:
  Wire(MPI_Comm communicator, Rank size) : contacted_(static_cast<std::size_t>(size)) {
    int level = MPI_THREAD_SINGLE;
    check(MPI_Query_thread(&level));
    allows_threads_ = level == MPI_THREAD_MULTIPLE;
    check(MPI_Comm_dup(communicator, &communicator_));
    check(MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_RETURN));
    for (Slot& slot : slots_) post(slot);
  }

  [[nodiscard]] bool allows_threads() const { return allows_threads_; }

  void transmit(Rank to, Buffer frame) {
    contacted_[static_cast<std::size_t>(to)] = true;
    Transfer transfer{.peer = to, .data = std::move(frame)};
    if (!waiting_.empty() || sends_.size() >= max_open_sends) {
      waiting_.push_back(std::move(transfer));
      advance_sends();
    } else {
      start(std::move(transfer));
    }
  }

  bool fetch(Packet& frame) {
    if (!sends_.empty()) advance_sends();
    while (arrivals_.empty() || !pop_arrival(frame)) {
      if (!take_slot(frame)) return false;
      if (frame.data.size() < Buffer::trailer_bytes) {
        start_body(frame);
      } else if (awaits_body(frame.from)) {
        arrivals_.push_back({.peer = frame.from, .data = std::move(frame.data)});
      } else {
        return true;
      }
    }
    return true;
  }

  bool wait_any(MPI_Request& request, MPI_Status* status) {
    Slot& slot = next_slot();
    if (slot.request == MPI_REQUEST_NULL || !arrivals_.empty() || !waiting_.empty()) {
      return request != MPI_REQUEST_NULL && completed(request, status);  // `fetch` has work to do.
    }
    std::array requests{request, slot.request};
    int index = 0;
    check(MPI_Waitany(2, requests.data(), &index, &slot.status));
    request = requests[0];
    slot.request = requests[1];
    if (index == 0 && status != MPI_STATUS_IGNORE) *status = slot.status;
    return index == 0;
  }

  // Drains the communicator and frees it, unless `give_up()` comes true first. A synchronous
  // send to each peer shows that it has all that went before; a barrier shows that all did.
  bool close(const std::function<bool()>& give_up) {
    const auto drain_until = [&](const auto& done) {
      Packet dropped;
      for (std::uint64_t rounds = 0; !done(); ++rounds) {
        if (give_up()) return false;
        if (!fetch(dropped)) nap(rounds, std::chrono::milliseconds(1));
      }
      return true;
    };
    if (!drain_until([&] { return waiting_.empty(); })) return false;
    for (std::size_t to = 0; to < contacted_.size(); ++to) {
      if (!contacted_[to]) continue;
      sends_.emplace_back();
      check(MPI_Issend(nullptr, 0, MPI_BYTE, static_cast<int>(to), slot_tag, communicator_,
                       &requests_.emplace_back()));
    }
    if (!drain_until([&] { return sends_.empty(); })) return false;
    check(MPI_Ibarrier(communicator_, &barrier_));
    if (!drain_until([&] { return completed(barrier_); })) return false;
    if (!drain_until([&] { return arrivals_.empty(); })) return false;
    for (Slot& slot : slots_) {
      if (slot.request != MPI_REQUEST_NULL) check(MPI_Cancel(&slot.request));
      check(MPI_Wait(&slot.request, MPI_STATUS_IGNORE));
    }
    check(MPI_Comm_free(&communicator_));
    return true;
  }

 private:
  struct Slot {
    Buffer data;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status{};
  };
  struct Transfer {
    Rank peer = 0;
    Buffer data;
    std::vector<MPI_Request> pieces{};
  };

  void post(Slot& slot) {
    if (slot.data.empty()) slot.data = Buffer(slot_bytes);
    check(MPI_Irecv(slot.data.data(), static_cast<int>(slot_bytes), MPI_BYTE, MPI_ANY_SOURCE, slot_tag,
                    communicator_, &slot.request));
  }

  // Slots match in the order posted, so taking them in turn keeps each sender's order.
  Slot& next_slot() {
    // Posting again is left until now, off the path between an arrival and its answer.
    Slot& previous = slots_.at((next_slot_ + slot_count - 1) % slot_count);
    if (previous.request == MPI_REQUEST_NULL) post(previous);
    return slots_.at(next_slot_);
  }

  bool take_slot(Packet& frame) {
    Slot& slot = next_slot();
    if (slot.request != MPI_REQUEST_NULL && !completed(slot.request, &slot.status)) return false;
    const MPI_Status& status = slot.status;
    next_slot_ = (next_slot_ + 1) % slot_count;
    int count = 0;
    check(MPI_Get_count(&status, MPI_BYTE, &count));
    const auto size = static_cast<std::size_t>(count);
    frame.from = status.MPI_SOURCE;
    if (size > copied_bytes) {
      frame.data = std::move(slot.data);
      frame.data.resize(size);
    } else {
      frame.data.resize(0);
      frame.data.append(slot.data.bytes().first(size));
    }
    return true;
  }

  void start(Transfer transfer) {
    if (transfer.data.size() <= slot_bytes) {
      send_to_slot(transfer.peer, std::move(transfer.data));
      return;
    }
    const std::uint64_t size = transfer.data.size();
    send_to_slot(transfer.peer, Buffer(std::as_bytes(std::span(&size, 1)).first(announcement_bytes)));
    // The pieces share the memory, and each is kept until it has gone.
    const auto body = std::make_shared<Buffer>(std::move(transfer.data));
    for (std::size_t at = 0; at < size; at += piece_bytes) {
      sends_.push_back(body);
      check(MPI_Issend(body->data() + at, static_cast<int>(std::min(piece_bytes, size - at)), MPI_BYTE,
                       transfer.peer, body_tag, communicator_, &requests_.emplace_back()));
    }
  }

  void send_to_slot(Rank to, Buffer frame) {
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Isend(frame.data(), static_cast<int>(frame.size()), MPI_BYTE, to, slot_tag, communicator_,
                    &request));
    if (completed(request)) return;
    sends_.push_back(std::make_shared<Buffer>(std::move(frame)));
    requests_.push_back(request);
  }

  void advance_sends() {
    int count = 0;
    finished_.resize(requests_.size());
    check(MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count, finished_.data(),
                       MPI_STATUSES_IGNORE));
    for (std::size_t i = requests_.size(); count > 0 && i-- > 0;) {
      if (requests_[i] != MPI_REQUEST_NULL) continue;
      std::swap(requests_[i], requests_.back());
      std::swap(sends_[i], sends_.back());
      requests_.pop_back();
      sends_.pop_back();
    }
    for (; !waiting_.empty() && sends_.size() < max_open_sends; waiting_.pop_front()) {
      start(std::move(waiting_.front()));
    }
  }

  void start_body(const Packet& announcement) {
    if (announcement.data.empty()) return;  // A peer is closing.
    std::uint64_t size = 0;
    std::memcpy(&size, announcement.data.data(), announcement_bytes);
    Transfer& body = arrivals_.emplace_back(Transfer{.peer = announcement.from, .data = Buffer(size)});
    for (std::size_t at = 0; at < size; at += piece_bytes) {
      check(MPI_Irecv(body.data.data() + at, static_cast<int>(std::min(piece_bytes, size - at)), MPI_BYTE,
                      body.peer, body_tag, communicator_, &body.pieces.emplace_back()));
    }
  }

  [[nodiscard]] bool awaits_body(Rank from) const {
    return std::any_of(arrivals_.begin(), arrivals_.end(),
                       [from](const Transfer& arrival) { return arrival.peer == from; });
  }

  // Takes a complete arrival that is first from its sender. One slow body delays no other sender.
  bool pop_arrival(Packet& frame) {
    stalled_.clear();
    for (auto arrival = arrivals_.begin(); arrival != arrivals_.end(); ++arrival) {
      if (std::find(stalled_.begin(), stalled_.end(), arrival->peer) != stalled_.end()) continue;
      if (std::all_of(arrival->pieces.begin(), arrival->pieces.end(),
                      [](MPI_Request& piece) { return completed(piece); })) {
        frame = {.from = arrival->peer, .data = std::move(arrival->data)};
        arrivals_.erase(arrival);
        return true;
      }
      stalled_.push_back(arrival->peer);
    }
    return false;
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  MPI_Request barrier_ = MPI_REQUEST_NULL;
  bool allows_threads_ = false;
  std::vector<bool> contacted_;

  std::array<Slot, slot_count> slots_;
  std::size_t next_slot_ = 0;
  std::deque<Transfer> arrivals_;  // Bodies on their way, and the frames that follow them.
  std::vector<Rank> stalled_;

  std::deque<Transfer> waiting_;
  std::vector<std::shared_ptr<Buffer>> sends_;  // The memory behind each of `requests_`.
  std::vector<MPI_Request> requests_;
  std::vector<int> finished_;
};

MpiTransport::MpiTransport(MPI_Comm communicator)
    : Transport(ask(MPI_Comm_rank, communicator), ask(MPI_Comm_size, communicator)),
      wire_(std::make_unique<Wire>(communicator, size())),
      allows_threads_(wire_->allows_threads()),
      exceptions_at_start_(std::uncaught_exceptions()) {}

MpiTransport::~MpiTransport() {
  if (wire_ && std::uncaught_exceptions() > exceptions_at_start_) fail("left by an exception");
  close();
}

bool MpiTransport::wait_any(MPI_Request& request, MPI_Status* status) {
  return wire_->wait_any(request, status);
}

bool MpiTransport::close() noexcept {
  if (!wire_) return true;
  bool closed = false;
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized == 0) {
    try {
      finish();
    } catch (const std::exception& error) {
      fail(error.what());
    }
    const double deadline = MPI_Wtime() + closing_grace_seconds;
    try {
      closed = wire_->close([&] { return failed() && MPI_Wtime() > deadline; });
    } catch (const std::exception& error) {
      fail(error.what());
    }
  }
  // MPI may yet read or write the buffers of unfinished requests, so those are never freed.
  if (finalized == 0 && !closed) std::ignore = wire_.release();
  wire_.reset();
  fail("the MPI transport is closed");
  return closed;
}

void MpiTransport::transmit(Rank to, Buffer frame) {
  if (wire_) wire_->transmit(to, std::move(frame));
}

bool MpiTransport::fetch(Packet& frame) { return wire_->fetch(frame); }

void MpiTransport::doze(Doze& state, std::chrono::nanoseconds limit) { nap(state.rounds, limit); }

void run_mpi(const Program& program) {
  int initialised = 0;
  check(MPI_Initialized(&initialised));
  if (int level = 0; initialised == 0) {
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level));
  }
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
