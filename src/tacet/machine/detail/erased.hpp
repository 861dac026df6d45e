#pragma once

// Makes an AnyMachine. This is all that the checker and the runtime compile for each machine.

#include "tacet/machine/detail/any_machine.hpp"
#include "tacet/machine/detail/unlisted.hpp"

namespace tacet {

// Whether each step also proves that it changed no member outside TACET_FIELDS.
enum class Audit : std::uint8_t { no, yes };

namespace detail {

template <class Message>
inline constexpr std::array<bool, 0> basic_of{};
template <class... Kinds>
inline constexpr std::array<bool, sizeof...(Kinds)> basic_of<std::variant<Kinds...>>{Basic<Kinds>...};

template <class M>
class Erased final : public AnyMachine::Body {
 public:
  using Contract = ContractOf<M>;
  using Message = typename M::Message;

  Erased(M machine, Audit audit) : machine_(std::move(machine)), audit_(audit) {}

  static const MachineType& type_of() {
    static const MachineType type{.problem = Contract::name,
                                  .handlers = handlers_of<M>,
                                  .kinds = kinds_of<Message>,
                                  .basic = basic_of<Message>,
                                  .messages = codec_of<Message>,
                                  .stored = codec_of<typename M::Out::Stored>,
                                  .traits = AnyRef::to(Contract::template traits<M>)};
    return type;
  }

  std::unique_ptr<Body> copy() const override { return std::make_unique<Erased>(machine_, audit_); }
  const MachineType& type() const override { return type_of(); }
  AnyRef value() const override { return AnyRef::to(machine_); }

  void step(const Site& site, const Event& event, AnyOut& out, OwnMessages own) override {
    out_.clear();
    out.clear();
    const auto act = [&] {
      handle(machine_, site, event, out_);
      if (own == OwnMessages::at_once && !out_.sends.empty()) deliver_own(machine_, site, out_);
    };
    if (audit_ == Audit::yes) {
      static const std::vector<std::byte> unlisted = unlisted_bits(machine_);
      watch_unlisted(&machine_, unlisted, act);
      for (const auto& sent : out_.sends)
        std::visit([](const auto& held) { require_all_listed(held); }, sent.message);
    } else {
      act();
    }
    for (const auto& [to, message] : out_.sends) {
      if (own == OwnMessages::at_once && takes_effect_at_once(site, to, message)) {
        out.told_itself.push_back(wire::to_bytes(message));
      } else {
        out.send(to, wire::to_bytes(message));
      }
    }
    if (!out_.notes.empty()) out.notes = out_.notes;
    if (!out_.timers.empty()) out.timers = out_.timers;
    if (out_.stored) out.store(wire::to_bytes(*out_.stored));
    if constexpr (std::is_base_of_v<typename Contract::Outputs, typename M::Out>) {
      out.outputs = AnyRef::to<typename Contract::Outputs>(out_);
    }
  }

  AnyRef status(const Site& site) const override {
    return AnyRef::to(status_ = Contract::status(machine_, site));
  }

  [[gnu::cold]] std::string describe_message(std::span<const std::byte> bytes) const override {
    if constexpr (requires(Message message) { machine_.describe(message); }) {
      return machine_.describe(wire::from_bytes<Message>(bytes));
    } else {
      return codec_of<Message>.describe(bytes);
    }
  }
  [[gnu::cold]] Variables variables() const override { return variables_of(machine_); }

  void save(wire::Bytes& out) const override { wire::encode(out, machine_); }
  void load(wire::Reader& in) override { wire::decode(in, machine_); }
  void visit_stamps(const StampVisitor& visit) override { for_each_part<Stamp>(machine_, visit); }

 private:
  M machine_;
  typename M::Out out_;
  mutable typename Contract::Status status_;
  Audit audit_;
};

}  // namespace detail

template <class M>
AnyMachine erase(M machine, Audit audit = Audit::no) {
  return AnyMachine(std::make_unique<detail::Erased<M>>(std::move(machine), audit));
}

}  // namespace tacet
