// `tacet init`, `tacet member add` and `tacet member remove`.

#include <thread>

#include "tacet/cli/agent/commands.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/lock/detail/errors.hpp"
#include "tacet/lock/local/connection.hpp"
#include "tacet/lock/local/socket_path.hpp"

namespace tacet::cli {
namespace {

using lock::Answer;
using lock::Order;

struct Arguments {
  std::string socket;
  Order order;
};

// A script may have started the agent a moment ago.
std::string await_agent(const std::string& given) {
  for (const lock::Time deadline = lock::now() + (3 * lock::second);;
       std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    try {
      std::string socket = lock::find_socket(given);
      lock::connect_to(socket);
      return socket;
    } catch (const NoAgent&) {
      if (lock::now() >= deadline) throw;
    }
  }
}

int carry_out(const Arguments& arguments) {
  const Answer answer = lock::give_order(await_agent(arguments.socket), arguments.order);
  if (answer.result == Answer::Result::refused) throw UsageError(answer.remark);
  if (answer.result != Answer::Result::done) throw PeerError(answer.remark);
  if (!answer.remark.empty()) tell(answer.remark);
  return success;
}

Command order_command(Order::Verb verb, Command command) {
  auto& arguments = command.keep<Arguments>();
  arguments.order.verb = verb;
  command.option("--socket", "PATH", arguments.socket,
                 "The agent's socket (default $TACET_SOCKET, or the agent's default)");
  if (verb != Order::Verb::init)
    command
        .option("HOST:PORT", "HOST:PORT", arguments.order.address, "The member's address, as in its --peers")
        .required = true;
  command.run = [&arguments] { return carry_out(arguments); };
  return command;
}

}  // namespace

Command init_command() {
  return order_command(
      Order::Verb::init,
      {.name = "init",
       .summary = "Say that this cluster is new, so that it need not wait out --max-lease",
       .footer = "Run it once, on any member. The cluster forms when every member is up and empty.\n"
                 "Say so only if no holder of an earlier cluster at these addresses can still be running."});
}

Command member_command() {
  return {
      .name = "member",
      .summary = "Add or remove a voting member, with no outage",
      .subcommands = {
          order_command(
              Order::Verb::add,
              {.name = "add",
               .summary = "Make a running agent a member",
               .footer = "First start it empty, with --listen, and --peers that lists it and the members.\n\n"
                         "Examples:\n  tacet member add delta:7600"}),
          order_command(Order::Verb::remove,
                        {.name = "remove",
                         .summary = "Take away a member's vote",
                         .footer = "It may be dead. If it runs, it goes on as a non-voting agent.\n\n"
                                   "Examples:\n  tacet member remove alpha:7600"})}};
}

}  // namespace tacet::cli
