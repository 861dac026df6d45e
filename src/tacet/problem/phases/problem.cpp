// `tacet sim phases` and `tacet check phases`: the machine behind tacet::Detector, under a program that
// sends, rests, takes holds and contributes to a sum in any order, through several phases with no barrier.

#include <fmt/core.h>

#include "tacet/problem/catalogue.hpp"
#include "tacet/problem/phases/program.hpp"
#include "tacet/protocol/termination/runnable.hpp"

namespace tacet::problem::phases {
namespace {

using Life = Program::Life;
using Work = Program::Work;

const Program& rank_in(const AnyWorld& world, NodeId node) { return world.node(node).as<Program>(); }

bool any_rank(const AnyWorld& world, const auto& test) {
  for (NodeId node = 0; node < world.size(); ++node) {
    if (test(rank_in(world, node))) return true;
  }
  return false;
}

bool any_is(const AnyWorld& world, Life life) {
  return any_rank(world, [&](const Program& rank) { return rank.life() == life; });
}

// Decodes no control message.
bool any_work_in_flight(const AnyWorld& world, const auto& test) {
  bool found = false;
  world.for_each_message([&found, &test](NodeId /*from*/, NodeId to, std::span<const std::byte> bytes) {
    if (found || kinds_of<Program::Message>[MachineType::kind_of(bytes)] != Work::kind) return;
    found = test(to, std::get<Work>(wire::from_bytes<Program::Message>(bytes)));
  });
  return found;
}

// A rank that has yet to reach the phase will begin it active, and one that departs keeps its work for ever.
bool all_done(const AnyWorld& world, bool nested, std::uint32_t phase) {
  const auto active = [&](const Program& rank) {
    const Scope& scope = rank.scope(nested);
    return scope.cut_short || scope.phase < phase || (scope.phase == phase && rank.has_work(nested));
  };
  const auto of_phase = [&](NodeId, const Work& work) {
    return work.nested == nested && work.phase == phase;
  };
  return !any_rank(world, active) && !any_work_in_flight(world, of_phase);
}

// What is wrong with a verdict that has just come. Empty if nothing is.
std::string judge_verdicts(const AnyWorld& world, bool nested) {
  std::optional<std::uint64_t> true_sum;
  std::uint32_t judged = 0;
  for (NodeId node = 0; node < world.size(); ++node) {
    const Scope& ended = rank_in(world, node).scope(nested);
    if (!ended.just_ended) continue;
    if (std::exchange(judged, ended.phase) != ended.phase) {
      if (!all_done(world, nested, ended.phase - 1)) return "termination was announced while work remained";
      true_sum = 0;
      for (NodeId other = 0; other < world.size(); ++other) {
        const Scope& scope = rank_in(world, other).scope(nested);
        *true_sum += scope.phase < ended.phase ? scope.rests : scope.earlier_rests;
      }
    }
    const auto sum = termination::number_or_identity<std::uint64_t>(
        ended.detector.results().find(Reduce::sum, 0), Reduce::sum);
    if (sum != true_sum) return fmt::format("the verdict came with a sum of {}, not {}", sum, *true_sum);
  }
  return {};
}

std::string first_error(const AnyWorld& world) {
  for (NodeId node = 0; node < world.size(); ++node) {
    if (!rank_in(world, node).error().empty())
      return fmt::format("rank {}: {}", node, rank_in(world, node).error());
  }
  return {};
}

void add_properties(Specification& spec, const Program::Plan& plan, bool departs, bool disagree) {
  using enum Property::Kind;
  using Test = std::function<bool(const AnyWorld&)>;
  const auto add = [&](Property::Kind kind, std::string name, Test test) -> Property& {
    return spec.properties.emplace_back(
        Property{.kind = kind, .name = std::move(name), .of_world = std::move(test)});
  };
  const auto wrong_verdict = [nested = plan.nested](const AnyWorld& world) {
    const std::string fault = judge_verdicts(world, false);
    return fault.empty() && nested ? judge_verdicts(world, true) : fault;
  };
  const auto ended = [](const AnyWorld& world) {
    return any_rank(world,
                    [](const Program& rank) { return rank.scope(false).phase + rank.scope(true).phase > 0; });
  };
  add(always, "each verdict is right", [=](const AnyWorld& world) {
    return wrong_verdict(world).empty();
  }).explain = wrong_verdict;
  add(always, "no error comes without cause", [=](const AnyWorld& world) {
    const auto wronged = [&](const Program& rank) {
      return rank.life() == Life::refused ||
             (rank.life() == Life::failed && !disagree && !any_is(world, Life::departed));
    };
    return !any_rank(world, wronged);
  }).explain = first_error;
  // The transport spreads one rank's error to all.
  add(eventually, "every rank ends its phases, or the run ends in an error",
      [](const AnyWorld& world) { return !any_is(world, Life::running) || any_is(world, Life::failed); });
  if (disagree) {
    add(always, "ranks that disagree get no verdict", [=](const AnyWorld& world) { return !ended(world); });
  } else {
    add(sometimes, "a phase ends", ended);
  }
  if (departs || disagree) {
    add(sometimes, "a rank gets an error", [](const AnyWorld& world) { return any_is(world, Life::failed); });
  }
  if (plan.phases == 1 || plan.one_tag || disagree || std::ranges::count(plan.unused, Verb::send) > 0) return;
  add(sometimes, "next phase's message waits", [](const AnyWorld& world) {
    return any_work_in_flight(world, [&](NodeId to, const Work& work) {
      return work.phase > rank_in(world, to).scope(work.nested).phase;
    });
  });
}

// Waves that fail could repeat for ever, so a wave begins only on coming to rest or once the work is done.
bool admits(const AnyWorld& world, NodeId node, AnyRef input) {
  const auto* advance = std::get_if<Call<Verb::advance>>(&input.as<Program::Input>());
  if (advance == nullptr) return true;
  const Scope& scope = rank_in(world, node).scope(advance->nested);
  return scope.detector.must_advance() ||
         (all_done(world, advance->nested, scope.phase) && !any_is(world, Life::failed));
}

std::string outcome(AnyRef before, AnyRef after) {
  const auto& was = before.as<Program>();
  const auto& is = after.as<Program>();
  if (is.life() == Life::failed && was.life() != Life::failed) return "fails: " + is.error();
  for (const bool nested : {false, true}) {
    const std::uint32_t phase = was.scope(nested).phase;
    if (is.scope(nested).phase > phase) return fmt::format("ends {}phase {}", nested ? "nested " : "", phase);
  }
  return {};
}

// A timer's command is "timer A", and `send` says all that there is to say of a basic message.
std::string reword(std::string line) {
  constexpr std::string_view timeout = "timeout ";
  if (line.starts_with(timeout)) line.replace(0, timeout.size(), "timer ");
  return line.find(" work nested=") == std::string::npos ? line : "";
}

// Variants of one algorithm stand together in the catalogue, and could read each other's messages.
std::string algorithm_after(std::string_view name) {
  const std::vector<std::string> names = names_of(termination::runnable_algorithms());
  return names[(index_of_name("algorithm", name, names) + 1) % names.size()];
}

// Ranks that do not greet have no first step.
const MachineType* type_for(const Program::Plan& plan) {
  static const MachineType without_start = [] {
    MachineType type = detail::Erased<Program>::type_of();
    type.handlers.start = false;
    return type;
  }();
  return plan.greets ? &detail::Erased<Program>::type_of() : &without_start;
}

Specification specify(const Settings& settings) {
  constexpr std::uint32_t most = 1'000'000;
  const NodeId size = settings.count("nodes", 2, most);
  Program::Plan plan{
      .detector = {.algorithm = settings.text("algorithm"),
                   .forest = {{size, settings.count("roots", 1, size), settings.count("radix", 1, 16)}},
                   .window = settings.count("window", 1, 1024),
                   .explains_stalls = false},
      .phases = settings.count("phases", 1, most),
      .workers = settings.count("workers", 1, 16),
      .nested = settings.flag("nested"),
      .one_tag = settings.flag("one-tag"),
      .merges_receipts = settings.choice("receipts", {"merged", "apart"}) == 0};

  Specification spec;
  const auto limit = [&](Verb verb, std::string_view setting) {
    const std::uint32_t count = settings.count(setting, 0, most);
    spec.limits.emplace_back(verbs.at(static_cast<std::size_t>(verb)), count);
    if (count == 0) plan.unused.push_back(verb);
    return count > 0;
  };
  limit(Verb::send, "basic");
  limit(Verb::hold, "holds");
  limit(Verb::poll, "polls");
  limit(Verb::spawn, "spawns");
  limit(Verb::quit, "quits");
  const bool departs = limit(Verb::depart, "departures");
  const bool disagree = settings.flag("disagree");
  plan.greets = plan.nested || departs || disagree;

  const Info info = termination::find_runnable(plan.detector.algorithm).info;
  const std::string other = disagree ? algorithm_after(info.name) : "";
  spec.algorithm = {{info.name, info.summary}, type_for(plan), [=](const Site& site) {
                      Program::Plan own = plan;
                      if (site.self != 1) own.workers = 1;
                      if (disagree && site.self + 1 == site.size) own.detector.algorithm = other;
                      return erase(Program(site, std::move(own)));
                    }};
  spec.inputs = [](AnyRef rank, const Site& site, std::vector<Offer>& offers) {
    Inputs<Program> next(offers);
    rank.as<Program>().offer(site, next);
  };
  spec.receive = [](AnyRef rank, const Site& /*site*/, NodeId from, std::span<const std::byte> bytes,
                    std::vector<Offer>& offers) {
    Inputs<Program> next(offers);
    rank.as<Program>().offer_receipts(from, std::get<Work>(wire::from_bytes<Program::Message>(bytes)), next);
  };
  spec.takes_timer = [](AnyRef rank, TimerId id) { return rank.as<Program>().takes_timer(id); };
  spec.finished = [](AnyRef rank) { return rank.as<Program>().life() == Life::finished; };
  spec.admits = admits;
  spec.outcome = outcome;
  spec.reword = reword;
  add_properties(spec, plan, departs, disagree);
  return spec;
}

}  // namespace
}  // namespace tacet::problem::phases

