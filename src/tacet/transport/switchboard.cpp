#include "tacet/transport/switchboard.hpp"

#include <algorithm>
#include <cstring>
#include <exception>
#include <utility>

#include "tacet/base/error.hpp"

namespace tacet::transport {
namespace {

constexpr unsigned kind_bits = 8;
constexpr std::uint64_t last_channel = 0;
constexpr std::size_t max_reason_bytes = 4096;
constexpr std::string_view unread_batch = "messages came for a Mailbox that this rank has destroyed";
constexpr auto release_interval = std::chrono::milliseconds(20);

Buffer number_payload(std::uint64_t number) { return Buffer(std::as_bytes(std::span(&number, 1))); }

// Removes the number at the end of a frame.
std::uint64_t pop_number(Packet& frame) {
  std::uint64_t number = 0;
  if (frame.data.size() < sizeof number) {
    throw BadMessage("rank " + std::to_string(frame.from) + " sent a truncated frame");
  }
  frame.data.resize(frame.data.size() - sizeof number);
  std::memcpy(&number, frame.data.data() + frame.data.size(), sizeof number);
  return number;
}

std::string text_of(const Buffer& buffer) {
  std::string text(buffer.size(), ' ');
  std::memcpy(text.data(), buffer.data(), buffer.size());
  return text;
}

}  // namespace

Line& Switchboard::open() {
  const std::scoped_lock lock(mutex_);
  Line& line = left_ ? lines_[last_channel] : *find(next_id_);
  next_id_ += left_ ? 0 : 1;
  return line;
}

void Switchboard::close(Line& line) noexcept {
  const std::scoped_lock lock(mutex_);
  const auto is_batch = [](const Line::Parked& parked) { return parked.metered; };
  if (std::uncaught_exceptions() == 0 && std::any_of(line.parked.begin(), line.parked.end(), is_batch)) {
    spread_failure(unread_batch);
  }
  const std::uint64_t id = line.id;
  lines_.erase(id);
}

Line* Switchboard::find(std::uint64_t id) {
  if (const auto found = lines_.find(id); found != lines_.end()) return &found->second;
  if (id < next_id_ && id != last_channel) return nullptr;  // Closed here.
  Line& line = lines_[id];
  line.id = id;
  return &line;
}

void Switchboard::transmit(Rank to, Kind kind, std::uint64_t id, Buffer payload) {
  const std::uint64_t trailer = (id << kind_bits) | static_cast<std::uint64_t>(kind);
  static_assert(sizeof trailer == Buffer::trailer_bytes);
  payload.append(std::as_bytes(std::span(&trailer, 1)));
  transport_->transmit(to, std::move(payload));
}

void Switchboard::send(Line& line, Rank to, Kind kind, Buffer payload) {
  if (to < 0 || to >= transport_->size()) throw_no_such_rank(to, transport_->size());
  const std::scoped_lock lock(mutex_);
  throw_if_failed();
  if (kind == Kind::batch) line.backlog += payload.size();
  transmit(to, kind, line.id, std::move(payload));
}

bool Switchboard::receive(Line& line, Packet& packet) {
  const std::scoped_lock lock(mutex_);
  line.visited = true;
  throw_if_failed();
  if (!line.parked.empty()) {
    packet = std::move(line.parked.front().packet);
    if (line.released > 0) {
      --line.released;
      line.released_bytes -= packet.data.size();
    } else if (line.parked.front().metered) {
      take(line, packet);
    }
    line.parked.pop_front();
    return true;
  }
  while (transport_->fetch(packet)) {
    polled_.store(true, std::memory_order_relaxed);
    if (sort(packet, &line)) return true;
  }
  check_farewell();
  throw_if_failed();
  return false;
}

bool Switchboard::sort(Packet& frame, Line* wanted) {
  const std::uint64_t trailer = pop_number(frame);
  const std::uint64_t id = trailer >> kind_bits;
  const auto kind = static_cast<Kind>(static_cast<std::uint8_t>(trailer));
  if (kind == Kind::failure) {
    if (!failed_.exchange(true)) failure_ = text_of(frame.data);
    return false;
  }
  if (kind == Kind::farewell) {
    left_next_id_ = id;
    return false;
  }
  if (kind == Kind::declaration) {
    their_declarations_.push_back(text_of(frame.data));
    compare_declarations();
    return false;
  }
  if (kind == Kind::nudge) return false;
  Line* const line = wanted != nullptr && id == wanted->id ? wanted : find(id);
  if (line == nullptr) {
    if (kind == Kind::batch) spread_failure(unread_batch);
    return false;
  }
  if (kind == Kind::receipt) {
    line->backlog -= pop_number(frame);
    return false;
  }
  if (line != wanted) {
    line->parked.push_back({.packet = std::move(frame), .metered = kind == Kind::batch});
    if (line->attended) list_as_due(*line);
    return false;
  }
  if (kind == Kind::batch) take(*line, frame);
  return true;
}

void Switchboard::sort_all() {
  throw_if_failed();
  for (Packet frame; transport_->fetch(frame);) sort(frame, nullptr);
  check_farewell();
  throw_if_failed();
}

void Switchboard::take(Line& line, const Packet& batch) {
  std::size_t& owed = line.owed[batch.from];
  owed += batch.data.size();
  if (owed < line.receipt_bytes) return;
  transmit(batch.from, Kind::receipt, line.id, number_payload(std::exchange(owed, 0)));
}

void Switchboard::set_receipt_bytes(Line& line, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  line.receipt_bytes = bytes;
}

void Switchboard::hold_back(Line& line) {
  const std::scoped_lock lock(mutex_);
  line.visited = true;
}

void Switchboard::limit_unread_bytes(Line& line, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  line.max_released_bytes = bytes;
}

void Switchboard::release_unread() {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_release_) return;
  next_release_ = now + release_interval;
  for (auto& [id, line] : lines_) {
    if (std::exchange(line.visited, false)) continue;
    for (; line.released < line.parked.size(); ++line.released) {
      const Line::Parked& parked = line.parked[line.released];
      line.released_bytes += parked.packet.data.size();
      if (parked.metered) take(line, parked.packet);
    }
    if (line.released_bytes > line.max_released_bytes) {
      spread_failure("more than " + std::to_string(line.max_released_bytes) +
                     " bytes have arrived for a mailbox that it is not reading");
    }
  }
}

