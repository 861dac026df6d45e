#include "tacet/lock/local/claims.hpp"

#include "tacet/lock/detail/errors.hpp"
#include "tacet/lock/local/socket_path.hpp"

namespace tacet::lock {
namespace {

constexpr NodeId agent = 0;

Site here() { return lease::site_at(now()); }

}  // namespace

Claims::Claims(std::function<Channel()> connect, Introduce self)
    : connect_(std::move(connect)), self_(std::move(self)) {
  self_.label.resize(std::min(self_.label.size(), longest_label));
  try {
    this->connect();
  } catch (const AgentAway&) {
    client_.link_down(here(), agent, out_);
  }
}

ClaimId Claims::acquire(Acquire request) {
  if (!client_.garbled().empty()) throw NoAgent(client_.garbled());
  give(std::move(request));
  return client_.last_claim();
}

void Claims::linger() {
  if (connection_) connection_->queue(Linger{});
  flush();
}

void Claims::advance() {
  if (listening()) receive();
  if (!connection_ && now() >= client_.dial_at()) {
    try {
      connect();
    } catch (const NoAgent&) {
      client_.link_down(here(), agent, out_);
    }
  }
  client_.on_timer(here(), out_);
  flush();
}

pollfd Claims::interest() const { return listening() ? connection_->interest() : pollfd{.fd = -1}; }

void Claims::connect() {
  connection_.emplace(connect_());
  connection_->queue(self_);
  out_.sends.clear();  // Those were for the last connection.
  client_.link_up(here(), agent, out_);
}

void Claims::receive() {
  const auto hand_over = [this](auto& reply) {
    if constexpr (requires { reply.id; }) client_.on(here(), agent, std::move(reply), out_);
  };
  try {
    if (connection_->receive([&](FromAgent& message) { std::visit(hand_over, message); })) return;
    connection_.reset();
    client_.link_down(here(), agent, out_);
  } catch (const PeerError& error) {
    client_.on(here(), lease::Client::Garbled{error.what()}, out_);
  }
}

void Claims::flush() {
  if (connection_) {
    for (const auto& sent : out_.sends) {
      std::visit([this](const auto& call) { connection_->queue(call); }, sent.message);
    }
    connection_->flush();
  }
  out_.sends.clear();
}

}  // namespace tacet::lock
