#include <cstdlib>

#include "mailbox/ranks.hpp"
#include "tacet/transport/tcp.hpp"
#include "tacet/transport/threads.hpp"

namespace tacet::test {

void on_ranks(Rank ranks, const Program& program) {
  constexpr Rank most_over_tcp = 10;  // Within the usual limit on open files.
  if (setting("TACET_TEST_TCP", 0) != 0) return run_tcp(std::min(ranks, most_over_tcp), program);
  run_threads(ranks, program);
}

std::shared_ptr<void> shared_memory(std::size_t bytes) {
  return {std::calloc(1, bytes), [](void* memory) { std::free(memory); }};
}

}  // namespace tacet::test
