#include "tacet/cli/launch/ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "tacet/base/cores.hpp"
#include "tacet/base/detail/names.hpp"
#include "tacet/base/error.hpp"
#include "tacet/transport/threads.hpp"
#if TACET_WITH_MPI
#include "tacet/transport/mpi.hpp"
#endif
#if TACET_WITH_TCP
#include "tacet/transport/tcp.hpp"
#endif

namespace tacet::cli {
namespace {

// How many processes Open MPI's or MPICH's launcher says that it started.
std::optional<int> launched_ranks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* value = std::getenv(name)) return std::atoi(value);
  }
  return std::nullopt;
}

Rank as_rank(std::uint32_t count) { return static_cast<Rank>(std::min<std::uint32_t>(count, INT32_MAX)); }

void run_here(const Ranks& ranks, const Program& program, void (*run)(Rank, const Program&), Rank most) {
  const Rank usual = ranks.usual ? as_rank(*ranks.usual) : std::min(as_rank(usable_cores()), most);
  if (!ranks.counts) return run(usual, program);
  for (const std::uint32_t count : ranks.counts->values) run(as_rank(count), program);
}

void on_threads(const Ranks& ranks, const Program& program) {
  run_here(ranks, program, run_threads, max_thread_ranks);
}

#if TACET_WITH_MPI
void on_mpi(const Ranks& ranks, const Program& program) {
  bool first = true;
  try {
    run_mpi([&](Transport& transport) {
      first = transport.rank() == 0;
      if (transport.size() == 1 && launched_ranks() > 1) {
        throw UsageError("this launcher belongs to another MPI than the one that tacet was built with");
      }
      if (ranks.counts && ranks.counts->values != std::vector{static_cast<std::uint32_t>(transport.size())}) {
        throw UsageError(fmt::format("MPI started {} of us; set the count with `mpirun -n`, not {}",
                                     transport.size(), ranks.count_option));
      }
      program(transport);
    });
  } catch (const Error&) {
    // Rank 0 has the same failure or word of it. It alone speaks, and so its status is the launcher's.
    if (first) throw;
  }
}
#endif

#if TACET_WITH_TCP
void on_tcp(const Ranks& ranks, const Program& program) {
  if (ranks.peers.empty()) return run_here(ranks, program, run_tcp, max_local_tcp_ranks);
  if (!ranks.rank || ranks.counts)
    throw UsageError("with --peers, give this process's --rank, and no " + ranks.count_option);
  run_tcp({.peers = ranks.peers, .rank = as_rank(*ranks.rank), .key_file = ranks.key_file}, program);
}
#endif

struct Launcher {
  std::string_view transport;
  void (*run)(const Ranks&, const Program&);
};

const std::vector<Launcher> launchers = {
    {"threads", on_threads},
#if TACET_WITH_MPI
    {"mpi", on_mpi},
#endif
#if TACET_WITH_TCP
    {"tcp", on_tcp},
#endif
};

const Launcher& launcher_for(const Ranks& ranks) {
  std::string transport = launched_ranks() ? "mpi" : "threads";
  if (!ranks.peers.empty()) transport = "tcp";
  transport = ranks.transport.value_or(transport);
  if (ranks.peers.empty() ? ranks.rank || !ranks.key_file.empty() : transport != "tcp") {
    throw UsageError("--peers, --rank and --key-file go together, on tcp; to start several ranks here, use " +
                     ranks.count_option);
  }
  return find_named("transport", transport, launchers, &Launcher::transport);
}

}  // namespace

void Ranks::add_options(Command& command) {
  command.option("--transport", "NAME", transport,
                 "threads, mpi or tcp (default: mpi under mpirun, tcp with --peers, else threads)");
  command.option("--peers", "HOST:PORT,...", peers, "Across hosts: where every rank listens, in order");
  command.option("--rank", "R", rank, "This process's place in --peers, from 0");
  command.option("--key-file", "FILE", key_file,
                 "From `tacet keygen`; needed unless all peers are on loopback");
}

std::string_view Ranks::chosen_transport() const { return launcher_for(*this).transport; }

void Ranks::run(const Program& program) const { launcher_for(*this).run(*this, program); }

}  // namespace tacet::cli
