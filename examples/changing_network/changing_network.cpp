// One peer of a network that changes while it works. Each founder begins a task of 200 steps, and each step
// is done by a neighbour of the peer that did the last.
//
//     changing_network ID HOST:PORT [ID=HOST:PORT]... [cut=ID]      a founder, and its neighbours
//     changing_network ID HOST:PORT join=HOST:PORT                  a newcomer
//
// Off loopback, set KEY_FILE to a file from `tacet keygen`.

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <random>
#include <tacet/runtime/peer.hpp>
#include <thread>

using tacet::NodeId;

void work(const tacet::PeerOptions& options, std::optional<NodeId> cut) {
  std::optional<tacet::Peer> peer;
  std::minstd_rand random(options.id + 1);
  int steps = 0;

  const auto pass_on = [&](std::string_view steps_left) {
    const std::vector<NodeId> neighbours = peer->neighbours();
    if (neighbours.empty()) throw std::runtime_error("no neighbour is left");
    peer->send(neighbours[random() % neighbours.size()], steps_left);
  };
  const auto do_step = [&](NodeId /*from*/, std::string_view message) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (++steps == 10 && cut) peer->disconnect(*cut);
    if (const int left = std::stoi(std::string(message)) - 1; left > 0) pass_on(std::to_string(left));
  };
  // A message in doubt may have arrived, and then its steps are done twice.
  const auto resend = [&](NodeId /*to*/, std::string_view message, bool /*in_doubt*/) { pass_on(message); };

  peer.emplace(options, tacet::PeerHandlers{.message = do_step, .lost = resend});
  if (peer->is_active()) pass_on("200");
  peer->wait();

  const tacet::SpanningTree tree = peer->tree();
  std::printf("all %zu peers are done\n", tree.parents.size());
  std::printf("peer %u did %d steps, and its leader is %u\n", peer->id(), steps, tree.leader);
}

int main(int argc, char** argv) try {
  if (argc < 4)
    throw tacet::UsageError("usage: changing_network ID HOST:PORT (ID|join)=HOST:PORT... [cut=ID]");
  tacet::PeerOptions options{.id = static_cast<NodeId>(std::stoul(argv[1])), .listen = argv[2]};
  if (const char* key_file = std::getenv("KEY_FILE")) options.key_file = key_file;
  std::optional<NodeId> cut;
  for (int i = 3; i < argc; ++i) {
    const std::string argument = argv[i];
    const std::string name = argument.substr(0, argument.find('='));
    const std::string value = argument.substr(argument.find('=') + 1);
    if (name == "join") {
      options.join = value;
    } else if (name == "cut") {
      cut = std::stoul(value);
    } else {
      options.neighbours[std::stoul(name)] = value;
    }
  }
  work(options, cut);
} catch (const tacet::PeerError& error) {
  std::fprintf(stderr, "no verdict: %s\n", error.what());
  return 3;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
