#include "tacet/protocol/termination/counting_waves.hpp"

#include <utility>

#include "tacet/base/error.hpp"

namespace tacet::termination {
namespace {

using Rule = CountingWaves::Rule;
using Route = CountingWaves::Route;

template <Rule rule, Route route>
CountingWaves make(const Site& site) {
  return {site, rule, route};
}

}  // namespace

std::span<const Algorithm<CountingWaves>> CountingWaves::variants() {
  constexpr Needs needs{.size = true, .single_initiator = true};
  static constexpr Algorithm<CountingWaves> all[] = {
      {{"four-counter", "two waves on a fixed tree find the same balanced counts", needs},
       make<Rule::four_counter, Route::tree>},
      {{"two-wave", "one wave on a fixed tree counts, and a second tests a flag", needs},
       make<Rule::two_wave, Route::tree>},
      {{"two-wave-ring", "one tour of a fixed ring counts, and a second tests a flag", needs},
       make<Rule::two_wave, Route::ring>},
      {{"safra", "a token on a ring adds up counts, and turns black at a node that has received", needs},
       make<Rule::safra, Route::ring>}};
  return all;
}

void CountingWaves::Counters::add(const Counters& other) {
  balance += other.balance;
  received += other.received;
  black = black || other.black;
}

CountingWaves::CountingWaves(const Site& site, Rule rule, Route route)
    : rule_(rule),
      route_(route),
      forest_(route == Route::tree ? Forest::tree(site.size) : Forest::chain(site.size)) {}

void CountingWaves::start(const Site& site, Out& out) {
  started_ = true;
  if (site.size > 1) {
    begin_wave(site, out);
  } else if (own_.balance == 0) {
    on(site, site.self, Done{}, out);  // A lone node reads all the counters at one instant.
  } else {
    started_ = false;
  }
}

// Safra's rules 0 and 3: count each message, and turn black on a receipt.
void CountingWaves::tally(const Site& /*site*/, NodeId /*peer*/, std::uint64_t sent, std::uint64_t received,
                          Out& /*out*/) {
  own_.balance += static_cast<std::int64_t>(sent - received);
  if (rule_ == Rule::four_counter) {
    own_.received += received;
  } else if (received > 0) {
    own_.black = true;
  }
}

void CountingWaves::on(const Site& site, NodeId /*from*/, Query query, Out& out) {
  awaited_ = forest_.child_count(site.self);
  forest_.send_to_children(site.self, query, out);
  if (awaited_ == 0) pass_on(site, out);
}

void CountingWaves::on(const Site& site, NodeId /*from*/, const Reply& reply, Out& out) {
  ensure(awaited_ > 0, "a reply answers a query");
  gathered_.add(reply.sum);
  if (--awaited_ == 0) pass_on(site, out);
}

void CountingWaves::on(const Site& site, NodeId /*from*/, const Token& token, Out& out) {
  gathered_ = token.sum;
  pass_on(site, out);
}

void CountingWaves::on(const Site& site, NodeId /*from*/, Done done, Out& out) {
  forest_.send_to_children(site.self, done, out);
  out.announce();
}

// Rule 1: the token sets out white, with a sum of 0.
void CountingWaves::begin_wave(const Site& site, Out& out) {
  out.begin_wave();
  if (route_ == Route::ring) {
    out.send(1, Token{});
  } else {
    awaited_ = forest_.child_count(site.self);
    forest_.send_to_children(site.self, Query{}, out);
  }
}

// Rules 2, 4 and 7: the wave takes up the node's count and colour as it leaves, and the node turns white.
// Node 0 is read last of all.
void CountingWaves::pass_on(const Site& site, Out& out) {
  Counters sum = std::exchange(gathered_, {});
  sum.add(own_);
  own_.black = false;
  if (site.self == 0) {
    conclude(site, sum, out);
  } else if (route_ == Route::ring) {
    out.send((site.self + 1) % site.size, Token{sum});
  } else {
    out.send(forest_.parent(site.self), Reply{sum});
  }
}

// Rule 5: a wave that proves nothing is followed by another.
void CountingWaves::conclude(const Site& site, const Counters& sum, Out& out) {
  if (sum.balance != 0) {
    out.note("unbalanced wave");
    out.win_wave();
    balanced_at_.reset();
    started_ = false;
  } else if (confirms(sum)) {
    out.win_wave();
    on(site, site.self, Done{}, out);
  } else {
    out.note("unconfirmed balance");
    balanced_at_ = sum.received;
    begin_wave(site, out);
  }
}

// Of a wave that balances. In Mattern's terms, four_counter asks for S = R = S' = R'.
bool CountingWaves::confirms(const Counters& sum) const {
  if (rule_ == Rule::four_counter) return balanced_at_ == sum.received;
  return !sum.black && (rule_ == Rule::safra || balanced_at_.has_value());
}

}  // namespace tacet::termination
