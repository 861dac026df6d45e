#include "tacet/sim/detail/nodes.hpp"

#include "tacet/sim/simulation.hpp"

namespace tacet::sim {

template <>
struct Driven<AnyMachine> {
  using Message = wire::Bytes;
  struct Out : AnyOut {
    OwnMessages own = OwnMessages::at_once;
  };

  static void step(AnyMachine& machine, const Site& site, const Event& event, Out& out) {
    machine.step(site, event, out, out.own);
  }
  static void receive(AnyMachine& machine, const Site& site, NodeId from, const Message& message, Out& out) {
    step(machine, site, Event::message(from, message), out);
  }
  static void with_input(AnyRef input, const auto& each) {
    each([&](AnyMachine& machine, const Site& site, Out& out) {
      step(machine, site, {.kind = Event::Kind::input, .input = input}, out);
    });
  }
  static bool basic(const AnyMachine& machine, std::size_t kind) { return machine.type().basic[kind]; }
  static std::size_t kind(const Message& message) { return MachineType::kind_of(message); }
  static wire::Bytes encode(const wire::Bytes& bytes) { return bytes; }
  static std::string text(const AnyMachine& machine, const Message& message) {
    return machine.describe_message(message);
  }
  static bool speaks(const Out& /*out*/) { return true; }
  static AnyRef outputs(const Out& out) { return out.outputs; }
  static Variables variables(const AnyMachine& machine) { return machine.variables(); }
};

Protocol protocol_of(const AnyAlgorithm& algorithm) {
  return {algorithm.info, algorithm.type,
          [make = algorithm.make](Core& core) { return std::make_unique<NodesOf<AnyMachine>>(make, core); }};
}

}  // namespace tacet::sim
