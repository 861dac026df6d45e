#pragma once

// A real state machine behind an interface of bytes. The models are written against that interface, so
// only these thin adapters are compiled once for each machine.

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tacet/base/detail/describe.hpp"
#include "tacet/base/detail/wire.hpp"
#include "tacet/machine/detail/step.hpp"
#include "tacet/model/trace.hpp"

namespace tacet::check {

using StampVisitor = std::function<void(Stamp&)>;

// What the checker does with an encoded value of a type that it does not know.
struct Codec {
  std::string (*describe)(const wire::Bytes& body);
  void (*visit_stamps)(wire::Bytes& body, const StampVisitor& visit);
};

template <class T>
inline constexpr Codec codec_of{[](const wire::Bytes& body) { return describe(wire::from_bytes<T>(body)); },
                                [](wire::Bytes& body, const StampVisitor& visit) {
                                  T value = wire::from_bytes<T>(body);
                                  for_each_part<Stamp>(value, visit);
                                  body = wire::to_bytes(value);
                                }};

// One node's machine. It takes on any state of that node with load().
class Process {
 public:
  Process() = default;
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  virtual ~Process() = default;

  virtual void reset() = 0;
  virtual void load(const wire::Bytes& state) = 0;
  virtual wire::Bytes save() const = 0;
  virtual void visit_stamps(const StampVisitor& visit) = 0;
  virtual model::Trace::View view() const = 0;

  virtual const Codec& message_codec() const = 0;
  virtual std::span<const std::string_view> message_kinds() const = 0;
};

// The part of an adapter that is the same for every family. `Interface` derives from Process.
template <class M, class Interface>
class ProcessAdapter : public Interface {
 public:
  explicit ProcessAdapter(M machine) : fresh_(machine), machine_(std::move(machine)) {}

  void reset() override { machine_ = fresh_; }
  // Starting afresh means that a member left out of TACET_FIELDS cannot leak from one schedule to another.
  void load(const wire::Bytes& state) override {
    reset();
    wire::Reader in(state);
    wire::decode(in, machine_);
  }
  wire::Bytes save() const override { return wire::to_bytes(machine_); }
  void visit_stamps(const StampVisitor& visit) override { for_each_part<Stamp>(machine_, visit); }

  const Codec& message_codec() const override { return codec_of<Message>; }
  std::span<const std::string_view> message_kinds() const override { return kinds_of<Message>; }

 protected:
  using Message = typename M::Message;

  M& machine() { return machine_; }
  const M& machine() const { return machine_; }

  static void encode_effects(const Out<Message>& typed, Out<wire::Bytes>& encoded) {
    for (const auto& [to, message] : typed.sends) encoded.send(to, wire::to_bytes(message));
    encoded.notes = typed.notes;
    encoded.relay_timers(typed);
  }

 private:
  M fresh_;
  M machine_;
};

}  // namespace tacet::check
