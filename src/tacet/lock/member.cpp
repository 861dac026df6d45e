#include "tacet/lock/member.hpp"

#include <sys/socket.h>

#include <array>

#include "tacet/lock/agent/agent.hpp"
#include "tacet/lock/local/connection.hpp"
#include "tacet/lock/local/thread.hpp"

namespace tacet {

// Clients share this, so they may outlive the member, and then find no agent.
struct LockMember::State {
  net::Loop loop;
  std::unique_ptr<lock::Agent> agent;
  std::thread thread;
};

LockMember::LockMember(const AgentConfig& config) : state_(std::make_shared<State>()) {
  state_->agent = std::make_unique<lock::Agent>(state_->loop, config);
  state_->thread = lock::background_thread([&state = *state_] {
    try {
      state.loop.run();
      const net::Loop::Turn turn(state.loop);
      state.agent->stop();
      state.agent.reset();
    } catch (const std::exception& error) {
      // To the others this is a crash, which they are built for. It need not be one for the host program.
      const net::Loop::Turn turn(state.loop);
      state.agent->log().write(std::string("stopped by a fault: ") + error.what());
      state.agent.reset();
    }
  });
}

LockMember::~LockMember() {
  state_->loop.stop();
  state_->thread.join();
}

LockClient LockMember::client() {
  return LockClient([state = state_] {
    std::array<int, 2> ends{};
    const net::Loop::Turn turn(state->loop);
    if (!state->agent) throw NoAgent("the member has stopped");
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw NoAgent("cannot reach the member: " + net::error_text());
    }
    const auto client = state->agent->clients().attach(net::Descriptor(ends[1]));
    return lock::Channel{.socket = net::Descriptor(ends[0]), .deliver = [state, client](net::View bytes) {
                           const net::Loop::Turn own_turn(state->loop);
                           if (state->agent) state->agent->clients().receive(client, bytes);
                         }};
  });
}

void LockMember::init() {
  const net::Loop::Turn turn(state_->loop);
  if (!state_->agent) throw NoAgent("the member has stopped");
  const lock::Answer answer = state_->agent->clients().init();
  if (answer.result != lock::Answer::Result::done) throw UsageError(answer.remark);
}

}  // namespace tacet
