#pragma once

#include "tacet/machine/detail/catalogue.hpp"

namespace tacet::exclusion {

// One node of a Mutex: any lock, whose caller may stop waiting.
//
// The algorithms cannot withdraw a request. One that is given up stays in line: the next caller takes it
// over, or else its grant is released in the step that brings it.
class TimedLock {
 public:
  // A message of the lock inside.
  struct Inner {
    static constexpr std::string_view kind = "inner";
    wire::Bytes bytes;
    TACET_FIELDS(bytes);
  };
  using Message = std::variant<Inner>;

  // One caller at a time: Lock, then GiveUp before holds(), or Unlock after.
  struct Lock {
    static constexpr std::string_view kind = "lock";
  };
  struct GiveUp {
    static constexpr std::string_view kind = "give-up";
  };
  struct Unlock {
    static constexpr std::string_view kind = "unlock";
  };
  using Input = std::variant<Lock, GiveUp, Unlock>;

  struct Out : tacet::Out<Message> {
    // Where the lock inside writes.
    AnyOut inner;
  };

  static constexpr std::string_view taken_over = "request taken over";
  static constexpr std::string_view unwanted_grant = "unwanted grant";

  explicit TimedLock(AnyMachine lock) : lock_(std::move(lock)) {}

  void on_start(const Site& site, Out& out);
  void on(const Site& site, Lock input, Out& out);
  void on(const Site& site, GiveUp input, Out& out);
  void on(const Site& site, Unlock input, Out& out);
  void on(const Site& site, NodeId from, const Inner& message, Out& out) {
    receive(site, from, message.bytes, out);
  }
  void receive(const Site& site, NodeId from, std::span<const std::byte> inner, Out& out);
  void on_timer(const Site& site, TimerId id, Out& out);

  // The caller has the lock.
  bool holds() const { return stage_ == Stage::holding; }
  // The node has no request, wanted or not.
  bool idle() const { return stage_ == Stage::idle; }
  std::string describe(const Message& message) const {
    return lock_.describe_message(std::get<Inner>(message).bytes);
  }

 private:
  enum class Stage : std::uint8_t { idle, waiting, abandoned, holding };
  friend std::string_view to_text(Stage stage) {
    return std::array{"idle", "waiting", "abandoned", "holding"}.at(static_cast<std::size_t>(stage));
  }

  void step(const Site& site, const Event& event, Out& out);
  bool relay(const Site& site, const Event& event, Out& out);
  void release(const Site& site, Out& out);

  Stage stage_ = Stage::idle;
  AnyMachine lock_;

 public:
  TACET_FIELDS(stage_, lock_);
};

}  // namespace tacet::exclusion
