#include "tacet/protocol/termination/any_machine.hpp"

#include <string>

#include "tacet/base/error.hpp"
#include "tacet/protocol/termination/catalogue.hpp"

namespace tacet::termination {
namespace {

template <Machine M>
class Adapter final : public AnyMachine {
 public:
  Adapter(const Algorithm<M>& algorithm, const Site& site) : make_(algorithm.make), machine_(make_(site)) {}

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
    fire_timer(machine_, site, 0, typed_);
    relay(out);
  }

  void save(wire::Bytes& out) const override { wire::encode(out, machine_); }
  void load(wire::Reader& in) override { wire::decode(in, machine_); }

 private:
  void relay(Out& out) {
    for (const auto& sent : typed_.sends) out.send(sent.to, wire::to_bytes(sent.message));
    out.relay_timers(typed_);
    if (typed_.wave_begun) out.begin_wave();
    if (typed_.terminated) out.announce();
    typed_.clear();
  }

  M (*make_)(const Site&);
  M machine_;
  typename M::Out typed_;
};

std::vector<Runnable> list_runnable() {
  std::vector<Runnable> all;
  for_each_machine([&]<class M>(std::span<const Algorithm<M>> algorithms) {
    if constexpr (std::is_same_v<typename M::Tag, NoTag>) {
      for (const Algorithm<M>& algorithm : algorithms) {
        if (!need_beyond_programs(algorithm.info.needs).empty()) continue;
        all.push_back({algorithm.info, [algorithm](const Site& site) -> std::unique_ptr<AnyMachine> {
                         return std::make_unique<Adapter<M>>(algorithm, site);
                       }});
      }
    }
  });
  return all;
}

const Runnable* runnable_called(std::string_view name) {
  const std::string apart = std::string(name) + "-apart";
  for (const Runnable& runnable : runnable_algorithms()) {
    if (runnable.info.name == name || runnable.info.name == apart) return &runnable;
  }
  return nullptr;
}

// Why a catalogued algorithm is not runnable.
[[noreturn]] void refuse(std::string_view name) {
  for (const Info& info : catalogue()) {
    if (info.name != name) continue;
    const std::string_view need = need_beyond_programs(info.needs);
    throw UsageError(std::string(name)
                         .append(" cannot watch a real program: ")
                         .append(need.empty() ? "it runs only in the simulator and the checker" : "it needs ")
                         .append(need));
  }
  std::vector<std::string> names{"auto"};
  for (const Info& info : catalogue()) {
    if (runnable_called(info.name) != nullptr) names.emplace_back(info.name);
  }
  throw_unknown_name("detector", name, names);
}

}  // namespace

std::string_view need_beyond_programs(const Needs& needs) {
  if (needs.synchronous) return "synchronous messages";
  if (needs.single_source) return "all work to begin on one rank";
  // A program sends its own messages by its own route, so a control message can overtake them.
  if (needs.fifo) return "its control messages to keep in order with the program's own";
  return {};
}

const std::vector<Runnable>& runnable_algorithms() {
  static const std::vector<Runnable> all = list_runnable();
  return all;
}

const Runnable& find_runnable(std::string_view name) {
  // It is the fastest with declared neighbours too: see docs/benchmarks/detector.md.
  if (name == "auto") name = "vector-counter";
  if (const Runnable* runnable = runnable_called(name)) return *runnable;
  refuse(name);
}

}  // namespace tacet::termination
