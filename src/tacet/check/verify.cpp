#include "tacet/check/verify.hpp"

#include <algorithm>
#include <utility>

namespace tacet::check {
namespace {

Verification search_as_set(const Settings& setup, std::span<const Family> families, const Budget& budget) {
  Verification verification{setup, make_model(setup, families), {}};
  verification.result = search(*verification.model, budget);
  return verification;
}

}  // namespace

Verification verify(const Settings& setup, std::span<const Family> families, const Budget& budget,
                    Reduction reduction) {
  const std::string& flag = family_of(setup, families).reduction;
  if (flag.empty() || reduction == Reduction::none) return search_as_set(setup, families, budget);
  {
    Verification plain{setup, make_model(setup, families), {}};
    Budget until_invited = budget;
    until_invited.cancelled = [&] {
      return plain.model->invites_reduction() || (budget.cancelled && budget.cancelled());
    };
    plain.result = search(*plain.model, until_invited);
    if (is_fault(plain.result.finding.verdict) || !plain.model->invites_reduction()) return plain;
  }
  Settings smaller = setup;
  smaller.set(flag, "yes");
  Verification reduced = search_as_set(smaller, families, budget);
  const Verdict verdict = reduced.result.finding.verdict;
  if (verdict == Verdict::incomplete || (verdict == Verdict::ok && reduced.result.reduction_held))
    return reduced;

  const double spent = reduced.result.tally.seconds;
  Budget rest = budget;
  constexpr double an_instant = 1e-3;
  if (budget.seconds > 0) rest.seconds = std::max(budget.seconds - spent, an_instant);
  if (verdict == Verdict::ok) {
    reduced = {};
  } else {
    // A shorter counterexample is worth some time, but not all of it.
    const double patience = 10 + (10 * spent);
    rest.seconds = budget.seconds > 0 ? std::min(rest.seconds, patience) : patience;
    rest.memory_bytes -= std::min(rest.memory_bytes, reduced.model->memory());
  }
  Verification full = search_as_set(setup, families, rest);
  full.result.tally.seconds += spent;
  // A reduced run is a real run too, if not the shortest.
  return verdict != Verdict::ok && full.result.finding.verdict == Verdict::incomplete ? std::move(reduced)
                                                                                      : std::move(full);
}

}  // namespace tacet::check
