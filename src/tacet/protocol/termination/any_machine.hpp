#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "tacet/base/detail/wire.hpp"
#include "tacet/protocol/termination/contract.hpp"

namespace tacet::termination {

// A machine of the catalogue, chosen by name at run time, whose control messages are bytes.
class AnyMachine {
 public:
  using Out = termination::Out<wire::Bytes>;

  AnyMachine() = default;
  AnyMachine(const AnyMachine&) = delete;
  AnyMachine& operator=(const AnyMachine&) = delete;
  virtual ~AnyMachine() = default;

  // Returns to the initial state.
  virtual void restart(const Site& site) = 0;
  virtual bool may_start(const Site& site) const = 0;
  virtual void start(const Site& site, Out& out) = 0;
  virtual void tally(const Site& site, NodeId peer, std::uint64_t sent, std::uint64_t received, Out& out) = 0;
  virtual void idle(const Site& site, Out& out) = 0;
  virtual void on(const Site& site, NodeId from, std::span<const std::byte> message, Out& out) = 0;
  virtual void on_timer(const Site& site, Out& out) = 0;

  virtual void save(wire::Bytes& out) const = 0;
  virtual void load(wire::Reader& in) = 0;
};

// The first of these needs that no real program can be held to, in words. Empty if there is none.
std::string_view need_beyond_programs(const Needs& needs);

// An algorithm that can watch a program's own messages: it has no such need, and adds no field to them.
struct Runnable {
  Info info;
  std::function<std::unique_ptr<AnyMachine>(const Site&)> make;
};

const std::vector<Runnable>& runnable_algorithms();

// Takes "auto" too, and gives the form NAME-apart of an algorithm that puts a field in basic messages.
// Throws UsageError.
const Runnable& find_runnable(std::string_view name);

}  // namespace tacet::termination
