#include "tacet/transport/tcp.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "tacet/base/error.hpp"
#include "tacet/net/mesh.hpp"
#include "tacet/transport/adaptive_spin.hpp"
#include "tacet/transport/shared_loop.hpp"

namespace tacet {
namespace {

using std::chrono::milliseconds;
using Clock = transport::SharedLoop::Clock;

// A frame travels as full pieces and then one that is shorter, so that no length on the wire is large. An
// empty frame says that the sender is closing in good order.
constexpr std::size_t piece_bytes = std::size_t{256} << 10;
constexpr auto closing_timeout = std::chrono::seconds(30);
constexpr auto closing_timeout_after_failure = std::chrono::seconds(1);
// A look at the sockets is a system call, so a rank that polls in a tight loop makes one only this often.
constexpr auto look_interval = std::chrono::microseconds(2);
// About a round trip on a local network.
constexpr auto spin_time = std::chrono::microseconds(100);
// The background thread takes over the sockets within twice this of the rank's last look.
constexpr milliseconds longest_standby{5};

class TcpTransport final : public Transport, private net::MeshEvents {
 public:
  TcpTransport(net::MeshOptions options, milliseconds start_timeout)
      : Transport(static_cast<Rank>(*options.self), static_cast<Rank>(options.members.size())),
        peers_(options.members.size()),
        standby_(std::clamp(options.heartbeat / 2, milliseconds(1), longest_standby)),
        mesh_(loop(), std::move(options), *this),
        thread_([this] { serve(); }) {
    if (!await([this] { return links_made_ == size() - 1 || !trouble_.empty(); }, start_timeout)) {
      fail("gave up waiting for " + missing_peers());
    }
  }

  ~TcpTransport() override {
    {
      const net::Loop::Turn turn(loop());
      for (Rank to = 0; to < size(); ++to) {
        if (to != rank()) mesh_.send(static_cast<net::PeerId>(to), {});
      }
      mesh_.finish();
      const std::scoped_lock lock(mutex_);
      closing_ = true;
      changed_.notify_all();
    }
    await([this] { return links_up_ == 0; }, failed() ? closing_timeout_after_failure : closing_timeout);
    loop().post([this] { stopped_ = true; });
    thread_.join();
  }

  std::size_t best_batch_bytes() const override { return 64'000; }

 private:
  struct Peer {
    Buffer partial;
    bool said_goodbye = false;
  };

  net::Loop& loop() { return shared_.loop(); }

  void transmit(Rank to, Buffer frame) override {
    if (to == rank()) return shared_.deliver({.from = to, .data = std::move(frame)});
    for (std::size_t at = 0; at <= frame.size(); at += piece_bytes) {
      // A turn for each piece lets heartbeats pass during a long frame.
      const net::Loop::Turn turn(loop());
      if (closing_) return;
      mesh_.send(static_cast<net::PeerId>(to),
                 frame.bytes().subspan(at, std::min(piece_bytes, frame.size() - at)));
    }
  }

  bool fetch(Packet& frame) override {
    transport::Inbox& inbox = shared_.inbox();
    const std::uint64_t seen = inbox.arrivals();
    if (inbox.pop(frame)) return true;
    if (Clock::now() < next_look_) return false;
    shared_.spin(seen, {});
    next_look_ = Clock::now() + look_interval;
    return inbox.pop(frame);
  }

  void doze(Doze& state, std::chrono::nanoseconds limit) override {
    const transport::Inbox& inbox = shared_.inbox();
    const auto spin = [&](Clock::time_point end) {
      shared_.spin(state.arrivals, end);
      return inbox.arrivals() != state.arrivals;
    };
    if (inbox.arrivals() == state.arrivals && (state.background || !spin_.try_spin(limit, spin))) {
      shared_.sleep(state.arrivals, Clock::now() + limit);
    }
    state.arrivals = inbox.arrivals();
  }

  // The background thread. It tells the other ranks of a broken link even while this one is computing.
  void serve() {
    while (!stopped_) {
      const bool ran = shared_.stand_by();
      std::unique_lock lock(mutex_);
      if (!ran) changed_.wait_for(lock, standby_, [&] { return closing_ || has_untold_trouble(); });
      if (!has_untold_trouble()) continue;
      const std::string trouble = trouble_;
      lock.unlock();
      fail(trouble);
    }
  }

  bool has_untold_trouble() const { return !trouble_.empty() && !failed(); }

  void on_frame(net::PeerId from, net::View piece) override {
    Peer& peer = peers_[from];
    peer.partial.append(piece);
    if (piece.size() == piece_bytes) return;
    if (peer.partial.empty()) {
      peer.said_goodbye = true;
    } else {
      shared_.inbox().push({.from = static_cast<Rank>(from), .data = std::move(peer.partial)});
    }
  }

  void on_up(net::PeerId /*peer*/) override {
    const std::scoped_lock lock(mutex_);
    ++links_up_;
    ++links_made_;
    changed_.notify_all();
  }

  void on_down(net::PeerId peer, const std::string& reason) override {
    if (!closing_ && !peers_[peer].said_goodbye) note_trouble("lost " + describe(peer) + ": " + reason);
    const std::scoped_lock lock(mutex_);
    --links_up_;
    changed_.notify_all();
  }

  // The rank may be inside the multiplexer, so it is left to the background thread to end the run.
  void note_trouble(std::string trouble) {
    const std::scoped_lock lock(mutex_);
    if (trouble_.empty()) trouble_ = std::move(trouble);
    changed_.notify_all();
  }

  bool await(const auto& condition, milliseconds timeout) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, timeout, condition);
  }

