#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>

#include "tacet/runtime/detail/mailbox_core.hpp"
#include "tacet/runtime/detail/message.hpp"

namespace tacet {
namespace runtime {

template <class Box, class Types, class... Messages>
class Slots;

// The calls of a Mailbox for its message type number `Type`. Each type has its own overloads, so that
// `send(to, "text")` and `send(to, {1, 2})` convert as any other call would.
template <class Box, std::uint32_t Type, class Message>
class Slot {
 public:
  // Sends to any rank, this one included. Messages from one rank to another are handled in the order sent.
  //
  // In a handler it never waits. Elsewhere it may run handlers, and waits while the backlog is over its
  // bound.
  void send(Rank to, const Message& message) {
    if (std::byte* room = core().batcher_.extend(to, Type, message_bytes(message))) [[likely]] {
      write_message(room, message);
    } else {
      send_in_new_run(to, message);
    }
  }

  // Sends to every rank, this one included.
  void broadcast(const Message& message) {
    Buffer bytes(message_bytes(message));
    write_message(bytes.data(), message);
    core().broadcast_bytes(Type, bytes.bytes());
  }

 protected:
  template <class Handler>
  void install(std::type_identity<Message> /*which*/, Handler handler) {
    core().set_handler(
        Type, [handler = std::move(handler)](Rank from, std::span<const std::byte> run) mutable {
          std::uint64_t count = 0;
          Message message{};
          for (wire::Reader in(run); !in.rest().empty(); ++count) {
            if constexpr (!Plain<Message> && !PlainSequence<Message>)
              message = Message{};  // Those two are overwritten whole, which saves an allocation.
            read_message(in, message);
            if constexpr (std::is_invocable_v<Handler&, Message, Rank>) {
              handler(std::move(message), from);
            } else {
              handler(std::move(message));
            }
          }
          return count;
        });
  }

 private:
  template <class, class, class...>
  friend class Slots;
  friend Box;
  Slot() = default;

  MailboxCore& core() { return static_cast<Box&>(*this); }

  // By reference, a small message would have to be in memory on the fast path too, which halves its speed.
  using Argument = std::conditional_t<Plain<Message> && sizeof(Message) <= 64, Message, const Message&>;

  [[gnu::noinline]] void send_in_new_run(Rank to, Argument message) {
    write_message(core().begin_run(to, Type, message_bytes(message)), message);
    core().commit_run(to);
  }
};

template <class Box, std::uint32_t... Types, class... Messages>
class Slots<Box, std::integer_sequence<std::uint32_t, Types...>, Messages...>
    : public Slot<Box, Types, Messages>... {
 public:
  using Slot<Box, Types, Messages>::send...;
  using Slot<Box, Types, Messages>::broadcast...;

 private:
  friend Box;
  Slots() = default;
  using Slot<Box, Types, Messages>::install...;
};

template <class Result, class First, class... Rest>
std::remove_cvref_t<First> first_parameter(std::function<Result(First, Rest...)>);

}  // namespace runtime

// Typed messages between any ranks, and one call, `wait()`, that returns when all the work everywhere is
// done.
//
// A message is plain data, a standard container, or a struct with TACET_FIELDS, and can be
// default-constructed. Every rank creates the mailbox with the same types and options, in the same order as
// its other mailboxes, detectors and mutexes. One thread uses it at a time. See MailboxCore for the calls
// that take no message.
template <class... Messages>
class Mailbox
    : public runtime::MailboxCore,
      public runtime::Slots<Mailbox<Messages...>,
                            std::make_integer_sequence<std::uint32_t, sizeof...(Messages)>, Messages...> {
 public:
  explicit Mailbox(Transport& transport, const MailboxOptions& options = {})
      : MailboxCore(transport, nullptr, options, {sizeof(Messages)...}) {}

  // A mailbox nested in another scope, such as `outer.detector()`, whose phase cannot end while one of this
  // mailbox is under way.
  explicit Mailbox(Detector& parent, const MailboxOptions& options = {})
      : MailboxCore(parent.transport(), &parent, options, {sizeof(Messages)...}) {}

  // Sets the handler for the type of its first parameter: handler(message), or handler(message, from).
  template <class Handler>
  void on(Handler handler) {
    using Message = decltype(runtime::first_parameter(std::function(handler)));
    static_assert((std::is_same_v<Message, Messages> + ...) == 1,
                  "the handler's first parameter must be one of the mailbox's message types");
    this->install(std::type_identity<Message>(), std::move(handler));
  }
};

}  // namespace tacet