void tacet::problem::add_phases(Problems& all) {
  using enum Setting::Kind;
  AnyProblem problem{
      .name = "phases",
      .summary = "The Detector's phases, workers, holds, reductions, nesting, greeting and departure",
      .examples =
          "  tacet check phases --algorithm vector-counter --nodes 4 --phases 2 --basic 1 --holds 1\n"
          "  tacet check phases --algorithm echo-time --nodes 2 --workers 2\n"
          "  tacet check phases --algorithm vector-counter --nodes 2 --one-tag\n"
          "  tacet check phases --algorithm vector-counter --nodes 2 --nested --departures 1\n"
          "  tacet sim phases --algorithm vector-counter --nodes 20 --phases 5 --basic 200 --workers 3\n",
      .nodes = 4,
      .shows_stamps = false,
      .settings =
          {{"phases", count, "2", "How many phases, back to back", true},
           {"basic", count, "1", "Basic messages in all", true},
           {"holds", count, "1", "Holds in all", true},
           {"workers", count, "1", "Worker threads on rank 1"},
           {"roots", count, "1", "Roots of the control forest"},
           {"radix", count, "2", "Children of each node: 4 nodes make a tree of two levels below its root"},
           {"window", count, "2", "Reports that may wait unread"},
           {"one-tag", flag, "no", "The program forgets to keep its phases' messages apart"},
           {.name = "receipts",
            .fallback = "merged",
            .help =
                "merged: a busy worker's receipts from one peer make one count, as in a Detector; or apart",
            .shown = true,
            .unstated = "apart"},
           {"nested", flag, "no", "Each phase holds one phase of a nested scope"},
           {"spawns", count, "0", "Workers that are added, on any rank and at any time"},
           {"quits", count, "0", "Workers that are destroyed while their rank has others"},
           {"polls", count, "0", "Calls of poll() by a busy worker"},
           {"departures", count, "0", "Ranks that destroy their detector early"},
           {"disagree", flag, "no", "The last rank names the next algorithm of the list"},
           {"backlog", count, "100", "In a search, timers wait while a link holds more messages than this"}},
      .specify = phases::specify};
  for (const AnyAlgorithm& detector : termination::runnable_algorithms()) {
    problem.algorithms.push_back({detector.info.name, detector.info.summary});
  }
  all.stated.push_back(std::move(problem));
}
