#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "tacet/protocol/termination/wave.hpp"

namespace tacet::termination {

// Elects a leader with at most 2e + 5n log n messages, however many nodes begin, on FIFO links. It is
// Gallager, Humblet and Spira, "A Distributed Algorithm for Minimum-Weight Spanning Trees" (1983), whose
// messages and procedures keep their names. Fragments merge over their least outgoing links until one is
// left, and the higher end of that fragment's core link is the leader.
class Election {
 public:
  // A link weighs as the pair of its ends. A fragment is named after its core link.
  struct Weight {
    NodeId low = no_node;
    NodeId high = no_node;
    TACET_FIELDS(low, high);
    auto operator<=>(const Weight&) const = default;
  };

  struct Connect {
    static constexpr std::string_view kind = "connect";
    std::uint8_t level = 0;
    TACET_FIELDS(level);
  };
  struct Initiate {
    static constexpr std::string_view kind = "initiate";
    std::uint8_t level = 0;
    Weight fragment;
    bool finding = false;
    TACET_FIELDS(level, fragment, finding);
  };
  struct Test {
    static constexpr std::string_view kind = "test";
    std::uint8_t level = 0;
    Weight fragment;
    TACET_FIELDS(level, fragment);
  };
  struct Accept {
    static constexpr std::string_view kind = "accept";
  };
  struct Reject {
    static constexpr std::string_view kind = "reject";
  };
  struct Report {
    static constexpr std::string_view kind = "report";
    Weight best;
    TACET_FIELDS(best);
  };
  struct ChangeRoot {
    static constexpr std::string_view kind = "change-root";
  };
  using Message = std::variant<Connect, Initiate, Test, Accept, Reject, Report, ChangeRoot>;
  struct Out : tacet::Out<Message> {
    bool elected = false;
  };

  bool awake() const { return awake_; }
  void wake(const Site& site, Out& out);
  void receive(const Site& site, NodeId from, const Message& message, Out& out);

 private:
  enum class Link : std::uint8_t { untried, branch, rejected };

  // Each returns false if the message must wait.
  bool handle(const Site& site, NodeId from, const Message& message, Out& out);
  bool on(const Site& site, NodeId from, const Connect& connect, Out& out);
  bool on(const Site& site, NodeId from, const Initiate& initiate, Out& out);
  bool on(const Site& site, NodeId from, const Test& test, Out& out);
  bool on(const Site& site, NodeId from, const Accept& accept, Out& out);
  bool on(const Site& site, NodeId from, const Reject& reject, Out& out);
  bool on(const Site& site, NodeId from, const Report& report, Out& out);
  bool on(const Site& site, NodeId from, const ChangeRoot& change, Out& out);

  void test_next_link(const Site& site, Out& out);
  void consider(NodeId via, Weight weight);
  void report_if_ready(Out& out);
  void change_root(const Site& site, Out& out);
  Link& link(const Site& site, NodeId peer) { return links_[link_to(site, peer)]; }

  bool awake_ = false;
  bool finding_ = false;    // With awake_, the paper's SN: Sleeping, Find or Found.
  std::uint8_t level_ = 0;  // LN
  Weight fragment_;         // FN
  // SE, in the order of the neighbours, which is also that of the weights.
  std::vector<Link> links_;
  // Every link before this one is a branch or rejected.
  NodeId first_untried_ = 0;
  NodeId towards_core_ = no_node;  // in-branch
  NodeId testing_ = no_node;       // test-edge
  NodeId reports_due_ = 0;         // find-count
  NodeId best_via_ = no_node;      // best-edge
  Weight best_;                    // best-wt
  std::vector<std::pair<NodeId, Message>> waiting_;

 public:
  TACET_FIELDS(awake_, finding_, level_, fragment_, links_, first_untried_, towards_core_, testing_,
               reports_due_, best_via_, best_, waiting_);
};

}  // namespace tacet::termination
