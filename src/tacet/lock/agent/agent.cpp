#include "tacet/lock/agent/agent.hpp"

#include "tacet/lock/agent/local_socket.hpp"

namespace tacet::lock {
namespace {

// This comes before the state's directory is made, which may share parents with the socket's.
const AgentConfig& with_socket_directory(const AgentConfig& config) {
  if (!config.socket.empty()) make_socket_directory(config.socket, config.socket_group);
  return config;
}

}  // namespace

Agent::Agent(net::Loop& loop, const AgentConfig& config)
    : log_(config.log),
      driver_(loop, with_socket_directory(config), log_,
              [this](lease::Agent::Reply& reply) { clients_.pass_on(reply); }),
      clients_(loop, driver_, log_) {
  if (config.socket.empty()) return;
  acceptor_.emplace(
      loop, listen_locally(config.socket, config.socket_group),
      [this](net::Descriptor socket) { clients_.attach(std::move(socket)); },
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
