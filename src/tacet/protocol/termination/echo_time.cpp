// The listing in section 3 of Mattern's paper, with its line numbers. Lines 24 and 25 are in the header.

#include "tacet/protocol/termination/echo_time.hpp"

#include "tacet/base/error.hpp"

namespace tacet::termination {

// "The initiating actions", which the paper gives below the listing.
auto EchoTimeCore::start_wave(const Site& site, Out& out) -> Outcome {
  n_ = 0;
  pred_ = no_node;
  clock_ = clock_.next(site.self);
  propagate(site, out);
  return site.neighbours.empty() ? complete(out) : Outcome::none;  // The paper has two nodes at least.
}

// Upon receiving QUERY(T) from process p.
auto EchoTimeCore::upon_query(const Site& site, NodeId p, const Query& query, Out& out) -> Outcome {
  const Wave& t = query.wave;
  Outcome outcome = Outcome::none;
  if (t > clock_) {                                                     // 1: a primary query
    clock_ = t;                                                         // 2
    if (pred_ == no_node && engaged_) outcome = Outcome::extinguished;  // 3
    pred_ = p;                                                          // 4
    if (site.neighbours.size() == 1) {                                  // 5: a terminal node
      out.send(p, Echo{.wave = t, .failed = false, .sum = s_});
      disengage();  // Missing in print, where an extinguished leaf stays engaged.
    } else {
      n_ = 1;  // 6
      propagate(site, out);
    }
  } else if (t == clock_) {  // 10: a secondary query
    outcome = check_completed(site, out);
  }
  return outcome;
}

// The label START.
void EchoTimeCore::propagate(const Site& site, Out& out) {
  engaged_ = true;
  accu_ = 0;  // 7
  com_ = false;
  flood(site, pred_, Query{clock_}, out);  // 8: to NEIGHBORS - {PRED}
}

// Upon receiving ECHO(T, SUM, FAILED).
auto EchoTimeCore::upon_echo(const Site& site, const Echo& echo, Out& out) -> Outcome {
  if (echo.wave != clock_) return Outcome::none;  // 12: an old wave
  accu_ += echo.sum;                              // 13
  com_ = com_ || echo.failed;                     // 14
  return check_completed(site, out);              // 15
}

// The procedure CHECK_COMPLETED.
auto EchoTimeCore::check_completed(const Site& site, Out& out) -> Outcome {
  ensure(engaged_, "a wave crosses each link once in each direction");
  ++n_;                                                                 // 17
  return n_ == site.neighbours.size() ? complete(out) : Outcome::none;  // 18
}

auto EchoTimeCore::complete(Out& out) -> Outcome {
  Outcome outcome = Outcome::none;
  if (pred_ != no_node) {  // 19
    out.send(pred_, Echo{.wave = clock_, .failed = com_, .sum = accu_ + s_});
  } else if (accu_ + s_ == 0 && !com_) {  // 20
    outcome = Outcome::terminated;
  } else {  // 21
    outcome = Outcome::failed;
  }
  disengage();
  return outcome;
}

}  // namespace tacet::termination
