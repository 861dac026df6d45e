// The faults in the papers, each found afresh by the checker, beside the same search of its repair.

#include <fmt/core.h>

#include "tacet/check/to_trace.hpp"
#include "tacet/check/verify.hpp"
#include "tacet/problem/catalogue.hpp"
#include "tacet/study/experiments.hpp"

namespace tacet::study {
namespace {

struct Case {
  const char* id;
  const char* title;
  const char* explanation;
  Settings faulty;
  // The one setting that the repair changes.
  std::pair<std::string, std::string> repair;
  const char* repair_text;
};

Settings on_graph(const char* algorithm, const char* links, const char* basic = "0",
                  const char* flag = nullptr) {
  Settings setup{"termination", {{"algorithm", algorithm}, {"graph", links}, {"basic", basic}}};
  if (flag != nullptr) setup.set(flag, "yes");
  return setup;
}

std::vector<Case> cases() {
  return {
      {"fault-priority",
       "Mattern's second algorithm can hang",
       "A node repels a wave, disengages, and then joins the same wave over another link.",
       on_graph("echo-priority-as-printed", "0-1,0-2,1-2"),
       {"algorithm", "echo-priority"},
       "With nodes that remember the highest wave"},
      {"fault-leaf",
       "In his first, a leaf can stay engaged for ever",
       "Line 5 answers a query without setting N, so a leaf whose own wave was extinguished never starts "
       "again.",
       on_graph("echo-time-as-printed", "0-1,1-2"),
       {"algorithm", "echo-time"},
       "With N set at line 5"},
      {"fault-revenge",
       "Mutual revenge",
       "As section 5 warns, losers that restart at once can extinguish each other's waves for ever.",
       on_graph("echo-time-unrestrained", "0-1,1-2", "0", "forever"),
       {"algorithm", "echo-time"},
       "With losers that retire"},
      {"fault-rounds",
       "Numbering the second algorithm's rounds brings revenge back",
       "Rounds cure the hang, but a new round outranks every priority.",
       on_graph("echo-priority-unrestrained", "0-1,1-2,2-3", "0", "forever"),
       {"algorithm", "echo-priority"},
       "With each new round left to the higher node"},
      {"fault-bypass",
       "Basic messages off the control graph",
       "Lemma 3 holds only if basic messages follow the links that the wave follows.",
       on_graph("echo-time", "0-1,1-2", "2", "bypass"),
       {"bypass", "no"},
       "With basic messages kept to the links"},
      {"fault-new-link",
       "A new link to a node that has already echoed",
       "Section 7 tells only an engaged node what to do with a new link.",
       on_graph("echo-dynamic-as-printed", "0-1,1-2"),
       {"algorithm", "echo-dynamic"},
       "With a newer wave from that node"},
      {"fault-maekawa",
       "Maekawa's algorithm of 1985 can deadlock",
       "A request that is displaced from the head of a queue is never sent FAIL.",
       {"mutex", {{"algorithm", "maekawa-1985"}, {"nodes", "4"}}},
       {"algorithm", "maekawa"},
       "With Sanders' rule"},
      {"fault-trimmed",
       "Lee's recipe for other sizes admits two holders",
       "Two quorums that met only at a deleted site no longer meet.",
       {"mutex", {{"algorithm", "maekawa"}, {"nodes", "5"}, {"quorums", "billiard-trimmed"}}},
       {},
       nullptr},
  };
}

std::string command_for(const Settings& setup) {
  std::string command = "tacet check " + setup.problem;
  for (const auto& [name, value] : setup.values) {
    if (value != "no") command += value == "yes" ? " --" + name : fmt::format(" --{} {}", name, value);
  }
  return command + " --threads 1";
}

// Also adds the command and its row to `figure`.
check::Verification search(const Settings& setup, Figure& figure) {
  // With more threads, which of several shortest runs is found would be a race.
  check::Verification found = check::verify(setup, problem::problems().families(), {.threads = 1});
  figure.commands.push_back(command_for(setup));
  figure.data.push_back({{"algorithm", setup.text("algorithm")},
                         {"verdict", name_of(found.result.finding.verdict)},
                         {"steps", found.result.counterexample.steps.size()},
                         {"why", found.result.finding.why}});
  return found;
}

std::string outcome(const check::Result& result) {
  const check::Run& run = result.counterexample;
  if (result.finding.verdict == check::Verdict::ok) {
    return fmt::format("no fault in any of {} states.", to_text(static_cast<double>(result.tally.states)));
  }
  return fmt::format(
      "{} after {} steps{}: {}.", name_of(result.finding.verdict), run.steps.size(),
      run.loop ? fmt::format(", of which the last {} repeat", run.steps.size() - *run.loop) : "",
      result.finding.why);
}

Figure show(const Case& fault, const Options& /*options*/) {
  Figure figure{.id = fault.id, .title = fault.title, .method = fault.explanation};
  const check::Verification found = search(fault.faulty, figure);
  figure.conclusions.push_back("The search finds " + outcome(found.result));
  if (!found.result.counterexample.steps.empty()) {
    figure.panels.emplace_back(to_trace(*found.model, found.result.counterexample, found.result.finding));
  }
  if (fault.repair_text == nullptr) return figure;
  Settings repaired = fault.faulty;
  repaired.set(fault.repair.first, fault.repair.second);
  const check::Result result = search(repaired, figure).result;
  const bool sound = result.finding.verdict == check::Verdict::ok;
  (sound ? figure.conclusions : figure.faults)
      .push_back(fmt::format("{}, it finds {}", fault.repair_text, outcome(result)));
  return figure;
}

}  // namespace

Experiments counterexamples() {
  Experiments all;
  for (const Case& fault : cases()) all.emplace_back(std::bind_front(show, fault));
  return all;
}

}  // namespace tacet::study
