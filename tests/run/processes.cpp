#include "run/processes.hpp"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "tacet/net/socket.hpp"

namespace tacet::test {
namespace {

using namespace std::chrono_literals;

Shared& map_shared() {
  void* page = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ensure(page != MAP_FAILED, "there is memory");
  return *new (page) Shared();
}

void copy_between(int first, int second) {
  std::array<pollfd, 2> ends{{{first, POLLIN, 0}, {second, POLLIN, 0}}};
  std::array<char, 4096> bytes{};
  while (poll(ends.data(), ends.size(), -1) >= 0) {
    for (const int from : {0, 1}) {
      if (ends[from].revents == 0) continue;
      const ssize_t size = read(ends[from].fd, bytes.data(), bytes.size());
      if (size <= 0 || write(ends[1 - from].fd, bytes.data(), size) != size) return;
    }
  }
}

}  // namespace

void await(const std::function<bool()>& condition) {
  for (const auto deadline = std::chrono::steady_clock::now() + 30s; !condition();
       std::this_thread::sleep_for(1ms)) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("the test waited in vain");
  }
}

// A process that the machine is slow to run is not dead.
Processes::Processes() : shared(map_shared()), common{.connect_timeout = 30s, .silence = 30s} {}

Processes::~Processes() {
  for (const auto& [id, pid] : running_) {
    kill(pid, SIGKILL);
    waitpid(pid, nullptr, 0);
  }
  munmap(&shared, sizeof shared);
}

Processes::Links Processes::ring(NodeId size) {
  Links links{{0, size - 1}};
  for (NodeId id = 1; id < size; ++id) links.emplace_back(id - 1, id);
  return links;
}

std::string Processes::address_of(NodeId id) const {
  const std::atomic<int>& port = id == relay ? shared.relay_port : shared.peers[id].port;
  await([&] { return port != 0; });
  return "127.0.0.1:" + std::to_string(port);
}

void Processes::spawn(NodeId id, const std::function<void()>& body) {
  std::fflush(stdout);
  const pid_t pid = fork();
  ensure(pid >= 0, "a process can be made");
  running_[id] = pid;
  if (pid > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  body();
  std::fflush(stdout);
  _exit(HasFailure() ? 1 : 0);
}

void Processes::run_peer(NodeId id, const std::function<void(PeerOptions&)>& place, const Main& main) {
  Record& record = shared.peers[id];
  const auto fail = [&](Record::End end, const std::exception& error) {
    std::snprintf(record.error.data(), record.error.size(), "%s", error.what());
    record.end = end;
  };
  try {
    PeerOptions options = common;
    options.id = id;
    options.on_listening = [&](const std::string& address) {
      record.port = net::Address::parse(address).port;
    };
    place(options);
    main(options);
    record.end = Record::End::returned;
  } catch (const Partitioned& error) {
    record.reached = error.reached;
    for (const NodeId missing : error.missing) record.missing |= 1U << missing;
    fail(Record::End::partitioned, error);
  } catch (const PeerError& error) {
    fail(Record::End::peer_error, error);
  } catch (const std::exception& error) {
    fail(Record::End::other_error, error);
  }
}

void Processes::found(NodeId id, const Links& links, const Main& main) {
  const auto place = [&](PeerOptions& options) {
    for (const auto& [low, high] : links) {
      if (low == id) options.neighbours[high];
      if (high == id) options.neighbours[low] = address_of(low);
    }
  };
  spawn(id, [&] { run_peer(id, place, main); });
}

void Processes::found_all(const Links& links, const Main& main) {
  const NodeId last = std::ranges::max(links, {}, &Links::value_type::second).second;
  for (NodeId id = 0; id <= last; ++id) found(id, links, main);
}

void Processes::join(NodeId id, NodeId by, const Main& main) {
  spawn(id, [&] { run_peer(id, [&](PeerOptions& options) { options.join = address_of(by); }, main); });
}

void Processes::start_relay(NodeId id) {
  address_of(id);
  spawn(relay, [&] {
    const net::Listener listener = net::Listener::bind({"127.0.0.1", 0});
    shared.relay_port = listener.address.port;
    pollfd call{listener.socket.get(), POLLIN, 0};
    poll(&call, 1, -1);
    const int caller = accept(call.fd, nullptr, nullptr);
    const int callee = socket(AF_INET, SOCK_STREAM, 0);
    const sockaddr_in to{AF_INET, htons(shared.peers[id].port), {htonl(INADDR_LOOPBACK)}, {}};
    if (connect(callee, reinterpret_cast<const sockaddr*>(&to), sizeof to) == 0) copy_between(caller, callee);
  });
}

void Processes::signal(NodeId id, int number) {
  const pid_t pid = running_.at(id);
  kill(pid, number);
  if (number == SIGCONT) return;
  waitpid(pid, nullptr, WUNTRACED);
  if (number == SIGKILL) running_.erase(id);
}

void Processes::finish() {
  while (!running_.empty() && running_.begin()->first != relay) {
    const auto first = running_.begin();
    int status = 0;
    await([&] { return waitpid(first->second, &status, WNOHANG) != 0; });
    EXPECT_EQ(status, 0) << "peer " << first->first;
    running_.erase(first);
  }
}

void Processes::verdict(Peer& peer) {
  Record& record = shared.peers[peer.id()];
  record.started = true;
  peer.wait();
  record.work_left_at_verdict = shared.work_left;
  const SpanningTree tree = peer.tree();
  record.leader = tree.leader;
  record.tree_size = tree.parents.size();
  for (const auto& [id, parent] : tree.parents) record.parents.at(id) = parent;
  record.wave = peer.wave();
  record.verdict = true;
}

void Processes::expect_verdicts(const std::vector<NodeId>& ids, const Links& links) {
  const Record& first = shared.peers[ids[0]];
  for (const NodeId id : ids) {
    SCOPED_TRACE("peer " + std::to_string(id));
    const Record& record = shared.peers[id];
    ASSERT_TRUE(record.verdict) << record.error.data();
    EXPECT_EQ(record.end, Record::End::returned) << record.error.data();
    EXPECT_EQ(record.work_left_at_verdict, 0);
    EXPECT_EQ(record.tree_size, ids.size());
    EXPECT_EQ(record.leader, first.leader);
    EXPECT_EQ(record.parents, first.parents);
    NodeId up = id;
    for (std::size_t hops = 0; hops < ids.size() && up != first.leader; ++hops) {
      const NodeId parent = first.parents.at(up);
      ASSERT_THAT(links, testing::Contains(std::pair(std::min(up, parent), std::max(up, parent))));
      up = parent;
    }
    EXPECT_EQ(up, first.leader);
  }
}

}  // namespace tacet::test
