#include <array>
#include <optional>
#include <utility>

#include "lock.hpp"
#include "tacet/lock/member.hpp"

namespace tacet::bench {
namespace {

std::array<std::optional<LockMember>, members> embedded;

class TacetLock final : public Lock {
 public:
  TacetLock(std::string name, LockClient client) : name_(std::move(name)), client_(std::move(client)) {}

  void lock() override { hold_ = client_.acquire(name_); }
  void unlock() override { hold_.reset(); }

 private:
  std::string name_;
  LockClient client_;
  std::optional<Hold> hold_;
};

}  // namespace

std::unique_ptr<Lock> tacet_lock(const Target& target, LockClient client) {
  return std::make_unique<TacetLock>(target.name, std::move(client));
}

LockClient agent_client(int member) { return LockClient("agent" + std::to_string(member + 1) + ".socket"); }

LockClient embedded_client(int member) {
  std::optional<LockMember>& running = embedded.at(member);
  if (!running) {
    AgentConfig config;
    config.peers = {"127.0.0.1:23311", "127.0.0.1:23312", "127.0.0.1:23313"};
    config.listen = config.peers.at(member);
    config.state_dir = "embedded" + std::to_string(member + 1);
    config.key_file = "key";
    running.emplace(config);
  }
  return running->client();
}

void stop_embedded_members() {
  for (std::optional<LockMember>& member : embedded) member.reset();
}

}  // namespace tacet::bench
