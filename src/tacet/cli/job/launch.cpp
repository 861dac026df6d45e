#include "tacet/cli/job/launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "tacet/base/cores.hpp"
#include "tacet/base/detail/names.hpp"
#include "tacet/base/error.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/protocol/termination/any_machine.hpp"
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

// A run for each count, and by default a rank for each core that this process may use.
void run_here(const Launch& launch, const Program& program, void (*run)(Rank, const Program&), Rank most) {
  const Rank usual = std::min(as_rank(usable_cores()), most);
  if (!launch.ranks) return run(usual, program);
  for (const std::uint32_t ranks : launch.ranks->values) run(as_rank(ranks), program);
}

void on_threads(const Launch& launch, const Program& program) {
  run_here(launch, program, run_threads, max_thread_ranks);
}

#if TACET_WITH_MPI
void on_mpi(const Launch& launch, const Program& program) {
  bool first = true;
  try {
    run_mpi([&](Transport& transport) {
      first = transport.rank() == 0;
      if (transport.size() == 1 && launched_ranks() > 1) {
        throw UsageError("this launcher belongs to another MPI than the one that tacet was built with");
      }
      if (launch.ranks && launch.ranks->values != std::vector{static_cast<std::uint32_t>(transport.size())}) {
        throw UsageError(fmt::format("MPI started {} of us; set the count with `mpirun -n`, not --ranks",
                                     transport.size()));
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
void on_tcp(const Launch& launch, const Program& program) {
  if (launch.peers.empty()) return run_here(launch, program, run_tcp, max_local_tcp_ranks);
  if (!launch.rank || launch.ranks)
    throw UsageError("with --peers, give this process's --rank, and no --ranks");
  run_tcp({.peers = launch.peers, .rank = as_rank(*launch.rank), .key_file = launch.key_file}, program);
}
#endif

struct Launcher {
  std::string_view transport;
  void (*run)(const Launch&, const Program&);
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

const Launcher& launcher_for(const Launch& launch) {
  std::string transport = launched_ranks() ? "mpi" : "threads";
  if (!launch.peers.empty()) transport = "tcp";
  transport = launch.transport.value_or(transport);
  if (launch.peers.empty() ? launch.rank || !launch.key_file.empty() : transport != "tcp") {
    throw UsageError(
        "--peers, --rank and --key-file go together, on tcp; to start several ranks here, use --ranks");
  }
  return find_named("transport", transport, launchers, &Launcher::transport);
}

// Before a large graph is read, not after.
void check_detectors(const std::vector<std::string>& chosen) {
  for (const std::string& name : chosen) termination::find_runnable(name);
}

report::Row row_of(Outcome outcome, Rank ranks, std::string_view transport) {
  const job::Cost& cost = outcome.cost;
  outcome.row.insert(outcome.row.end(), {{"seconds", cost.seconds},
                                         {"ranks", ranks},
                                         {"transport", transport},
                                         {"detector", cost.detector},
                                         {"messages", cost.messages},
                                         {"batches", cost.batches},
                                         {"control_messages", cost.control_messages},
                                         {"waves", cost.waves},
                                         {"detection_microseconds", cost.detection_seconds * 1e6}});
  return std::move(outcome.row);
}

}  // namespace

void launch_options(Command& command, Launch& launch) {
  command.option("--ranks", "COUNTS", launch.ranks,
                 "How many ranks to start here, on threads or tcp (default: one for each core)");
  command.option("--transport", "NAME", launch.transport,
                 "threads, mpi or tcp (default: mpi under mpirun, tcp with --peers, else threads)");
  command.option("--detector", "NAME,...", launch.detectors, "From the list below (default auto)");
  command.option("--peers", "HOST:PORT,...", launch.peers,
                 "Across hosts: where every rank listens, in order");
  command.option("--rank", "R", launch.rank, "This process's place in --peers, from 0");
  command.option("--key-file", "FILE", launch.key_file,
                 "From `tacet keygen`; needed unless all peers are on loopback");
  command.format_option(launch.format);
  command.footer = "Detectors:";
  for (const std::string& name : detector_names()) command.footer.append(" ").append(name);
  command.footer += "\n\n";
}

void run_job(const Launch& launch, const std::function<Outcome(Transport&, const job::JobOptions&)>& job) {
  const Launcher& launcher = launcher_for(launch);
  check_detectors(launch.detectors);
  const Progress progress = progress_bar();
  report::Table table;
  launcher.run(launch, [&](Transport& transport) {
    for (const std::string& detector : launch.detectors) {
      Outcome outcome = job(transport, {detector, progress});
      if (transport.rank() == 0)
        table.push_back(row_of(std::move(outcome), transport.size(), launcher.transport));
    }
  });
  if (!table.empty()) print(table, launch.format);
}

}  // namespace tacet::cli