  std::string describe(net::PeerId peer) const {
    return "rank " + std::to_string(peer) + " at " + mesh_.status(peer).name;
  }

  std::string missing_peers() {
    const net::Loop::Turn turn(loop());
    std::string text;
    for (net::PeerId peer = 0; peer < peers_.size(); ++peer) {
      if (static_cast<Rank>(peer) == rank() || mesh_.is_up(peer)) continue;
      text += (text.empty() ? "" : ", ") + describe(peer);
      if (const std::string trouble = mesh_.status(peer).trouble; !trouble.empty())
        text += " (" + trouble + ")";
    }
    return text;
  }

  // Guards the next four. `closing_` changes only in a turn too, so either will do to read it.
  std::mutex mutex_;
  Rank links_made_ = 0;
  Rank links_up_ = 0;
  std::string trouble_;
  bool closing_ = false;
  std::condition_variable changed_;

  std::vector<Peer> peers_;
  bool stopped_ = false;
  transport::AdaptiveSpin spin_{spin_time};
  milliseconds standby_;
  Clock::time_point next_look_;
  transport::SharedLoop shared_{[this](std::string error) { note_trouble(std::move(error)); }};
  net::Mesh mesh_;
  std::thread thread_;
};

void run_member(net::MeshOptions mesh, const TcpOptions& options, const Program& program) {
  if (options.silence < milliseconds(10)) throw UsageError("the silence limit must be at least 10 ms");
  mesh.terms = "tacet ranks, wire version 1";
  mesh.redial = false;  // Frames may have been lost, so a link that broke can never be trusted again.
  mesh.max_frame = piece_bytes;
  mesh.silence = options.silence;
  mesh.heartbeat = std::min(milliseconds(500), options.silence / 10);
  TcpTransport transport(std::move(mesh), options.start_timeout);
  run_rank(transport, [&program](Transport& joined) {
    // The program starts everywhere or nowhere.
    Channel start(joined);
    barrier(start);
    program(joined);
  });
}

void check_open_files(Rank ranks) {
  constexpr rlim_t own_files = 8;
  const rlim_t needed = ranks * (ranks + own_files);
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < needed) {
    throw UsageError(std::to_string(ranks) + " TCP ranks in one process need " + std::to_string(needed) +
                     " open files; raise the limit with ulimit -n");
  }
}

}  // namespace

void run_tcp(const TcpOptions& options, const Program& program) {
  net::MeshOptions mesh{.members = net::Address::parse_list(options.peers)};
  if (options.rank < 0 || std::cmp_greater_equal(options.rank, mesh.members.size())) {
    throw_no_such_rank(options.rank, static_cast<Rank>(mesh.members.size()));
  }
  mesh.self = options.rank;
  if (!options.key_file.empty()) mesh.key = net::Key::load(options.key_file);
  run_member(std::move(mesh), options, program);
}

void run_tcp(Rank ranks, const Program& program) {
  transport::check_local_ranks(ranks, max_local_tcp_ranks);
  check_open_files(ranks);
  const net::Key key = net::Key::generate();
  std::vector<net::Listener> listeners;
  std::vector<net::Address> members;
  members.reserve(ranks);
  for (Rank rank = 0; rank < ranks; ++rank) {
    members.push_back(listeners.emplace_back(net::Listener::bind({"127.0.0.1", 0})).address);
  }
  // Ranks in one process die together, so silence can only mean an overloaded machine or a debugger.
  const TcpOptions options{.silence = std::chrono::minutes(1)};
  transport::run_on_threads(
      ranks,
      [&](Rank rank) {
        run_member({.members = members, .self = rank, .listener = std::move(listeners[rank]), .key = key},
                   options, program);
      },
      [] { /* The others give up at their start timeout. */ });
}

}  // namespace tacet
