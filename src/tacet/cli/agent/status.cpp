#include <algorithm>
#include <thread>

#include "tacet/base/detail/names.hpp"
#include "tacet/cli/agent/commands.hpp"
#include "tacet/cli/agent/prometheus.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/lock/detail/errors.hpp"
#include "tacet/lock/local/connection.hpp"
#include "tacet/lock/local/socket_path.hpp"

namespace tacet::cli {
namespace {

using report::Value;

struct Arguments {
  std::string socket;
  report::Format format{};
  bool prometheus = false;
  std::chrono::nanoseconds wait{0};
};

bool is_ready(const lock::Status& status) {
  return status.can_grant &&
         (status.phase == lease::Phase::voting || status.phase == lease::Phase::non_voting);
}

lock::Status await_status(const Arguments& arguments) {
  for (const lock::Time deadline = lock::now() + arguments.wait.count();;) {
    const bool last_try = lock::now() >= deadline;
    try {
      lock::Status status = lock::inspect(lock::find_socket(arguments.socket));
      if (last_try || is_ready(status)) return status;
    } catch (const NoAgent&) {
      if (last_try) throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

report::Table member_rows(const lock::Status& status) {
  report::Table table;
  for (const lock::MemberStatus& member : status.members) {
    table.push_back({{"kind", "member"},
                     {"address", member.address},
                     {"self", member.self},
                     {"reachable", member.reachable},
                     {"state", member.phase ? Value(to_text(*member.phase)) : Value()},
                     {"round_trip_ms",
                      member.round_trip ? Value(static_cast<double>(*member.round_trip) / 1e6) : Value()},
                     {"token_ceiling", member.self ? Value(status.token_ceiling) : Value()},
                     {"trouble", member.trouble.empty() ? Value() : Value(member.trouble)}});
  }
  return table;
}

report::Table claim_rows(const lock::Status& status) {
  report::Table table;
  for (const lock::ClaimStatus& claim : status.listing.claims) {
    table.push_back(
        {{"kind", claim.holds ? "holder" : "waiter"},
         {"name", claim.name},
         {"mode", claim.mode == lease::Mode::shared ? "shared" : "exclusive"},
         {"who", claim.who},
         {"token", claim.holds ? Value(claim.token) : Value()},
         {"seconds_left", claim.holds ? Value(static_cast<double>(claim.lease_left) / 1e9) : Value()}});
  }
  return table;
}

void print_status(const lock::Status& status, report::Format format) {
  report::Table rows = member_rows(status);
  const report::Table claims = claim_rows(status);
  if (format == report::Format::table) {
    print(rows, format);
    print(claims.empty() ? "" : "\n");
    print(claims, format);
  } else {
    rows.insert(rows.end(), claims.begin(), claims.end());
    print(rows, format);
  }
}

int show_status(const Arguments& arguments) {
  const lock::Status status = await_status(arguments);
  if (arguments.prometheus) {
    print(render_prometheus(status));
  } else {
    print_status(status, arguments.format);
    if (status.members.size() == 2) tell(lock::two_members_warning);
    if (status.refused > 0) tell("a process that claims a seat is being refused; the agent's log says which");
  }
  const lock::Listing& listing = status.listing;
  if (const std::uint64_t omitted = listing.holders + listing.waiters - listing.claims.size(); omitted > 0) {
    tell(std::to_string(omitted) + " more holders and waiters are not listed");
  }
  const bool waited = arguments.wait.count() > 0;
  // A collector must still publish the metric that says so.
  if (!status.can_grant && (waited || !arguments.prometheus))
    throw PeerError("no lock can be granted: " + status.why_not);
  if (waited && !is_ready(status))
    throw PeerError("the agent is still " + std::string(to_text(status.phase)));
  return success;
}

}  // namespace

Command status_command() {
  Command command{.name = "status", .summary = "Show the members, holders and waiters"};
  auto& arguments = command.keep<Arguments>();
  command.option("--socket", "PATH", arguments.socket,
                 "The agent's socket (default $TACET_SOCKET, or the agent's default)");
  command.add_option("--format", "FORMAT", "table (default), json, csv or prometheus",
                     [&arguments](const std::string& text) {
                       const std::vector<std::string> known{"table", "json", "csv", "prometheus"};
                       arguments.prometheus = find_named("format", text, known) == "prometheus";
                       if (!arguments.prometheus) parse_value(text, arguments.format);
                     });
  seconds_option(
      command, "--wait", arguments.wait,
      "First wait this long for the agent to be up, voting and in reach of a majority; exit 3 if it is not");
  command.footer =
      "It exits 3 if no lock can be granted, except with --format prometheus.\n\n"
      "Examples:\n"
      "  tacet status\n"
      "  tacet status --wait 30\n"
      "  tacet status --format prometheus";
  command.run = [&arguments] { return show_status(arguments); };
  return command;
}

}  // namespace tacet::cli
