#include <cstring>
#include <map>

#include "mailbox/ranks.hpp"
#include "tacet/base/error.hpp"
#include "tacet/transport/mpi.hpp"

namespace tacet::test {
namespace {

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

// MPI_Barrier spins, which would take the cores from the ranks that are still testing.
void meet_quietly() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  await([&] {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  });
}

// MPI's collectives are slow on more ranks than cores, so the tests share what those make.
class World : public testing::Environment {
 public:
  static constexpr std::size_t block_bytes = 256;

  MPI_Comm first_ranks(Rank ranks) {
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (ranks >= size) return MPI_COMM_WORLD;
    const auto [found, added] = communicators_.try_emplace(ranks);
    if (added) MPI_Comm_split(MPI_COMM_WORLD, world_rank() < ranks ? 0 : MPI_UNDEFINED, 0, &found->second);
    return found->second;
  }

  void* next_block() {
    std::byte* const block = memory_ + (block_bytes * (blocks_used_++ % blocks));
    if (world_rank() == 0) std::memset(block, 0, block_bytes);
    meet_quietly();
    return block;
  }

 private:
  static constexpr std::size_t blocks = 64;

  void SetUp() override {
    int level = 0;
    const bool threads = setting("TACET_TEST_PLAIN_MPI", 0) == 0;
    MPI_Init_thread(nullptr, nullptr, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    auto size = static_cast<MPI_Aint>(world_rank() == 0 ? blocks * block_bytes : 0);
    MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&memory_), &window_);
    int unit = 0;
    MPI_Win_shared_query(window_, 0, &size, &unit, static_cast<void*>(&memory_));
  }

  void TearDown() override {
    MPI_Win_free(&window_);
    MPI_Finalize();
  }

  std::map<Rank, MPI_Comm> communicators_;
  MPI_Win window_ = MPI_WIN_NULL;
  std::byte* memory_ = nullptr;
  std::size_t blocks_used_ = 0;
};

auto* const world = static_cast<World*>(testing::AddGlobalTestEnvironment(new World));

}  // namespace

void on_ranks(Rank ranks, const Program& program) {
  MPI_Comm some = world->first_ranks(ranks);
  std::exception_ptr error;
  if (some != MPI_COMM_NULL) {
    MpiTransport transport(some);
    try {
      run_rank(transport, program);
    } catch (...) {
      error = std::current_exception();
    }
    EXPECT_TRUE(transport.close());
  }
  meet_quietly();
  if (error) std::rethrow_exception(error);
}

std::shared_ptr<void> shared_memory(std::size_t bytes) {
  ensure(bytes <= World::block_bytes, "shared state fits a block");
  return {world->next_block(), [](void* /*block*/) {}};
}

}  // namespace tacet::test
