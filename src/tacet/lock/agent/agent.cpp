#include "tacet/lock/agent/agent.hpp"

namespace tacet::lock {

Agent::Agent(net::Loop& loop, const AgentConfig& config)
    : log_(config.log),
      socket_(config.socket, config.socket_group),
      driver_(loop, config, log_,
              {.reply = [this](lease::Agent::Reply& reply) { clients_.pass_on(reply); },
               .answer = [this](lease::Session session,
                                const Answer& answer) { clients_.pass_on(session, answer); }}),
      clients_(loop, driver_, log_) {
  if (config.socket.empty()) return;
  acceptor_.emplace(
      loop, socket_.listen(), [this](net::Descriptor socket) { clients_.attach(std::move(socket)); },
      [this](const std::string& why) { log_.write_sparingly(why); });
  log_.write("serving " + config.socket);
}

void Agent::stop() {
  // The socket's file stays. It tells new clients to wait for this agent, and not to turn to another.
  acceptor_.reset();
  driver_.stop();
  clients_.close();
  driver_.save();
  log_.write("stopped; holders keep their locks if an agent is back within half their lease");
}

}  // namespace tacet::lock
