#pragma once

// Mattern's two algorithms, line for line as they were published, faults included. The only addition is that
// the verdict is flooded, so that they can be judged like the others.

#include <cstdint>
#include <variant>
#include <vector>

#include "tacet/protocol/termination/wave.hpp"

namespace tacet::termination {

// The variables that the two listings have in common, with lines 24 and 25 of the first.
class PrintedEcho {
 public:
  using Tag = NoTag;

  Tag sent(const Site& /*site*/, NodeId /*to*/, auto& /*out*/) {
    ++s_;
    return {};
  }
  void received(const Site& /*site*/, NodeId /*from*/, Tag /*tag*/, auto& /*out*/) {
    --s_;
    com_ = true;
  }
  void idle(const Site& /*site*/, auto& /*out*/) {}
  void on(const Site& site, NodeId from, const Done& /*done*/, auto& out) {
    flood_verdict(site, from, informed_, out);
  }

 protected:
  // The paper's PRED = 0 is no_node, since nodes here are numbered from 0.
  NodeId pred_ = 0;
  NodeId n_ = 0;
  std::int64_t s_ = 0;
  std::int64_t accu_ = 0;
  bool com_ = false;
  bool informed_ = false;
};

// Line 5 leaves N alone, so a leaf whose own wave is extinguished stays engaged for ever.
class EchoTimeAsPrinted : public PrintedEcho {
 public:
  struct Echo {
    static constexpr std::string_view kind = "echo";
    Wave wave;
    std::int64_t sum = 0;
    bool failed = false;
    TACET_FIELDS(wave, sum, failed);
  };
  using Message = std::variant<Query, Echo, Done>;
  using Out = termination::Out<Message>;

  explicit EchoTimeAsPrinted(const Site& site) : neighbours_(degree(site)) { n_ = neighbours_; }
  static std::span<const Algorithm<EchoTimeAsPrinted>> variants();

  bool may_start(const Site& /*site*/) const { return n_ == neighbours_ && !informed_; }
  void start(const Site& site, Out& out);
  using PrintedEcho::on;
  void on(const Site& site, NodeId from, const Query& query, Out& out);
  void on(const Site& site, NodeId from, const Echo& echo, Out& out);

  WaveView wave() const { return clock_.view(clock_.exists() ? pred_ : no_node, n_ != neighbours_); }

 private:
  void propagate(const Site& site, Out& out);
  void check_completed(const Site& site, Out& out);

  NodeId neighbours_;
  Wave clock_;

 public:
  TACET_FIELDS(clock_, pred_, n_, s_, accu_, com_, informed_);
};

// A node can join a wave that it has repelled, and then waits for ever on the link where it did so.
class EchoPriorityAsPrinted : public PrintedEcho {
 public:
  struct Query {
    static constexpr std::string_view kind = "query";
    NodeId init = 0;
    TACET_FIELDS(init);
  };
  struct Echo {
    static constexpr std::string_view kind = "echo";
    std::int64_t sum = 0;
    bool failed = false;
    TACET_FIELDS(sum, failed);
  };
  using Message = std::variant<Query, Echo, Done>;
  using Out = termination::Out<Message>;

  static std::span<const Algorithm<EchoPriorityAsPrinted>> variants();

  bool may_start(const Site& /*site*/) const { return !engager_ && !informed_; }
  void start(const Site& site, Out& out);
  using PrintedEcho::on;
  void on(const Site& site, NodeId from, const Query& query, Out& out);
  void on(const Site& site, NodeId from, const Echo& echo, Out& out);

  WaveView wave() const {
    return {engager_.value_or(no_node), engager_ ? pred_ : no_node, engager_.has_value()};
  }

 private:
  void propagate(const Site& site, Out& out);
  void check_completed(const Site& site, Out& out);

  std::optional<NodeId> engager_;
  std::vector<std::pair<NodeId, Query>> deferred_;

 public:
  TACET_FIELDS(engager_, pred_, n_, s_, accu_, com_, deferred_, informed_);
};

}  // namespace tacet::termination
