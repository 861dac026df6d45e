#include "tacet/runtime/exclusion_driver.hpp"

#include <deque>
#include <optional>
#include <vector>

#include "tacet/base/detail/names.hpp"
#include "tacet/base/detail/wire.hpp"
#include "tacet/base/error.hpp"
#include "tacet/machine/detail/step.hpp"
#include "tacet/protocol/exclusion/catalogue.hpp"
#include "tacet/protocol/quorum/quorums.hpp"

namespace tacet::runtime {
namespace {

using Clock = std::chrono::steady_clock;
using Tick = std::chrono::microseconds;

std::vector<NodeId> own_quorum(const Channel& channel, const exclusion::Info& info,
                               const MutexOptions& options) {
  const quorum::Kind& kind = quorum::find_kind(options.quorums);
  if (!info.needs.quorums) return {};
  return quorum::build(kind, channel.size())[channel.rank()];
}

template <exclusion::Machine M>
class MachineDriver final : public ExclusionDriver {
 public:
  MachineDriver(Channel& channel, const exclusion::Algorithm<M>& algorithm, const MutexOptions& options)
      : channel_(channel),
        quorum_(own_quorum(channel, algorithm.info, options)),
        site_{.self = static_cast<NodeId>(channel.rank()),
              .size = static_cast<NodeId>(channel.size()),
              .quorum = quorum_,
              .delay_bound = static_cast<Ticks>(options.delay_bound.count())},
        machine_(algorithm.make(site_)) {}

  void acquire() override {
    machine_.acquire(site_, out_);
    settle();
  }

  void release() override {
    granted_ = false;
    machine_.release(site_, out_);
    settle();
  }

  bool step() override {
    // Read the clock first: whatever arrived before the timer was due must be handled before it.
    const bool due = timer_ && Clock::now() >= *timer_;
    if (channel_.receive(packet_)) {
      deliver(machine_, site_, packet_.from, wire::from_bytes<Message>(packet_.data.bytes()), out_);
    } else if (due) {
      timer_.reset();
      fire_timer(machine_, site_, 0, out_);
    } else {
      return false;
    }
    settle();
    return true;
  }

  bool has_timer() const override { return timer_.has_value(); }

 private:
  using Message = typename M::Message;

  // A rank's messages to itself take effect at once, as they do in the checker.
  void settle() {
    for (apply_effects(); !to_self_.empty(); apply_effects()) {
      deliver(machine_, site_, site_.self, to_self_.front(), out_);
      to_self_.pop_front();
    }
  }

  void apply_effects() {
    for (auto& [to, message] : out_.sends) {
      if (to == site_.self) {
        to_self_.push_back(std::move(message));
        continue;
      }
      encoded_.clear();
      wire::encode(encoded_, message);
      channel_.send(static_cast<Rank>(to), encoded_);
      ++messages_sent_;
    }
    for (const auto& [id, after] : out_.timers)
      timer_ = after ? std::optional(Clock::now() + Tick(*after)) : std::nullopt;
    granted_ = granted_ || out_.granted;
    out_.clear();
  }

  Channel& channel_;
  std::vector<NodeId> quorum_;
  exclusion::Site site_;
  M machine_;
  typename M::Out out_;
  std::deque<Message> to_self_;
  std::optional<Clock::time_point> timer_;
  Packet packet_;
  wire::Bytes encoded_;
};

}  // namespace

std::unique_ptr<ExclusionDriver> ExclusionDriver::make(Channel& channel, const MutexOptions& options) {
  const std::vector<exclusion::Info> infos = exclusion::catalogue();
  const exclusion::Info& info = find_named("exclusion algorithm", options.algorithm, infos);
  if (info.needs.bounded_delay && options.delay_bound <= Tick(0)) {
    throw UsageError(options.algorithm +
                     " is safe only if no message is ever late; state delay_bound to use it");
  }
  std::unique_ptr<ExclusionDriver> driver;
  exclusion::for_each_machine([&]<class M>(std::span<const exclusion::Algorithm<M>> variants) {
    for (const auto& algorithm : variants) {
      if (algorithm.info.name == info.name)
        driver = std::make_unique<MachineDriver<M>>(channel, algorithm, options);
    }
  });
  return driver;
}

}  // namespace tacet::runtime
