#pragma once

// What a protocol is for: the inputs that the world may give its nodes, the faults that may strike, and what
// must hold. A machine states it in `static void define(tacet::Problem<M>& problem)`.

#include <algorithm>

#include "tacet/base/detail/names.hpp"
#include "tacet/machine/detail/any_problem.hpp"

namespace tacet {

// The true state of all nodes, and the messages in flight.
template <class M>
class World {
 public:
  struct InFlight {
    NodeId from;
    NodeId to;
    typename M::Message message;
  };

  explicit World(const AnyWorld& world) : world_(&world) {}

  NodeId size() const { return world_->size(); }
  bool up(NodeId node) const { return world_->up(node); }
  // A node that is down is as newly made.
  const M& operator[](NodeId node) const {
    ensure(node < size(), "a property asks about a node that exists");
    return world_->node(node).template as<M>();
  }

  // These ask `test`, a function or a pointer to a member, of each node that is up.
  NodeId count(const auto& test) const {
    NodeId found = 0;
    for (NodeId node = 0; node < size(); ++node)
      found += up(node) && std::invoke(test, (*this)[node]) ? 1 : 0;
    return found;
  }
  bool any(const auto& test) const { return count(test) > 0; }
  bool all(const auto& test) const {
    return !any([&](const M& node) { return !std::invoke(test, node); });
  }

  std::vector<InFlight> messages() const {
    std::vector<InFlight> all;
    world_->for_each_message([&](NodeId from, NodeId to, std::span<const std::byte> bytes) {
      all.push_back({from, to, wire::from_bytes<typename M::Message>(bytes)});
    });
    return all;
  }

 private:
  const AnyWorld* world_;
};

// The inputs that one node may be given next.
template <class M>
class Inputs {
 public:
  explicit Inputs(std::vector<Offer>& offers) : offers_(&offers) {}

  // It may come, or never come.
  void may(InputOf<M> input) { offer(std::move(input), false); }
  // It comes sooner or later, or another of its kind does, unless it ceases to be offered.
  void must(InputOf<M> input) { offer(std::move(input), true); }

 private:
  void offer(InputOf<M> input, bool obligatory) {
    const auto kept = std::make_shared<const InputOf<M>>(std::move(input));
    offers_->push_back({obligatory, kind_of(*kept), AnyRef::to(*kept), kept,
                        [](AnyRef held) { return describe(held.as<InputOf<M>>()); }});
  }

  std::vector<Offer>* offers_;
};

// define() is called once to learn the name and the settings, and again for each set of values. What it
// passes in is kept, so lambdas capture by value.
template <class M>
class Problem {
 public:
  using Explain = std::function<std::string(const World<M>&)>;

  // Without `settings`, each has its default.
  Problem(AnyProblem& outline, Specification& specification, const Settings* settings)
      : outline_(&outline), specification_(&specification), settings_(settings) {}

  // One lower-case word, and one line for --help.
  void name(std::string name, std::string summary) {
    outline_->name = std::move(name);
    outline_->summary = std::move(summary);
  }
  // The defaults of --nodes, of --graph (a generator that takes a number of nodes, such as "ring"), and of
  // --crashes and the other faults.
  void nodes(NodeId count) { outline_->nodes = count; }
  void topology(std::string generator) { outline_->topology = std::move(generator); }
  void faults(const Faults& faults) { outline_->faults = faults; }

  // Adds the option --NAME, and returns its value.
  std::uint32_t setting(const std::string& name, std::uint32_t fallback, std::string help) {
    outline_->settings.push_back(
        {name, Setting::Kind::count, std::to_string(fallback), std::move(help), true});
    return settings_ == nullptr ? fallback : settings_->count(name, 0, ~std::uint32_t{0});
  }
  bool flag(const std::string& name, std::string help) {
    outline_->settings.push_back({name, Setting::Kind::flag, "no", std::move(help)});
    return settings_ != nullptr && settings_->flag(name);
  }
  // Runs on each new machine, to give it such values.
  void configure(std::function<void(M&, const Site&)> apply) { configure_ = std::move(apply); }
  const std::function<void(M&, const Site&)>& configuration() const { return configure_; }

