#include "tacet/problem/catalogue.hpp"

#include "tacet/check/exclusion.hpp"
#include "tacet/check/termination.hpp"

namespace tacet::problem {

Problems problems() {
  Problems all;
  add_phases(all);
  add_lease(all);
  return all;
}

}  // namespace tacet::problem

namespace tacet::check {

std::vector<Family> families() {
  std::vector<Family> all;
  all.push_back(exclusion_family(exclusion_algorithms()));
  all.back().examples =
      "  tacet check mutex --algorithm ricart-agrawala --nodes 3 --entries 2\n"
      "  tacet check mutex --algorithm maekawa-1985 --nodes 4 --save stuck.scenario\n"
      "  tacet check mutex --algorithm maekawa --nodes 3 --forever\n";
  all.push_back(termination_family(termination_algorithms()));
  all.back().examples =
      "  tacet check termination --algorithm echo-time --graph ring:3 --starts 2 --basic 2\n"
      "  tacet check termination --algorithm echo-priority-as-printed --basic 0 --trace stuck.html\n"
      "  tacet check termination --algorithm echo-time-unrestrained --basic 0 --forever\n";
  for (Family& family : problem::problems().searched) all.push_back(std::move(family));
  return all;
}

}  // namespace tacet::check
