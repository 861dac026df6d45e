#include "tacet/transport/transport.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "tacet/base/error.hpp"
#include "tacet/transport/multiplexer.hpp"
#include "tacet/transport/progress_thread.hpp"

namespace tacet {

using transport::Multiplexer;

Transport::Transport(Rank rank, Rank size)
    : rank_(rank),
      size_(size),
      multiplexer_(std::make_unique<Multiplexer>(*this)),
      progress_thread_(std::make_unique<transport::ProgressThread>(*this, *multiplexer_)) {}

Transport::~Transport() = default;

double Transport::now() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Transport::declare(std::string what) { multiplexer_->declare(std::move(what)); }

bool Transport::agreed() const { return multiplexer_->agreed(); }

void Transport::fail(std::string_view reason) noexcept { multiplexer_->fail(reason); }

void Transport::fail_after_unwinding(const char* reason) noexcept {
  multiplexer_->fail_after_unwinding(reason);
}

bool Transport::failed() const { return multiplexer_->failed(); }

void Transport::finish() {
  if (std::exchange(finished_, true)) return;
  multiplexer_->leave();
  Channel last(*this);
  barrier(last);
}

Channel::Channel(Transport& transport) : transport_(&transport), state_(&transport.multiplexer_->open()) {}

Channel::~Channel() {
  if (state_->in_background) stop_serving();
  transport_->multiplexer_->close(*state_);
}

void Channel::send(Rank to, std::span<const std::byte> bytes) {
  transport_->multiplexer_->send(*state_, to, Multiplexer::Kind::control, Buffer(bytes));
}

bool Channel::receive(Packet& packet) { return transport_->multiplexer_->receive(*state_, packet); }

void Channel::send_batch(Rank to, Buffer batch) {
  transport_->multiplexer_->send(*state_, to, Multiplexer::Kind::batch, std::move(batch));
}

std::size_t Channel::backlog() const { return state_->backlog.load(std::memory_order_relaxed); }

void Channel::set_receipt_bytes(std::size_t bytes) {
  transport_->multiplexer_->set_receipt_bytes(*state_, bytes);
}

void Channel::limit_unread_bytes(std::size_t bytes) {
  transport_->multiplexer_->limit_unread_bytes(*state_, bytes);
}

void Channel::hold_back() { transport_->multiplexer_->hold_back(*state_); }

void Channel::serve_in_background(std::function<void()> serve) {
  transport_->progress_thread_->add(*state_, std::move(serve));
}

void Channel::call_back() { transport_->multiplexer_->make_due(*state_); }

void Channel::stop_serving() noexcept { transport_->progress_thread_->remove(*state_); }

void Idler::pause(std::chrono::nanoseconds limit) {
  // A reply from a running peer comes sooner than a sleeping thread could wake.
  constexpr std::uint64_t spins = 32;
  if (!doze_.background) {
    if (transport_->progress_thread_->help()) return reset();
    if (++spun_ <= spins) return;
    transport_->multiplexer_->release_unread();
  }
  transport_->doze(doze_, limit);
  ++doze_.rounds;
}

void throw_no_such_rank(Rank rank, Rank size) {
  throw UsageError("there is no rank " + std::to_string(rank) + " among " + std::to_string(size));
}

std::string describe_current_exception() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

// Up a tree and down again. A child's next arrival cannot precede its release, so calls never mix.
void barrier(Channel& channel) {
  constexpr std::int64_t radix = 8;
  const std::int64_t first_child = (channel.rank() * radix) + 1;
  const std::int64_t end_child = std::min<std::int64_t>(first_child + radix, channel.size());
  const auto await = [&channel] {
    Packet packet;
    for (Idler idler(channel.transport()); !channel.receive(packet);) idler.pause();
  };
  for (auto child = first_child; child < end_child; ++child) await();
  if (channel.rank() != 0) {
    channel.send(static_cast<Rank>((channel.rank() - 1) / radix), {});
    await();
  }
  for (auto child = first_child; child < end_child; ++child) {
    channel.send(static_cast<Rank>(child), {});
  }
}

}  // namespace tacet
