#include "tacet/transport/mpi_frames.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <utility>

#include "tacet/base/error.hpp"

namespace tacet::transport {
namespace {

constexpr int slot_tag = 0;
constexpr int body_tag = 1;
constexpr std::size_t slot_bytes = std::size_t{63} << 10;
// A body goes in pieces that an int can count.
constexpr std::size_t piece_bytes = std::size_t{1} << 30;
// Up to this size it is cheaper to copy a frame out of its slot than to replace the slot.
constexpr std::size_t copied_bytes = 4096;
// Further frames for that peer wait here, since MPI's own queues are slow or finite.
constexpr std::uint32_t max_open_sends_to_a_peer = 64;
// Every frame ends in a trailer, so shorter messages are free to mean something else: the low bytes of a
// body's size or, if empty, that the sender is closing.
constexpr std::size_t announcement_bytes = Buffer::trailer_bytes - 1;
static_assert(std::endian::native == std::endian::little);

int piece_at(std::size_t offset, std::size_t size) {
  return static_cast<int>(std::min(piece_bytes, size - offset));
}

}  // namespace

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw PeerError(std::string("MPI failed: ") + text.data());
}

bool completed(MPI_Request& request, MPI_Status* status) {
  int flag = 0;
  check_mpi(MPI_Test(&request, &flag, status));
  return flag != 0;
}

MpiSender::MpiSender(MPI_Comm communicator, Rank size) : communicator_(communicator), peers_(size) {}

void MpiSender::send(Rank to, Buffer frame) {
  peers_[to].contacted = true;
  if (peers_[to].open_sends < max_open_sends_to_a_peer) return start(to, std::move(frame));
  waiting_[to].push_back(std::move(frame));
  collect();
}

void MpiSender::send_last() {
  for (Rank to = 0; std::cmp_less(to, peers_.size()); ++to) {
    if (!peers_[to].contacted) continue;
    check_mpi(MPI_Issend(nullptr, 0, MPI_BYTE, to, slot_tag, communicator_, &keep(to, nullptr)));
  }
}

void MpiSender::start(Rank to, Buffer frame) {
  const std::uint64_t size = frame.size();
  if (size <= slot_bytes) return send_to_slot(to, std::move(frame));
  send_to_slot(to, Buffer(std::as_bytes(std::span(&size, 1)).first(announcement_bytes)));
  const auto body = std::make_shared<Buffer>(std::move(frame));
  for (std::size_t at = 0; at < size; at += piece_bytes) {
    // Synchronous, so that a sender that has closed leaves no body unclaimed.
    check_mpi(MPI_Issend(body->data() + at, piece_at(at, size), MPI_BYTE, to, body_tag, communicator_,
                         &keep(to, body)));
  }
}

void MpiSender::send_to_slot(Rank to, Buffer frame) {
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Isend(frame.data(), static_cast<int>(frame.size()), MPI_BYTE, to, slot_tag, communicator_,
                      &request));
  if (!completed(request)) keep(to, std::make_shared<Buffer>(std::move(frame))) = request;
}

MPI_Request& MpiSender::keep(Rank to, std::shared_ptr<Buffer> memory) {
  ++peers_[to].open_sends;
  open_.push_back({to, std::move(memory)});
  return requests_.emplace_back(MPI_REQUEST_NULL);
}

// Afterwards, a peer has frames waiting only if it is at its limit. That is what keeps them in order.
void MpiSender::collect() {
  int count = 0;
  finished_.resize(requests_.size());
  check_mpi(MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count, finished_.data(),
                         MPI_STATUSES_IGNORE));
  if (count == 0) return;
  for (std::size_t i = requests_.size(); i-- > 0;) {
    if (requests_[i] != MPI_REQUEST_NULL) continue;
    --peers_[open_[i].to].open_sends;
    std::swap(requests_[i], requests_.back());
    std::swap(open_[i], open_.back());
    requests_.pop_back();
    open_.pop_back();
  }
  for (auto& [to, frames] : waiting_) {
    for (; !frames.empty() && peers_[to].open_sends < max_open_sends_to_a_peer; frames.pop_front()) {
      start(to, std::move(frames.front()));
    }
  }
  std::erase_if(waiting_, [](const auto& entry) { return entry.second.empty(); });
}

