#include "tacet/study/study.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tacet/base/detail/names.hpp"
#include "tacet/base/error.hpp"
#include "tacet/study/experiments.hpp"

namespace tacet::study {
namespace {

constexpr std::string_view network_id = "network";
constexpr std::uint64_t most_links = 500'000;

struct Plan {
  Chapter chapter;
  Experiments experiments;
};

Experiments operator+(Experiments first, const Experiments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<Plan> all_plans() {
  return {
      {{std::string(network_id), "Your network",
        "The detectors that a program can link, on the graph that you gave."},
       own_network()},
      {{"lee", "Lee's experiments",
        "Victor E. Lee, “An Experimental Comparison of Lock-based Distributed Mutual Exclusion Algorithms”: "
        "his results beside ours, and then the three studies that he proposed."},
       lee_as_published() + lee_future_studies()},
      {{"exclusion", "Mutual exclusion compared", "Beyond Lee's two algorithms, and beyond his 40 nodes."},
       exclusion_compared()},
      {{"mattern", "Mattern's echo algorithms",
        "Friedemann Mattern, “Asynchronous Distributed Termination: Parallel and Symmetric Solutions with "
        "Echo Algorithms”, derives costs and measures none. Counts leave out the messages that spread the "
        "verdict."},
       mattern_claims() + mattern_variants()},
      {{"detectors", "Termination detectors compared",
        "Every detector on the same work, with one initiator."},
       detectors_compared()},
      {{"faults", "Faults in the papers",
        "Each is a shortest run to the fault, found by searching every schedule. Time runs downwards."},
       counterexamples()},
  };
}

std::vector<Plan> chosen_plans(const Options& options) {
  const auto has = [](const std::vector<std::string>& ids, std::string_view id) {
    return std::find(ids.begin(), ids.end(), id) != ids.end();
  };
  for (const std::string& id : options.chapters) index_of_name("chapter", id, chapter_ids());
  const bool has_network = options.network.graph != nullptr;
  if (has(options.chapters, network_id) && !has_network)
    throw UsageError("the chapter 'network' needs --graph");
  if (has_network && options.network.graph->edge_count() > most_links) {
    throw UsageError(fmt::format(
        "the study takes a network of at most {} links; for more, use 'tacet sim termination'", most_links));
  }
  std::vector<Plan> plans = all_plans();
  std::erase_if(plans, [&](const Plan& plan) {
    if (plan.chapter.id == network_id) return !has_network;
    return !options.chapters.empty() && !has(options.chapters, plan.chapter.id);
  });
  return plans;
}

}  // namespace

std::vector<std::string> chapter_ids() {
  std::vector<std::string> ids;
  for (const Plan& plan : all_plans()) ids.push_back(plan.chapter.id);
  return ids;
}

std::vector<Chapter> run(const Options& options) {
  std::vector<Plan> plans = chosen_plans(options);
  std::uint64_t total = 0;
  for (const Plan& plan : plans) total += plan.experiments.size();
  std::uint64_t done = 0;
  std::vector<Chapter> chapters;
  for (auto& [chapter, experiments] : plans) {
    for (const auto& experiment : experiments) {
      if (options.progress) options.progress(chapter.title, done++, total);
      chapter.figures.push_back(experiment(options));
    }
    chapters.push_back(std::move(chapter));
  }
  return chapters;
}

}  // namespace tacet::study
