#include "tacet/protocol/termination/any_machine.hpp"

#include <string>

#include "tacet/base/error.hpp"
#include "tacet/protocol/termination/catalogue.hpp"

namespace tacet::termination {
namespace {

template <Machine M>
class Adapter final : public AnyMachine {
 public:
  explicit Adapter(std::string_view name) {
    for (const Algorithm<M>& algorithm : M::variants()) {
      if (algorithm.info.name == name) make_ = algorithm.make;
    }
  }

  void restart(const Site& site) override { machine_ = make_(site); }
  bool may_start(const Site& site) const override { return machine_.may_start(site); }

  void start(const Site& site, Out& out) override {
    machine_.start(site, typed_);
    relay(out);
  }

  void tally(const Site& site, NodeId peer, std::uint64_t sent, std::uint64_t received, Out& out) override {
    if constexpr (Tallies<M>) {
      machine_.tally(site, peer, sent, received, typed_);
    } else {
      for (; received > 0; --received) machine_.received(site, peer, {}, typed_);
      for (; sent > 0; --sent) machine_.sent(site, peer, typed_);
    }
    relay(out);
  }

  void idle(const Site& site, Out& out) override {
    machine_.idle(site, typed_);
    relay(out);
  }

  void on(const Site& site, NodeId from, std::span<const std::byte> message, Out& out) override {
    deliver(machine_, site, from, wire::from_bytes<typename M::Message>(message), typed_);
    relay(out);
  }

  void on_timer(const Site& site, Out& out) override {
    if constexpr (requires { machine_.on_timer(site, typed_); }) machine_.on_timer(site, typed_);
    relay(out);
  }

  void save(wire::Bytes& out) const override { wire::encode(out, machine_); }
  void load(wire::Reader& in) override { wire::decode(in, machine_); }

 private:
  void relay(Out& out) {
    for (const auto& sent : typed_.sends) out.send(sent.to, wire::to_bytes(sent.message));
    if (typed_.timer) out.set_timer(*typed_.timer);
    if (typed_.timer_cancelled) out.cancel_timer();
    if (typed_.wave_begun) out.begin_wave();
    if (typed_.terminated) out.announce();
    typed_.clear();
  }

  M (*make_)(const Site&) = nullptr;
  M machine_;
  typename M::Out typed_;
};

// Why a catalogued algorithm is not runnable.
[[noreturn]] void refuse(std::string_view name) {
  for_each_machine([&](auto algorithms) {
    for (const auto& algorithm : algorithms) {
      if (algorithm.info.name != name) continue;
      const Needs& needs = algorithm.info.needs;
      throw UsageError(std::string(name) + " cannot watch a real program: it needs " +
                       (needs.synchronous     ? "synchronous messages"
                        : needs.single_source ? "all work to begin on one rank"
                                              : "a field in each message"));
    }
  });
  std::vector<std::string> names{"auto", "credit"};
  for (const Runnable& runnable : runnable_algorithms()) names.emplace_back(runnable.info.name);
  throw_unknown_name("detector", name, names);
}

}  // namespace

std::vector<Runnable> runnable_algorithms() {
  std::vector<Runnable> all;
  for_each_machine([&]<class M>(std::span<const Algorithm<M>> algorithms) {
    if constexpr (std::is_same_v<typename M::Tag, NoTag>) {
      const auto make = [](std::string_view name) -> std::unique_ptr<AnyMachine> {
        return std::make_unique<Adapter<M>>(name);
      };
      for (const Algorithm<M>& algorithm : algorithms) {
        const Needs& needs = algorithm.info.needs;
        if (!needs.synchronous && !needs.single_source) all.push_back({algorithm.info, make});
      }
    }
  });
  return all;
}

Runnable find_runnable(std::string_view name) {
  // It is the fastest with declared neighbours too: see docs/benchmarks/detector.md.
  if (name == "auto") name = "vector-counter";
  const std::string apart = std::string(name) + "-apart";
  for (const Runnable& runnable : runnable_algorithms()) {
    if (runnable.info.name == name || runnable.info.name == apart) return runnable;
  }
  refuse(name);
}

}  // namespace tacet::termination
