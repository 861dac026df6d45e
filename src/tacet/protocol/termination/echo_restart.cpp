// EchoTime's restart rules: the three of section 5, and section 7's election over a tree.

#include <algorithm>
#include <utility>

#include "tacet/base/detail/random.hpp"
#include "tacet/base/error.hpp"
#include "tacet/protocol/termination/echo_time_variants.hpp"

namespace tacet::termination {
namespace {

// A node knows neither the diameter nor the delays, so its window grows fourfold with each loss.
constexpr std::uint8_t most_losses = 20;

Ticks rest_after(std::uint8_t losses, NodeId self) {
  return Random(self, losses).between(1, Ticks{1} << (2 * losses));
}

}  // namespace

auto EchoTime::initiate_or_ask(const Site& site, Out& out) -> Outcome {
  const bool must_ask = restart_ == Restart::ask || restart_ == Restart::elect_on_tree;
  if (!must_ask || pred_ == no_node) return initiate(site, out);
  claim(site, site.self, out);
  return Outcome::none;
}

// A primary query: another node's newer wave replaces the one that this node knew.
auto EchoTime::join(const Site& site, NodeId from, const Query& query, Out& out) -> Outcome {
  if (engaged_) out.note("collision");
  children_ = {};
  claimant_ = no_node;
  const Outcome outcome = upon_query(site, from, query, out);
  restrain(site, outcome == Outcome::extinguished, out);
  return outcome;
}

// This node has joined another's wave, which may have extinguished its own.
inline void EchoTime::restrain(const Site& site, bool extinguished, Out& out) {
  if (extinguished) out.note("extinction");
  switch (restart_) {
    case Restart::eliminate:
    case Restart::wake_up:
      restrained_ = true;
      break;
    case Restart::ask:
    case Restart::elect_on_tree:
      restrained_ = false;
      break;
    case Restart::back_off:
      if (extinguished && !informed_) {
        restrained_ = true;
        losses_ = std::min<std::uint8_t>(losses_ + 1, most_losses);
        out.set_timer(rest_after(losses_, site.self));
      }
      break;
  }
}

// This node's wave has won, and found that work may remain.
void EchoTime::after_failure(const Site& site, Out& out) {
  out.note("failed wave");
  if (restart_ == Restart::wake_up) flood(site, no_node, WakeUp{clock_}, out);
  if (claimant_ != no_node) serve_claim(site, out);
}

void EchoTime::on_timer(const Site& /*site*/, Out& /*out*/) { restrained_ = false; }

// The stamp absorbs secondary wake-ups, and those of a wave that has been replaced.
void EchoTime::on(const Site& site, NodeId from, const WakeUp& wake_up, Out& out) {
  if (wake_up.wave != clock_ || !std::exchange(restrained_, false)) return;
  out.note("wake-up");
  flood(site, from, wake_up, out);
}

// A request for a wave that has been replaced is answered by the replacement.
void EchoTime::on(const Site& site, NodeId from, const Ask& ask, Out& out) {
  if (ask.wave == clock_ && !informed_) claim(site, from, out);
}

// Requests climb the wave's tree, and each node passes on only the first: n - 1 messages at most.
void EchoTime::claim(const Site& site, NodeId claimant, Out& out) {
  if (claimant_ != no_node) return;
  claimant_ = claimant;
  restrained_ = true;
  if (pred_ != no_node) {
    out.send(pred_, Ask{clock_});
  } else if (!engaged_) {
    serve_claim(site, out);
  }
}

// The winner tests on the claimant's behalf, or hands its place down the path that the claim came up.
void EchoTime::serve_claim(const Site& site, Out& out) {
  if (restart_ == Restart::elect_on_tree && claimant_ != site.self) {
    out.send(claimant_, Grant{});
  } else {
    out.note("request served");
    conclude(site, initiate(site, out), out);
  }
}

void EchoTime::on(const Site& site, NodeId /*from*/, const Grant& /*grant*/, Out& out) {
  ensure(claimant_ != no_node, "a grant follows a claim");
  serve_claim(site, out);
}

}  // namespace tacet::termination
