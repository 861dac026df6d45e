#include "tacet/transport/multiplexer.hpp"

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

ChannelState& Multiplexer::open() {
  const std::scoped_lock lock(mutex_);
  ChannelState& channel = left_ ? channels_[last_channel] : *find(next_id_);
  next_id_ += left_ ? 0 : 1;
  return channel;
}

void Multiplexer::close(ChannelState& channel) noexcept {
  const std::scoped_lock lock(mutex_);
  const auto is_batch = [](const ChannelState::Queued& queued) { return queued.metered; };
  if (std::uncaught_exceptions() == 0 &&
      std::any_of(channel.queued.begin(), channel.queued.end(), is_batch)) {
    spread_failure(unread_batch);
  }
  const std::uint64_t id = channel.id;
  channels_.erase(id);
}

ChannelState* Multiplexer::find(std::uint64_t id) {
  if (const auto found = channels_.find(id); found != channels_.end()) return &found->second;
  if (id < next_id_ && id != last_channel) return nullptr;  // Closed here.
  ChannelState& channel = channels_[id];
  channel.id = id;
  return &channel;
}

void Multiplexer::transmit(Rank to, Kind kind, std::uint64_t id, Buffer payload) {
  const std::uint64_t trailer = (id << kind_bits) | static_cast<std::uint64_t>(kind);
  static_assert(sizeof trailer == Buffer::trailer_bytes);
  payload.append(std::as_bytes(std::span(&trailer, 1)));
  transport_->transmit(to, std::move(payload));
}

void Multiplexer::send(ChannelState& channel, Rank to, Kind kind, Buffer payload) {
  if (to < 0 || to >= transport_->size()) throw_no_such_rank(to, transport_->size());
  const std::scoped_lock lock(mutex_);
  throw_if_failed();
  if (kind == Kind::batch) channel.backlog += payload.size();
  transmit(to, kind, channel.id, std::move(payload));
}

bool Multiplexer::receive(ChannelState& channel, Packet& packet) {
  const std::scoped_lock lock(mutex_);
  channel.visited = true;
  throw_if_failed();
  if (!channel.queued.empty()) {
    packet = std::move(channel.queued.front().packet);
    if (channel.released > 0) {
      --channel.released;
      channel.released_bytes -= packet.data.size();
    } else if (channel.queued.front().metered) {
      take(channel, packet);
    }
    channel.queued.pop_front();
    return true;
  }
  while (transport_->fetch(packet)) {
    polled_.store(true, std::memory_order_relaxed);
    if (sort(packet, &channel)) return true;
  }
  check_farewell();
  throw_if_failed();
  return false;
}

bool Multiplexer::sort(Packet& frame, ChannelState* wanted) {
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
  if (kind == Kind::wake) return false;
  ChannelState* const channel = wanted != nullptr && id == wanted->id ? wanted : find(id);
  if (channel == nullptr) {
    if (kind == Kind::batch) spread_failure(unread_batch);
    return false;
  }
  if (kind == Kind::receipt) {
    channel->backlog -= pop_number(frame);
    return false;
  }
  if (channel != wanted) {
    channel->queued.push_back({.packet = std::move(frame), .metered = kind == Kind::batch});
    if (channel->in_background) list_as_due(*channel);
    return false;
  }
  if (kind == Kind::batch) take(*channel, frame);
  return true;
}

void Multiplexer::sort_all() {
  throw_if_failed();
  for (Packet frame; transport_->fetch(frame);) sort(frame, nullptr);
  check_farewell();
  throw_if_failed();
}

void Multiplexer::take(ChannelState& channel, const Packet& batch) {
  std::size_t& owed = channel.owed[batch.from];
  owed += batch.data.size();
  if (owed < channel.receipt_bytes) return;
  transmit(batch.from, Kind::receipt, channel.id, number_payload(std::exchange(owed, 0)));
}

void Multiplexer::set_receipt_bytes(ChannelState& channel, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  channel.receipt_bytes = bytes;
}

void Multiplexer::hold_back(ChannelState& channel) {
  const std::scoped_lock lock(mutex_);
  channel.visited = true;
}

