#include "tacet/cli/job/launch.hpp"

#include "tacet/cli/console.hpp"
#include "tacet/protocol/termination/runnable.hpp"

namespace tacet::cli {
namespace {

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
  command.option("--ranks", "COUNTS", launch.ranks.counts,
                 "How many ranks to start here, on threads or tcp (default: one for each core)");
  launch.ranks.add_options(command);
  command.option("--detector", "NAME,...", launch.detectors, "From the list below (default auto)");
  command.format_option(launch.format);
  command.footer = "Detectors:";
  for (const std::string& name : detector_names()) command.footer.append(" ").append(name);
  command.footer += "\n\n";
}

void run_job(const Launch& launch, const std::function<Outcome(Transport&, const job::JobOptions&)>& job) {
  const std::string_view chosen = launch.ranks.chosen_transport();
  check_detectors(launch.detectors);
  const Progress progress = progress_bar();
  report::Table table;
  launch.ranks.run([&](Transport& transport) {
    for (const std::string& detector : launch.detectors) {
      Outcome outcome = job(transport, {detector, progress});
      if (transport.rank() == 0) table.push_back(row_of(std::move(outcome), transport.size(), chosen));
    }
  });
  if (!table.empty()) print(table, launch.format);
}

}  // namespace tacet::cli