MpiReceiver::MpiReceiver(MPI_Comm communicator) : communicator_(communicator) {
  for (Slot& slot : slots_) post(slot);
}

bool MpiReceiver::fetch(Packet& frame) {
  while (arrivals_.empty() || !take_arrival(frame)) {
    if (!take_slot(frame)) return false;
    if (frame.data.size() < Buffer::trailer_bytes) {
      start_body(frame);
    } else if (const auto earlier = arrivals_.find(frame.from); earlier != arrivals_.end()) {
      earlier->second.push_back({std::exchange(frame, {})});
    } else {
      return true;
    }
  }
  return true;
}

bool MpiReceiver::wait_any(MPI_Request& request, MPI_Status* status) {
  Slot& slot = next_slot();
  if (slot.request == MPI_REQUEST_NULL || !arrivals_.empty()) {
    return request != MPI_REQUEST_NULL && completed(request, status);
  }
  std::array requests{request, slot.request};
  int index = 0;
  check_mpi(MPI_Waitany(2, requests.data(), &index, &slot.status));
  request = requests[0];
  slot.request = requests[1];
  if (index == 0 && status != MPI_STATUS_IGNORE) *status = slot.status;
  return index == 0;
}

void MpiReceiver::cancel() {
  for (Slot& slot : slots_) {
    if (slot.request != MPI_REQUEST_NULL) check_mpi(MPI_Cancel(&slot.request));
    check_mpi(MPI_Wait(&slot.request, MPI_STATUS_IGNORE));
  }
}

void MpiReceiver::post(Slot& slot) {
  if (slot.data.empty()) slot.data = Buffer(slot_bytes);
  check_mpi(MPI_Irecv(slot.data.data(), static_cast<int>(slot_bytes), MPI_BYTE, MPI_ANY_SOURCE, slot_tag,
                      communicator_, &slot.request));
}

// Slots match in the order posted, so taking them in turn keeps each sender's order.
MpiReceiver::Slot& MpiReceiver::next_slot() {
  // Posting again is left until now, off the path between an arrival and its answer.
  Slot& previous = slots_[(next_slot_ + slots_.size() - 1) % slots_.size()];
  if (previous.request == MPI_REQUEST_NULL) post(previous);
  return slots_[next_slot_];
}

bool MpiReceiver::take_slot(Packet& frame) {
  Slot& slot = next_slot();
  if (slot.request != MPI_REQUEST_NULL && !completed(slot.request, &slot.status)) return false;
  next_slot_ = (next_slot_ + 1) % slots_.size();
  int count = 0;
  check_mpi(MPI_Get_count(&slot.status, MPI_BYTE, &count));
  const auto size = static_cast<std::size_t>(count);
  frame.from = slot.status.MPI_SOURCE;
  if (size > copied_bytes) {
    frame.data = std::move(slot.data);
    frame.data.resize(size);
  } else {
    frame.data.resize(0);
    frame.data.append(slot.data.bytes().first(size));
  }
  return true;
}

void MpiReceiver::start_body(const Packet& announcement) {
  if (announcement.data.empty()) return;
  std::uint64_t size = 0;
  std::memcpy(&size, announcement.data.data(), announcement_bytes);
  Arrival& body = arrivals_[announcement.from].emplace_back(Arrival{{announcement.from, Buffer(size)}});
  for (std::size_t at = 0; at < size; at += piece_bytes) {
    check_mpi(MPI_Irecv(body.frame.data.data() + at, piece_at(at, size), MPI_BYTE, announcement.from,
                        body_tag, communicator_, &body.pieces.emplace_back()));
  }
}

bool MpiReceiver::take_arrival(Packet& frame) {
  for (auto& [from, queue] : arrivals_) {
    auto& pieces = queue.front().pieces;
    if (!std::all_of(pieces.begin(), pieces.end(), [](MPI_Request& piece) { return completed(piece); }))
      continue;
    frame = std::move(queue.front().frame);
    queue.pop_front();
    if (queue.empty()) arrivals_.erase(frame.from);
    return true;
  }
  return false;
}

}  // namespace tacet::transport
