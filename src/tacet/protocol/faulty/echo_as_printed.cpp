#include "tacet/protocol/faulty/echo_as_printed.hpp"

#include <utility>

namespace tacet::termination {

std::span<const Algorithm<EchoTimeAsPrinted>> EchoTimeAsPrinted::variants() {
  static constexpr Algorithm<EchoTimeAsPrinted> all[] = {
      {{"echo-time-as-printed", "Faulty: an extinguished leaf stays engaged", {.links = true}},
       [](const Site& site) { return EchoTimeAsPrinted(site); }},
  };
  return all;
}

void EchoTimeAsPrinted::start(const Site& site, Out& out) {
  out.begin_wave();
  n_ = 0;
  pred_ = no_node;
  clock_ = clock_.next(site.self);
  propagate(site, out);
  // The paper assumes two nodes at least.
  if (site.neighbours.empty()) flood_verdict(site, no_node, informed_, out);
}

void EchoTimeAsPrinted::on(const Site& site, NodeId from, const Query& query, Out& out) {
  if (query.wave > clock_) {                                            // 1
    clock_ = query.wave;                                                // 2
    if (pred_ == no_node && n_ != neighbours_) out.note("extinction");  // 3
    pred_ = from;                                                       // 4
    if (neighbours_ == 1) {
      out.send(from, Echo{query.wave, s_, false});  // 5
    } else {
      n_ = 1;  // 6
      propagate(site, out);
    }
  } else if (query.wave == clock_) {
    check_completed(site, out);  // 10
  }
}

void EchoTimeAsPrinted::propagate(const Site& site, Out& out) {
  accu_ = 0;  // 7
  com_ = false;
  flood(site, pred_, Query{clock_}, out);  // 8
}

void EchoTimeAsPrinted::on(const Site& site, NodeId /*from*/, const Echo& echo, Out& out) {
  if (echo.wave != clock_) return;  // 12
  accu_ += echo.sum;                // 13
  com_ = com_ || echo.failed;       // 14
  check_completed(site, out);       // 15
}

void EchoTimeAsPrinted::check_completed(const Site& site, Out& out) {
  if (++n_ != neighbours_) return;  // 17, 18
  if (pred_ != no_node) {
    out.send(pred_, Echo{clock_, accu_ + s_, com_});  // 19
    return;
  }
  out.win_wave();
  if (accu_ + s_ == 0 && !com_) flood_verdict(site, no_node, informed_, out);  // 20
}

std::span<const Algorithm<EchoPriorityAsPrinted>> EchoPriorityAsPrinted::variants() {
  static constexpr Algorithm<EchoPriorityAsPrinted> all[] = {
      {{"echo-priority-as-printed", "Faulty: a node can join a wave that it repelled", {.links = true}},
       [](const Site&) { return EchoPriorityAsPrinted(); }},
  };
  return all;
}

void EchoPriorityAsPrinted::start(const Site& site, Out& out) {
  out.begin_wave();
  // The paper assumes two nodes at least.
  if (site.neighbours.empty()) return flood_verdict(site, no_node, informed_, out);
  n_ = 0;
  pred_ = no_node;
  engager_ = site.self;
  propagate(site, out);
}

void EchoPriorityAsPrinted::on(const Site& site, NodeId from, const Query& query, Out& out) {
  if (!engager_ && degree(site) == 1) {
    out.send(from, Echo{s_, false});  // 1, 2
  } else if (!engager_) {
    engager_ = query.init;  // 4
    pred_ = from;
    n_ = 1;
    propagate(site, out);
  } else if (query.init == *engager_) {
    check_completed(site, out);  // 8
  } else if (query.init < *engager_) {
    out.note("retreat");
    out.send(from, Echo{0, true});  // 9
  } else {
    out.note("collision");
    deferred_.emplace_back(from, query);
  }
}

void EchoPriorityAsPrinted::propagate(const Site& site, Out& out) {
  accu_ = 0;  // 5
  com_ = false;
  flood(site, pred_, Query{*engager_}, out);  // 6
}

void EchoPriorityAsPrinted::on(const Site& site, NodeId /*from*/, const Echo& echo, Out& out) {
  accu_ += echo.sum;           // 10
  com_ = com_ || echo.failed;  // 11
  check_completed(site, out);  // 12
}

void EchoPriorityAsPrinted::check_completed(const Site& site, Out& out) {
  if (++n_ != degree(site)) return;  // 13, 14
  engager_.reset();                  // 15
  if (pred_ != no_node) {
    out.send(pred_, Echo{accu_ + s_, com_});  // 16
  } else if (accu_ + s_ == 0 && !com_) {
    out.win_wave();
    flood_verdict(site, no_node, informed_, out);  // 17
  }
  for (const auto& [sender, query] : std::exchange(deferred_, {})) on(site, sender, query, out);
}

}  // namespace tacet::termination
