#include <cstring>

#include "mailbox/ranks.hpp"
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

class MpiEnvironment : public testing::Environment {
  void SetUp() override {
    int level = 0;
    const bool threads = setting("TACET_TEST_PLAIN_MPI", 0) == 0;
    MPI_Init_thread(nullptr, nullptr, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  }
  void TearDown() override { MPI_Finalize(); }
};

const auto* const environment = testing::AddGlobalTestEnvironment(new MpiEnvironment);

}  // namespace

void on_ranks(Rank ranks, const Program& program) {
  MPI_Comm some = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world_rank() < ranks ? 0 : MPI_UNDEFINED, 0, &some);
  std::exception_ptr error;
  if (some != MPI_COMM_NULL) {
    MpiTransport transport(some);
    MPI_Comm_free(&some);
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
  void* memory = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  auto size = static_cast<MPI_Aint>(world_rank() == 0 ? bytes : 0);
  MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&memory), &window);
  int unit = 0;
  MPI_Win_shared_query(window, 0, &size, &unit, static_cast<void*>(&memory));
  if (world_rank() == 0) std::memset(memory, 0, bytes);
  meet_quietly();
  return {memory, [window](void* /*memory*/) mutable { MPI_Win_free(&window); }};
}

}  // namespace tacet::test
