#pragma once

// Mutual exclusion: what a lock has beside the handlers of any machine (machine/machine.hpp).
//
//     void acquire(const Site&, Out&);
//     void release(const Site&, Out&);
//
// A node has one request at a time: acquire(), a grant in that step or a later one, release(). Unless it
// has on_start(), nothing runs before the first acquire(), and messages must stop once no node waits.
// Traces also show a machine's vote() and queue(), if it has them.

#include "tacet/machine/detail/requirements.hpp"
#include "tacet/machine/machine.hpp"

namespace tacet::exclusion {

using tacet::Algorithm, tacet::Info, tacet::Needs, tacet::Site;

struct Acquire {
  static constexpr std::string_view kind = "acquire";
};
struct Release {
  static constexpr std::string_view kind = "release";
};

struct Contract {
  static constexpr std::string_view name = "mutex";
  using Input = std::variant<Acquire, Release>;

  struct Outputs {
    bool granted = false;

    // This node holds the lock until its driver calls release().
    void grant() { granted = true; }
    bool any() const { return granted; }
  };

  struct Status {
    std::optional<NodeId> vote;
    std::vector<NodeId> queue;
  };

  struct Traits {};
  template <class M>
  static constexpr Traits traits{};

  // clang-format off
  template <class M>
  static consteval bool admits() {
    TACET_REQUIRE(TACET_CAN_CALL(acquire(site, out)), "a lock has a public `void acquire(const Site&, Out&)`")
    TACET_REQUIRE(TACET_CAN_CALL(release(site, out)), "a lock has a public `void release(const Site&, Out&)`")
    return true;
  }
  // clang-format on

  static void give(auto& machine, const Site& site, Acquire /*input*/, auto& out) {
    machine.acquire(site, out);
  }
  static void give(auto& machine, const Site& site, Release /*input*/, auto& out) {
    machine.release(site, out);
  }

  static Status status(const auto& machine, const Site& /*site*/) {
    Status status;
    if constexpr (requires { machine.vote(); }) status.vote = machine.vote();
    if constexpr (requires { machine.queue(); }) status.queue = machine.queue();
    return status;
  }
};

template <class Message, class Stored = NothingStored>
struct Out : tacet::Out<Message, Stored>, Contract::Outputs {
  using Contract = exclusion::Contract;

  void clear() {
    tacet::Out<Message, Stored>::clear();
    granted = false;
  }
};

template <class M>
concept Machine = std::same_as<typename M::Out::Contract, Contract>;

}  // namespace tacet::exclusion
