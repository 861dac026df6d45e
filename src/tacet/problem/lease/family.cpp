#include "tacet/problem/lease/family.hpp"

#include <algorithm>
#include <string>

#include "tacet/base/detail/names.hpp"
#include "tacet/problem/catalogue.hpp"
#include "tacet/problem/lease/model.hpp"
#include "tacet/protocol/faulty/lease.hpp"

namespace tacet::check {
namespace {

std::unique_ptr<Model> make(const Setup& setup) {
  constexpr std::uint32_t most = 9;
  LeaseCluster cluster;
  cluster.members = setup.count("nodes", 1, 5);
  cluster.requesters = std::min(setup.count("requesters", 1, 5), cluster.members);
  cluster.entries = setup.count("entries", 1, most);
  cluster.shared = setup.count("shared", 0, cluster.requesters);
  cluster.attempts = setup.flag("nonblocking");
  cluster.fresh = setup.flag("fresh");
  cluster.uneven = setup.flag("uneven");
  cluster.slow_disks = setup.flag("slow-disks");
  cluster.guards = find_named("algorithm", setup.text("algorithm"), faulty::lease_variants()).guards;
  LeaseTrouble trouble;
  trouble.ticks = setup.count("ticks", 0, most);
  trouble.crashes = setup.count("crashes", 0, most);
  trouble.stops = setup.count("stops", 0, most);
  trouble.wipes = setup.count("wipes", 0, (cluster.members - 1) / 2);
  trouble.cuts = setup.count("cuts", 0, most);
  trouble.stalls = setup.count("stalls", 0, most);
  trouble.lagging = setup.count("lagging", 0, 20);
  return make_lease_model(cluster, trouble);
}

Family family_for(const faulty::LeaseVariant& variant) {
  using Kind = Setting::Kind;
  // A known-faulty variant meets, by default, the trouble that its missing guard is for.
  const bool late = variant.name.ends_with("late-entry");
  const bool uneven = variant.name.ends_with("counter");
  const bool stalls = late || uneven;
  Family family;
  family.name = "mutex";
  family.algorithms = {{std::string(variant.name), std::string(variant.summary)}};
  family.settings = {
      {"nodes", Kind::count, "3", "How many nodes", true},
      {"entries", Kind::count, "1", "How many times each node enters", true},
      {"requesters", Kind::count, "2", "leased-majority: how many of the members ask", true},
      {"shared", Kind::count, "0", "leased-majority: how many of those ask for a shared lock"},
      {"nonblocking", Kind::flag, "no", "leased-majority: requests give up rather than wait"},
      {"fresh", Kind::flag, "no", "leased-majority: the members start with no stored state"},
      {"uneven", Kind::flag, uneven ? "yes" : "no",
       "leased-majority: one member's token counter starts ahead, as after a crash", uneven},
      {"slow-disks", Kind::flag, "no", "leased-majority: a write takes time, and a crash loses it"},
      {"ticks", Kind::count, "2", "leased-majority: how far time runs while faults occur (a lease is 2)",
       true},
      {"crashes", Kind::count, stalls ? "0" : "1",
       "leased-majority: how many times an agent crashes and restarts", true},
      {"lagging", Kind::count, late ? "2" : "1",
       "leased-majority: how many one-way links may lag at once (6 is all, on 3 nodes)", true},
      {"stops", Kind::count, "0",
       "leased-majority: how many times an agent stops in good order and restarts"},
      {"wipes", Kind::count, "0", "leased-majority: how many of the restarts may find the disk empty"},
      {"cuts", Kind::count, "0", "leased-majority: how many times a link breaks and loses what is on it"},
      {"stalls", Kind::count, stalls ? "2" : "0",
       "leased-majority: for how many ticks one agent and its messages may stand still", stalls},
  };
  family.make = make;
  return family;
}

}  // namespace

std::vector<Family> lease_families() {
  std::vector<Family> all;
  for (const faulty::LeaseVariant& variant : faulty::lease_variants()) all.push_back(family_for(variant));
  all.front().examples = "  tacet check mutex --algorithm leased-majority --nodes 3 --crashes 1\n";
  return all;
}

}  // namespace tacet::check

void tacet::problem::add_lease(Problems& all) {
  for (check::Family& family : check::lease_families()) all.searched.push_back(std::move(family));
}
