#include <fmt/core.h>

#include "tacet/base/error.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/cli/lab/commands.hpp"
#include "tacet/protocol/faulty/quorums.hpp"

namespace tacet::cli {
namespace {

struct Arguments {
  std::string kind{quorum::kinds().front().name};
  Counts nodes;
  report::Format format{};
};

// Just above the largest single system. A table takes about 50 bytes for each.
constexpr std::size_t most_members = 65'000'000;

std::vector<quorum::Quorums> build_all(const Arguments& arguments) {
  const quorum::Kind& kind = quorum::find_kind(arguments.kind, faulty::quorum_kinds());
  std::vector<quorum::Quorums> systems;
  std::size_t members = 0;
  for (const NodeId nodes : arguments.nodes.values) {
    for (const std::vector<NodeId>& quorum : systems.emplace_back(quorum::build(kind, nodes)))
      members += quorum.size();
    if (members > most_members) {
      throw UsageError(
          fmt::format("those quorums have more than {} members in all; list fewer counts", most_members));
    }
  }
  return systems;
}

int print_quorums(const Arguments& arguments) {
  report::Table table;
  for (const quorum::Quorums& quorums : build_all(arguments)) {
    const auto nodes = static_cast<NodeId>(quorums.size());
    const std::vector<std::uint32_t> loads = quorum::loads(quorums);
    for (NodeId node = 0; node < nodes; ++node) {
      report::Array members;
      members.reserve(quorums[node].size());
      for (const NodeId member : quorums[node]) members.emplace_back(member + 1);
      table.push_back({{"nodes", nodes}, {"node", node + 1}, {"load", loads[node]}});
      table.back().emplace_back("quorum", std::move(members));
    }
  }
  print(table, arguments.format);
  return success;
}

}  // namespace

Command quorums_command() {
  Command command{.name = "quorums",
                  .summary = "Print each node's quorum, and its load: how many quorums it serves in"};
  auto& arguments = command.keep<Arguments>();
  command.option("--kind", "KIND", arguments.kind, "One of the kinds below (default billiard)");
  command.option("--nodes", "COUNTS", arguments.nodes, "A count, a list or a range: 12, 4,12 or 2..60")
      .required = true;
  command.format_option(arguments.format);
  command.footer = "Kinds:\n";
  for (const quorum::Kind& kind : faulty::quorum_kinds())
    command.footer += fmt::format("  {:<18}{}\n", kind.name, kind.summary);
  command.footer +=
      "\nExamples:\n"
      "  tacet quorums --nodes 12\n"
      "  tacet quorums --kind projective --nodes 13 --format json";
  command.run = [&arguments] { return print_quorums(arguments); };
  return command;
}

}  // namespace tacet::cli
