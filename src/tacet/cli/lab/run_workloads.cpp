#include "tacet/cli/lab/run_workloads.hpp"

#include <fmt/core.h>

#include <array>
#include <mutex>
#include <set>
#include <thread>

#include "tacet/base/detail/random.hpp"
#include "tacet/runtime/detector.hpp"
#include "tacet/runtime/mutex.hpp"

namespace tacet::cli {
namespace {

constexpr std::uint32_t any_count = ~std::uint32_t{0};

// The transport learns why before any destructor waits for the other ranks.
[[noreturn]] void give_up(Transport& transport, const RunSetup& setup, const std::string& state) {
  const std::string why = fmt::format("gave up after {} s (see --time): {}", setup.time.count(), state);
  transport.fail(why);
  throw Error(why);
}

// By tacet's own detector, and not the one on trial.
template <std::size_t N>
std::array<std::uint64_t, N> sum_over_ranks(Transport& transport, std::array<std::uint64_t, N> values) {
  Detector detector(transport);
  for (std::uint32_t slot = 0; slot < N; ++slot) detector.contribute(Reduce::sum, values[slot], slot);
  detector.wait();
  for (std::uint32_t slot = 0; slot < N; ++slot)
    values[slot] = detector.result<std::uint64_t>(Reduce::sum, slot);
  return values;
}

// Rank 0 lists who is in the critical section. A holder signs in after it locks and out before it unlocks,
// and waits for each answer, so two names at once prove an overlap without a common clock.
class Register {
 public:
  explicit Register(Transport& transport) : requests_(transport), answers_(transport) {
    if (transport.rank() == 0) requests_.serve_in_background([this] { serve(); });
  }
  Register(const Register&) = delete;
  Register& operator=(const Register&) = delete;
  ~Register() { requests_.stop_serving(); }

  // Signs this rank in, or out. Returns whether it came in on another.
  bool sign() {
    requests_.send(0, wire::to_bytes(true));
    Packet answer;
    for (Idler idler(answers_.transport()); !answers_.receive(answer);) idler.pause();
    return wire::from_bytes<bool>(answer.data.bytes());
  }

 private:
  void serve() {
    for (Packet request; requests_.receive(request);) {
      const bool entered = inside_.insert(request.from).second;
      if (!entered) inside_.erase(request.from);
      answers_.send(request.from, wire::to_bytes(entered && inside_.size() > 1));
    }
  }

  Channel requests_;
  Channel answers_;
  std::set<Rank> inside_;
};

}  // namespace

RunResult run_problem(Transport& transport, const RunSetup& setup, const AnyProblem& problem) {
  const runtime::Choices choices{setup.seed, setup.settings.count("optional-inputs", 0, any_count)};
  runtime::AnyRunner runner(transport, problem.specify(setup.settings), setup.network, choices);
  if (const auto stall = runner.wait_for(setup.time)) give_up(transport, setup, to_text(*stall));
  runtime::RunOutcome outcome = runner.judge();
  RunResult result{.why = outcome.why,
                   .counts = {{"inputs", outcome.inputs}, {"messages", outcome.messages}},
                   .nodes = std::move(outcome.nodes)};
  if (outcome.broken) result.verdict = outcome.broken == Property::Kind::always ? "violation" : "deadlock";
  return result;
}

RunResult run_lock(Transport& transport, const RunSetup& setup) {
  const std::uint32_t entries = setup.settings.count("entries", 0, any_count);
  const auto tick = setup.network.tick;
  const auto deadline = std::chrono::steady_clock::now() + setup.time;
  Mutex mutex(transport, {.algorithm = setup.settings.text("algorithm"),
                          .quorums = setup.network.quorums,
                          .delay_bound = std::chrono::duration_cast<std::chrono::microseconds>(
                              tick * static_cast<double>(setup.delay_bound))});
  Register holders(transport);
  Random random(setup.seed, transport.rank());
  std::uint64_t overlaps = 0;
  sum_over_ranks<1>(transport, {});  // So that all compete from the first entry.
  for (std::uint32_t entry = 1; entry <= entries; ++entry) {
    std::this_thread::sleep_for(tick * random.fraction());
    if (std::chrono::steady_clock::now() > deadline || !mutex.try_lock_until(deadline))
      give_up(transport, setup, fmt::format("node {} waits for entry {}", transport.rank(), entry));
    const std::scoped_lock held(std::adopt_lock, mutex);
    overlaps += holders.sign() ? 1 : 0;
    std::this_thread::sleep_for(tick * random.fraction());
    holders.sign();
  }
  const auto [all_entries, violations] = sum_over_ranks<2>(transport, {entries, overlaps});
  const auto [messages] = sum_over_ranks<1>(transport, {mutex.messages_sent()});
  RunResult result{.counts = {{"entries", all_entries}, {"messages", messages}, {"violations", violations}}};
  if (violations > 0) {
    result.verdict = "violation";
    result.why = fmt::format("{} entries were made while another node held the lock", violations);
  }
  return result;
}

RunResult run_diffusion(Transport& transport, const RunSetup& setup) {
  const std::uint64_t messages = setup.settings.count("messages", 0, any_count);
  DetectorOptions options{.algorithm = setup.settings.text("algorithm")};
  std::vector<Rank> peers;
  if (!setup.network.neighbours.empty()) {
    const std::vector<NodeId>& neighbours = setup.network.neighbours[transport.rank()];
    options.neighbours = peers = {neighbours.begin(), neighbours.end()};
  }
  Detector detector(transport, options);
  Channel channel(transport);
  Random random(setup.seed, transport.rank());

  // A message says how many it must lead to, itself included.
  const auto spread = [&](std::uint64_t count) {
    const std::uint64_t part = random.between(0, count);
    for (const std::uint64_t share : {part, count - part}) {
      if (share == 0) continue;
      const Rank to = peers.empty() ? static_cast<Rank>(random.below(transport.size()))
                                    : peers[random.below(peers.size())];
      detector.sent(to);
      channel.send(to, wire::to_bytes(share));
    }
  };
  if (transport.rank() == 0) spread(messages);
  std::uint64_t handled = 0;
  const auto stall = detector.wait_for(setup.time, [&] {
    Packet packet;
    if (!channel.receive(packet)) return false;
    try {
      detector.received(packet.from);
    } catch (const UsageError&) {
      return true;  // The detector has announced here already. The count will show it.
    }
    ++handled;
    spread(wire::from_bytes<std::uint64_t>(packet.data.bytes()) - 1);
    return true;
  });
  if (stall) give_up(transport, setup, to_text(*stall));

  const DetectorStatistics cost = detector.statistics();
  const auto [done, control, waves] =
      sum_over_ranks<3>(transport, {handled, cost.control_messages, cost.waves});
  RunResult result{.counts = {{"basic_messages", done}, {"control_messages", control}, {"waves", waves}}};
  if (done != messages) {
    result.verdict = "violation";
    result.why = fmt::format("termination was announced after {} of {} messages", done, messages);
  }
  return result;
}

}  // namespace tacet::cli
