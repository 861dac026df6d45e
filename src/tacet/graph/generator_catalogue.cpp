#include <array>
#include <charconv>
#include <limits>
#include <memory>

#include "tacet/base/error.hpp"
#include "tacet/graph/generators.hpp"

namespace tacet::graph {
namespace {

struct Arguments {
  std::uint64_t first = 0;
  std::uint64_t second = 0;
  std::uint64_t seed = 0;
};

struct Generator {
  std::string_view name;
  std::string_view usage;  // An 'x' or a ':' in it stands between two numbers.
  Graph (*make)(Arguments);
};

constexpr auto generators = std::to_array<Generator>({
    {"ring", "N", [](Arguments a) { return ring(a.first); }},
    {"path", "N", [](Arguments a) { return path(a.first); }},
    {"star", "N", [](Arguments a) { return star(a.first); }},
    {"complete", "N", [](Arguments a) { return complete(a.first); }},
    {"tree", "N", [](Arguments a) { return tree(a.first); }},
    {"grid", "RxC", [](Arguments a) { return grid(a.first, a.second); }},
    {"torus", "RxC", [](Arguments a) { return torus(a.first, a.second); }},
    {"hypercube", "D", [](Arguments a) { return hypercube(a.first); }},
    {"random", "N:EDGES", [](Arguments a) { return random_connected(a.first, a.second, a.seed); }},
    {"power-law", "N:LINKS", [](Arguments a) { return power_law(a.first, a.second, a.seed); }},
    {"road", "N", [](Arguments a) { return road(a.first, a.seed); }},
});

std::string usage_of(const Generator& generator) {
  return std::string(generator.name).append(":").append(generator.usage);
}

std::uint64_t size_from(std::string_view text, const Generator& generator) {
  std::uint64_t size = 0;
  const char* const last = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), last, size);
  if (text.empty() || stop != last)
    throw UsageError("expected " + usage_of(generator) + ", in whole numbers");
  return error == std::errc{} ? size : std::numeric_limits<std::uint64_t>::max();
}

Graph run(const Generator& generator, std::string_view sizes, std::uint64_t seed) {
  const std::size_t mark = generator.usage.find_first_of("x:");
  if (mark == std::string_view::npos) return generator.make({size_from(sizes, generator), 0, seed});
  const std::size_t split = sizes.find(generator.usage[mark]);
  const std::string_view second = split == std::string_view::npos ? "" : sizes.substr(split + 1);
  return generator.make({size_from(sizes.substr(0, split), generator), size_from(second, generator), seed});
}

}  // namespace

std::optional<Graph> generate(std::string_view description, std::uint64_t seed) {
  const std::size_t colon = description.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  for (const Generator& generator : generators) {
    if (generator.name != description.substr(0, colon)) continue;
    try {
      return run(generator, description.substr(colon + 1), seed);
    } catch (const UsageError& error) {
      throw UsageError(std::string(description) + ": " + error.what());
    }
  }
  return std::nullopt;
}

std::string generator_list() {
  std::string list;
  for (const Generator& generator : generators)
    list.append(list.empty() ? "" : ", ").append(usage_of(generator));
  return list;
}

}  // namespace tacet::graph