void Switchboard::attend(Line& line) {
  const std::scoped_lock lock(mutex_);
  line.attended = true;
  list_as_due(line);
}

void Switchboard::make_due(Line& line) {
  const std::scoped_lock lock(mutex_);
  list_as_due(line);
}

void Switchboard::list_as_due(Line& line) {
  if (!std::exchange(line.due, true)) due_.push_back(line.id);
  has_due_.store(true, std::memory_order_relaxed);
}

bool Switchboard::take_due(std::vector<std::uint64_t>& ids) {
  const std::scoped_lock lock(mutex_);
  sort_all();
  ids.clear();
  ids.swap(due_);
  has_due_.store(false, std::memory_order_relaxed);
  bool any_packets = false;
  for (const std::uint64_t id : ids) {
    if (Line* const line = find(id)) {
      line->due = false;
      any_packets = any_packets || !line->parked.empty();
    }
  }
  return any_packets;
}

void Switchboard::nudge() noexcept {
  const std::scoped_lock lock(mutex_);
  try {
    transmit(transport_->rank(), Kind::nudge, 0, {});
  } catch (const std::exception& error) {
    spread_failure(error.what());
  }
}

void Switchboard::declare(std::string what) {
  const std::scoped_lock lock(mutex_);
  throw_if_failed();
  transmit(next_rank(), Kind::declaration, 0, Buffer(std::as_bytes(std::span(what))));
  own_declarations_.push_back(std::move(what));
  compare_declarations();
}

bool Switchboard::agreed() {
  const std::scoped_lock lock(mutex_);
  sort_all();
  return own_declarations_.empty();
}

void Switchboard::compare_declarations() {
  if (own_declarations_.empty() || their_declarations_.empty()) return;
  if (own_declarations_.front() != their_declarations_.front()) {
    spread_failure("it made " + own_declarations_.front() + " where rank " + std::to_string(previous_rank()) +
                   " made " + their_declarations_.front() +
                   "; all ranks must make the same, in the same order");
    throw_if_failed();
  }
  own_declarations_.pop_front();
  their_declarations_.pop_front();
}

void Switchboard::fail(std::string_view reason) noexcept {
  const std::scoped_lock lock(mutex_);
  spread_failure(reason);
}

void Switchboard::fail_after_unwinding(const char* reason) noexcept {
  const std::scoped_lock lock(mutex_);
  postponed_failure_ = reason;
  unwinding_thread_ = std::this_thread::get_id();
}

void Switchboard::spread_failure(std::string_view reason) noexcept {
  if (failed_.exchange(true)) return;
  try {
    failure_ =
        "rank " + std::to_string(transport_->rank()) + ": " + std::string(reason.substr(0, max_reason_bytes));
    for (Rank to = 0; to < transport_->size(); ++to) {
      if (to != transport_->rank())
        transmit(to, Kind::failure, 0, Buffer(std::as_bytes(std::span(failure_))));
    }
  } catch (const std::exception&) {
    return;  // The transport itself is broken, which the others will see for themselves.
  }
}

void Switchboard::throw_if_failed() {
  if (postponed_failure_ != nullptr && unwinding_thread_ == std::this_thread::get_id() &&
      std::uncaught_exceptions() == 0) {
    spread_failure(postponed_failure_);
  }
  if (failed()) throw PeerError(failure_);
}

// A rank that leaves too soon would leave the others waiting for ever. Telling the next rank in a
// ring is enough: if some leave too soon and some do not, there is such a pair side by side.
void Switchboard::leave() {
  const std::scoped_lock lock(mutex_);
  if (postponed_failure_ != nullptr) spread_failure(postponed_failure_);
  throw_if_failed();
  left_ = true;
  transmit(next_rank(), Kind::farewell, next_id_, {});
}

void Switchboard::check_farewell() {
  if (!left_next_id_ || *left_next_id_ >= next_id_) return;
  spread_failure("rank " + std::to_string(previous_rank()) +
                 " finished without creating a Detector, Mailbox or Mutex that this rank created");
}

}  // namespace tacet::transport
