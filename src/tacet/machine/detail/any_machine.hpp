#pragma once

// The one erasure: any machine, with its messages and stored state as bytes. erased.hpp makes one.

#include <functional>
#include <memory>
#include <string>

#include "tacet/base/detail/describe.hpp"
#include "tacet/machine/detail/step.hpp"

namespace tacet {

using StampVisitor = std::function<void(Stamp&)>;

// What can be done with an encoded value of a type that is not known.
struct Codec {
  std::string (*describe)(std::span<const std::byte> bytes);
  void (*visit_stamps)(wire::Bytes& bytes, const StampVisitor& visit);
};

template <class T>
inline constexpr Codec codec_of{
    [](std::span<const std::byte> bytes) { return describe(wire::from_bytes<T>(bytes)); },
    [](wire::Bytes& bytes, const StampVisitor& visit) {
      T value = wire::from_bytes<T>(bytes);
      for_each_part<Stamp>(value, visit);
      bytes = wire::to_bytes(value);
    }};

// What is the same for every machine of one type.
struct MachineType {
  // The name of its contract. Empty if it defines a problem of its own.
  std::string_view problem;
  Handlers handlers;
  // For each kind of message: its name, and whether it is Basic.
  std::span<const std::string_view> kinds;
  std::span<const bool> basic;
  Codec messages;
  Codec stored;
  // Its contract's Traits.
  AnyRef traits;

  // The index of an encoded message's kind.
  static std::size_t kind_of(std::span<const std::byte> message) { return wire::Reader(message).number(); }
};

// What a step of an AnyMachine did.
struct AnyOut : Out<wire::Bytes, wire::Bytes> {
  // Its messages to itself, which have taken effect.
  std::vector<wire::Bytes> told_itself;
  // Refers to its contract's Outputs, until the machine's next step.
  AnyRef outputs;

  void clear() {
    Out::clear();
    told_itself.clear();
  }
};

enum class OwnMessages : std::uint8_t { at_once, queued };

// A value: copying it copies the machine. It may be a member of another machine, and listed in its
// TACET_FIELDS, if the constructor gives it a machine of the right type to decode into.
class AnyMachine {
 public:
  class Body {
   public:
    Body() = default;
    Body(const Body&) = delete;
    Body& operator=(const Body&) = delete;
    virtual ~Body() = default;

    virtual std::unique_ptr<Body> copy() const = 0;
    virtual const MachineType& type() const = 0;
    virtual AnyRef value() const = 0;
    virtual void step(const Site& site, const Event& event, AnyOut& out, OwnMessages own) = 0;
    virtual AnyRef status(const Site& site) const = 0;
    virtual std::string describe_message(std::span<const std::byte> message) const = 0;
    virtual Variables variables() const = 0;
    virtual void save(wire::Bytes& out) const = 0;
    virtual void load(wire::Reader& in) = 0;
    virtual void visit_stamps(const StampVisitor& visit) = 0;
  };

  // Holds no machine.
  AnyMachine() = default;
  explicit AnyMachine(std::unique_ptr<Body> body) : body_(std::move(body)) {}
  AnyMachine(const AnyMachine& other) : body_(other ? other.body_->copy() : nullptr) {}
  AnyMachine(AnyMachine&& other) noexcept = default;
  AnyMachine& operator=(const AnyMachine& other) { return *this = AnyMachine(other); }
  AnyMachine& operator=(AnyMachine&& other) noexcept = default;
  ~AnyMachine() = default;

  // Lets go of a machine that has crashed, and so may not survive its destructor.
  void abandon() { [[maybe_unused]] const Body* const left = body_.release(); }

  explicit operator bool() const { return body_ != nullptr; }
  const MachineType& type() const { return body_->type(); }
  // Refers to the machine itself.
  AnyRef value() const { return body_->value(); }

  // Clears `out`, and runs one step. Throws PeerError for bytes that are not a message.
  void step(const Site& site, const Event& event, AnyOut& out, OwnMessages own = OwnMessages::at_once) {
    body_->step(site, event, out, own);
  }
  // Its contract's Status. One thread at a time may ask.
  template <class Status>
  Status status(const Site& site) const {
    return body_->status(site).as<Status>();
  }

  // "request stamp=1", or what the machine's own `std::string describe(const Message&) const` says.
  std::string describe_message(std::span<const std::byte> message) const {
    return body_->describe_message(message);
  }
  Variables variables() const { return body_->variables(); }

  // The listed fields. load() leaves the other members as they are.
  void save(wire::Bytes& out) const {
    if (body_) body_->save(out);
  }
  void load(wire::Reader& in) {
    if (body_) body_->load(in);
  }
  void visit_parts(const StampVisitor& visit) {
    if (body_) body_->visit_stamps(visit);
  }
  friend std::string to_text(const AnyMachine& machine) {
    return machine ? '(' + join_variables(machine.variables()) + ')' : "none";
  }

 private:
  std::unique_ptr<Body> body_;
};

}  // namespace tacet
