// usage: sweep_calls CALL TRANSPORT RANKS COUNT [ALGORITHM]
// Times one library call, and prints the seconds as CSV. For `mpi`, start it under mpirun.

#include "calls.hpp"

#include <cstdio>

namespace tacet::bench {
namespace {

const Call& find_call(std::string_view name) {
  for (const auto calls : {detector_calls(), mailbox_calls(), mutex_calls()}) {
    for (const Call& call : calls) {
      if (call.name == name) return call;
    }
  }
  throw UsageError("there is no call named " + std::string(name));
}

void measure(const std::vector<std::string>& words) {
  if (words.size() < 4) throw UsageError("usage: sweep_calls CALL TRANSPORT RANKS COUNT [ALGORITHM]");
  const Call& call = find_call(words[0]);
  const Program program = [&](Transport& ranks) {
    const double seconds = call.run({ranks, std::stoi(words[3]), words.size() > 4 ? words[4] : ""});
    if (ranks.rank() == 0) std::printf("timed\n%.9f\n", seconds);
  };
  if (words[1] == "mpi") return run_mpi(program);
  words[1] == "tcp" ? run_tcp(std::stoi(words[2]), program) : run_threads(std::stoi(words[2]), program);
}

}  // namespace
}  // namespace tacet::bench

int main(int argc, char** argv) try {
  tacet::bench::measure({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
