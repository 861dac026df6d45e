#include "tacet/lock/client.hpp"

#include "tacet/lock/local/socket_path.hpp"
#include "tacet/lock/shared_claims.hpp"

namespace tacet {

Hold& Hold::operator=(Hold&& other) noexcept {
  if (this != &other) {
    release();
    claims_ = std::move(other.claims_);
    id_ = other.id_;
    token_ = other.token_;
  }
  return *this;
}

bool Hold::held() const { return claims_ && claims_->held(id_); }

std::chrono::nanoseconds Hold::time_left() const {
  const lock::Time valid_until = claims_ ? claims_->valid_until(id_) : 0;
  return std::chrono::nanoseconds(std::max<lock::Span>(valid_until - lock::now(), 0));
}

void Hold::on_loss(std::function<void()> callback) {
  if (!claims_) throw UsageError("the lock has been released");
  claims_->on_loss(id_, std::move(callback));
}

void Hold::release() noexcept {
  if (const auto claims = std::exchange(claims_, nullptr)) claims->release(id_);
}

LockClient::LockClient(const std::string& socket)
    : LockClient(
          [path = lock::find_socket(socket)] { return lock::Channel{.socket = lock::connect_to(path)}; }) {}

LockClient::LockClient(std::function<lock::Channel()> connect)
    : claims_(lock::SharedClaims::start(std::move(connect))) {}

Hold LockClient::acquire(const std::string& name, const LockOptions& options) {
  return try_acquire_for(name, std::chrono::nanoseconds(lock::never), options).value();
}

std::optional<Hold> LockClient::try_acquire(const std::string& name, const LockOptions& options) {
  return try_acquire_for(name, {}, options);
}

std::optional<Hold> LockClient::try_acquire_for(const std::string& name, std::chrono::nanoseconds timeout,
                                                const LockOptions& options) {
  const auto answer = claims_->acquire({.name = name,
                                        .mode = options.shared ? lease::Mode::shared : lease::Mode::exclusive,
                                        .lease = options.lease.count(),
                                        .wait = std::max<lock::Span>(timeout.count(), 0),
                                        .hold_at_least = options.hold_at_least.count()});
  if (answer.token != 0) return Hold(claims_, answer.id, answer.token);
  switch (answer.ending) {
    case lock::Ending::busy:
      return std::nullopt;
    case lock::Ending::no_majority:
      throw NoMajority(answer.reason);
    case lock::Ending::refused:
      throw UsageError(answer.reason);
    default:
      throw NoAgent(answer.reason);
  }
}

}  // namespace tacet
