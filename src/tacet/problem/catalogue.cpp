#include "tacet/problem/catalogue.hpp"

#include "tacet/base/detail/names.hpp"
#include "tacet/check/stated.hpp"
#include "tacet/problem/exclusion/rules.hpp"
#include "tacet/problem/own_first.hpp"
#include "tacet/problem/termination/rules.hpp"
#include "tacet/protocol/catalogue.hpp"
#include "tacet/protocol/faulty/exclusion.hpp"
#include "tacet/protocol/faulty/termination.hpp"
#include "tacet/protocol/termination/runnable.hpp"

namespace tacet::problem {
namespace {

// The locks and detectors that ship, and then the known-faulty ones.
const Catalogue& laboratory_algorithms() {
  static const Catalogue all = [] {
    Catalogue ours;
    for (const std::string_view problem : {"mutex", "termination"}) {
      for (AnyAlgorithm& algorithm : algorithms_for(problem)) ours.add(std::move(algorithm));
    }
    const auto add = [&](auto variants) { ours.add(variants); };
    faulty::for_each_lock(add);
    faulty::for_each_detector(add);
    AnyAlgorithm automatic = find_named("algorithm", termination::default_detector, ours.all());
    automatic.info.name = "auto";
    automatic.info.summary = "the one that a program gets by default";
    ours.add(std::move(automatic));
    return ours;
  }();
  return all;
}

std::vector<AnyAlgorithm> with_ours(std::vector<AnyAlgorithm> own, std::string_view problem) {
  return followed_by(std::move(own), laboratory_algorithms().of(problem));
}

}  // namespace

Problems problems() {
  Problems all;
  all.searched.push_back(exclusion_family(with_ours({}, "mutex")));
  all.searched.back().examples =
      "  tacet check mutex --algorithm ricart-agrawala --nodes 3 --entries 2\n"
      "  tacet check mutex --algorithm maekawa-1985 --nodes 4 --save stuck.scenario\n"
      "  tacet check mutex --algorithm maekawa --nodes 3 --forever\n";
  all.searched.push_back(termination_family(with_ours({}, "termination")));
  all.searched.back().examples =
      "  tacet check termination --algorithm echo-time --graph ring:3 --starts 2 --basic 2\n"
      "  tacet check termination --algorithm echo-priority-as-printed --basic 0 --trace stuck.html\n"
      "  tacet check termination --algorithm echo-time-unrestrained --basic 0 --forever\n";
  add_lease(all);
  add_peer(all);
  add_phases(all);
  add_timed_mutex(all);
  return all;
}

std::vector<check::Family> Problems::families() const {
  std::vector<check::Family> all = searched;
  for (const AnyProblem& problem : stated) all.push_back(check::family_for(problem));
  return all;
}

std::vector<check::Family> families_for(const Catalogue& own, const std::vector<AnyProblem>& stated) {
  Problems all{.stated = stated};
  if (const auto locks = own.of("mutex"); !locks.empty())
    all.searched.push_back(exclusion_family(with_ours(locks, "mutex")));
  if (const auto detectors = own.of("termination"); !detectors.empty()) {
    all.searched.push_back(termination_family(with_ours(detectors, "termination")));
  }
  return all.families();
}

}  // namespace tacet::problem
