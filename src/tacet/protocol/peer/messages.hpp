#pragma once

// What a peer::Layer exchanges with other peers, with its program and with its sockets.

#include "tacet/base/detail/wire.hpp"
#include "tacet/protocol/peer/roll_call.hpp"

namespace tacet::peer {

// Messages, beside the roll call's.

// A basic message. One without text answers a knock.
struct Data {
  static constexpr std::string_view kind = "data";
  wire::Bytes tag;
  std::optional<std::string> text;
  TACET_FIELDS(tag, text);
};
// For the oldest Data that has had none.
struct Ack {
  static constexpr std::string_view kind = "ack";
};
// The detector's own.
struct Control {
  static constexpr std::string_view kind = "control";
  wire::Bytes bytes;
  TACET_FIELDS(bytes);
};
// Flooded until it meets active peers. The answer retraces its path.
struct Knock {
  static constexpr std::string_view kind = "knock";
  NodeId from = 0;
  std::uint64_t number = 0;
  TACET_FIELDS(from, number);
};
// No more Data will follow on this link.
struct Close {
  static constexpr std::string_view kind = "close";
};
// Nothing will follow, and what has not been acknowledged was not delivered.
struct Leave {
  static constexpr std::string_view kind = "leave";
  Acquaintances acquaintances;
  TACET_FIELDS(acquaintances);
};
// The same, from a peer that never took the link up.
struct Refusal {
  static constexpr std::string_view kind = "refusal";
  std::string reason;
  TACET_FIELDS(reason);
};

// Inputs from the program.

// Only while it is working.
struct Send {
  NodeId to = 0;
  std::string_view text;
};
struct Expect {
  std::vector<NodeId> peers;
};
struct Idle {};
// Only if may_start().
struct Start {};
// It wants to be working again.
struct Wake {};
struct Disconnect {
  NodeId peer = 0;
};
// Only if may_leave().
struct Depart {};
struct Abort {
  std::string reason;
};

// Inputs from the sockets. A link comes up first at the end that was dialled, and a newcomer answers no call
// until it has a link. So whoever a newcomer joins by has heard of it.
struct LinkUp {
  Identity peer;
};
struct LinkDown {
  NodeId peer = 0;
  std::string reason;
};

using Input = std::variant<Send, Expect, Idle, Start, Wake, Disconnect, Depart, Abort, LinkUp, LinkDown>;

// What the program is told.
struct Notice {
  enum class Kind : std::uint8_t {
    message,
    in_transit,
    lost,
    maybe_lost,
    link_up,
    link_down,
    record,
    snapshot_complete,
    deadlocked
  };

  Kind kind{};
  NodeId peer = no_node;
  // A message, or why a link went down.
  std::string text{};
  std::vector<NodeId> deadlocked{};
};

struct Outputs {
  // In order.
  std::vector<Notice> notices;
  // The connections to close, after this step's messages.
  std::vector<NodeId> hang_up;

  bool any() const { return !notices.empty() || !hang_up.empty(); }
};

}  // namespace tacet::peer