  void inputs(std::function<void(const M&, const Site&, Inputs<M>&)> offer) {
    specification_->inputs = [offer = std::move(offer), earlier = specification_->inputs](
                                 AnyRef machine, const Site& site, std::vector<Offer>& all) {
      if (earlier) earlier(machine, site, all);
      Inputs<M> next(all);
      offer(machine.as<M>(), site, next);
    };
  }
  // At most `count` inputs of this kind in a run, over all nodes.
  template <class Kind>
  void limit(std::uint32_t count) {
    specification_->limits.emplace_back(Kind::kind, count);
  }
  // The inputs that the arrival of a Basic message may be. If there are none, the message waits.
  void receive(
      std::function<void(const M&, const Site&, NodeId from, const typename M::Message&, Inputs<M>&)> offer) {
    specification_->receive = [offer = std::move(offer)](AnyRef machine, const Site& site, NodeId from,
                                                         std::span<const std::byte> bytes,
                                                         std::vector<Offer>& all) {
      Inputs<M> next(all);
      offer(machine.as<M>(), site, from, wire::from_bytes<typename M::Message>(bytes), next);
    };
  }

  // A test takes a `const World<M>&`, or else a `const M&` and is asked of each node that is up.
  // It holds in every state.
  void always(std::string name, auto test, Explain explain = {}) {
    add(Property::Kind::always, std::move(name), std::move(test), std::move(explain));
  }
  // It holds whenever nothing more has to happen, and no fair run avoids it for ever.
  void eventually(std::string name, auto test, Explain explain = {}) {
    add(Property::Kind::eventually, std::move(name), std::move(test), std::move(explain));
  }
  // It holds in some state of some run. Otherwise a pass would be empty.
  void sometimes(std::string name, auto test) {
    add(Property::Kind::sometimes, std::move(name), std::move(test), {});
  }

 private:
  template <class Test>
  void add(Property::Kind kind, std::string name, Test test, Explain explain) {
    Property& property = specification_->properties.emplace_back(Property{kind, std::move(name), {}, {}, {}});
    if constexpr (std::is_invocable_v<const Test&, const World<M>&>) {
      property.of_world = [test](const AnyWorld& world) -> bool {
        return std::invoke(test, World<M>(world));
      };
    } else if constexpr (std::is_invocable_v<const Test&, const M&>) {
      property.of_node = [test](AnyRef machine) -> bool { return std::invoke(test, machine.as<M>()); };
    } else {
      static_assert(sizeof(Test) == 0, "tacet: a property's test takes a const World<M>& or a const M&");
    }
    if (!explain) return;
    property.explain = [explain = std::move(explain)](const AnyWorld& world) {
      return explain(World<M>(world));
    };
  }

  AnyProblem* outline_;
  Specification* specification_;
  const Settings* settings_;
  std::function<void(M&, const Site&)> configure_;
};

// Completes `outline` with what M::define() states. For each run, finish(specification, problem, settings)
// then adds the algorithm.
template <class M>
AnyProblem problem_of(AnyProblem outline, const auto& finish) {
  Specification unused;
  Problem<M> first(outline, unused, nullptr);
  M::define(first);
  outline.specify = [finish](const Settings& settings) {
    AnyProblem known;
    Specification specification;
    Problem<M> problem(known, specification, &settings);
    M::define(problem);
    finish(specification, problem, settings);
    return specification;
  };
  return outline;
}

// The problem that M::define() states, for each of M::variants().
template <class M>
AnyProblem problem_of(Audit audit = Audit::yes) {
  AnyProblem outline;
  for (const Algorithm<M>& variant : M::variants()) outline.algorithms.push_back(variant.info);
  return problem_of<M>(std::move(outline), [audit](Specification& specification, const Problem<M>& problem,
                                                   const Settings& settings) {
    const Algorithm<M> variant = find_named("algorithm", settings.text("algorithm"), M::variants());
    const auto make = [audit, make = variant.make, configure = problem.configuration()](const Site& site) {
      M machine = make(site);
      if (configure) configure(machine, site);
      return erase(std::move(machine), audit);
    };
    specification.algorithm = {variant.info, &detail::Erased<M>::type_of(), make, audit == Audit::yes};
  });
}

}  // namespace tacet