void Multiplexer::limit_unread_bytes(ChannelState& channel, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  channel.max_released_bytes = bytes;
}

void Multiplexer::release_unread() {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_release_) return;
  next_release_ = now + release_interval;
  for (auto& [id, channel] : channels_) {
    if (std::exchange(channel.visited, false)) continue;
    for (; channel.released < channel.queued.size(); ++channel.released) {
      const ChannelState::Queued& queued = channel.queued[channel.released];
      channel.released_bytes += queued.packet.data.size();
      if (queued.metered) take(channel, queued.packet);
    }
    if (channel.released_bytes > channel.max_released_bytes) {
      spread_failure("more than " + std::to_string(channel.max_released_bytes) +
                     " bytes have arrived for a mailbox that it is not reading");
    }
  }
}

void Multiplexer::serve_in_background(ChannelState& channel) {
  const std::scoped_lock lock(mutex_);
  channel.in_background = true;
  list_as_due(channel);
}

void Multiplexer::make_due(ChannelState& channel) {
  const std::scoped_lock lock(mutex_);
  list_as_due(channel);
}

void Multiplexer::list_as_due(ChannelState& channel) {
  if (!std::exchange(channel.due, true)) due_.push_back(channel.id);
  has_due_.store(true, std::memory_order_relaxed);
}

bool Multiplexer::take_due(std::vector<std::uint64_t>& ids) {
  const std::scoped_lock lock(mutex_);
  sort_all();
  ids.clear();
  ids.swap(due_);
  has_due_.store(false, std::memory_order_relaxed);
  bool any_packets = false;
  for (const std::uint64_t id : ids) {
    if (ChannelState* const channel = find(id)) {
      channel->due = false;
      any_packets = any_packets || !channel->queued.empty();
    }
  }
  return any_packets;
}

void Multiplexer::wake() noexcept {
  const std::scoped_lock lock(mutex_);
  try {
    transmit(transport_->rank(), Kind::wake, 0, {});
  } catch (const std::exception& error) {
    spread_failure(error.what());
  }
}

void Multiplexer::declare(std::string what) {
  const std::scoped_lock lock(mutex_);
  throw_if_failed();
  transmit(next_rank(), Kind::declaration, 0, Buffer(std::as_bytes(std::span(what))));
  own_declarations_.push_back(std::move(what));
  compare_declarations();
}

bool Multiplexer::agreed() {
  const std::scoped_lock lock(mutex_);
  sort_all();
  return own_declarations_.empty();
}

void Multiplexer::compare_declarations() {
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

void Multiplexer::fail(std::string_view reason) noexcept {
  const std::scoped_lock lock(mutex_);
  spread_failure(reason);
}

void Multiplexer::fail_after_unwinding(const char* reason) noexcept {
  const std::scoped_lock lock(mutex_);
  postponed_failure_ = reason;
  unwinding_thread_ = std::this_thread::get_id();
}

void Multiplexer::spread_failure(std::string_view reason) noexcept {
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

void Multiplexer::throw_if_failed() {
  if (postponed_failure_ != nullptr && unwinding_thread_ == std::this_thread::get_id() &&
      std::uncaught_exceptions() == 0) {
    spread_failure(postponed_failure_);
  }
  if (failed()) throw PeerError(failure_);
}

// A rank that leaves too soon would leave the others waiting for ever. Telling the next rank in a
// ring is enough: if some leave too soon and some do not, there is such a pair side by side.
void Multiplexer::leave() {
  const std::scoped_lock lock(mutex_);
  if (postponed_failure_ != nullptr) spread_failure(postponed_failure_);
  throw_if_failed();
  left_ = true;
  transmit(next_rank(), Kind::farewell, next_id_, {});
}

void Multiplexer::check_farewell() {
  if (!left_next_id_ || *left_next_id_ >= next_id_) return;
  spread_failure("rank " + std::to_string(previous_rank()) +
                 " finished without creating a Detector, Mailbox or Mutex that this rank created");
}

}  // namespace tacet::transport
