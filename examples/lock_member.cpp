// A program that is itself a voting member, so its host needs no agent.
// Usage: lock_member LISTEN PEERS STATE_DIR KEY_FILE

#include <cstdio>
#include <tacet/lock/member.hpp>

int main(int argc, char** argv) try {
  if (argc != 5) throw tacet::UsageError("usage: lock_member LISTEN PEERS STATE_DIR KEY_FILE");
  tacet::LockMember member(
      {.peers = {argv[2]}, .listen = argv[1], .state_dir = argv[3], .key_file = argv[4]});
  const tacet::Hold hold = member.client().acquire("leader");
  std::printf("leading with token %llu\n", static_cast<unsigned long long>(hold.token()));
} catch (const tacet::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
