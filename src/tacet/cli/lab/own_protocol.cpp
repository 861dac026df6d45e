#include "tacet/cli/lab/own_protocol.hpp"

#include <algorithm>
#include <string_view>

#include "tacet/cli/lab/check.hpp"
#include "tacet/problem/exclusion/simulate.hpp"
#include "tacet/sim/termination/simulate.hpp"

namespace tacet::cli {
namespace {

// A student's own `maekawa` takes the place of ours.
template <class Algorithm>
std::vector<Algorithm> followed_by(std::vector<Algorithm> own, const std::vector<Algorithm>& shipped) {
  for (const Algorithm& algorithm : shipped) {
    const auto same_name = [&](const Algorithm& other) { return other.info.name == algorithm.info.name; };
    if (std::none_of(own.begin(), own.end(), same_name)) own.push_back(algorithm);
  }
  return own;
}

}  // namespace

int run_lab(OwnAlgorithms own, int argc, const char* const* argv) {
  Command simulate = sim_command(own.simulated, {});
  std::vector<check::Family> families;
  if (!own.checked_mutex.empty()) {
    families.push_back(
        exclusion_family(followed_by(std::move(own.checked_mutex), check::exclusion_algorithms())));
  }
  if (!own.checked_termination.empty()) {
    families.push_back(
        termination_family(followed_by(std::move(own.checked_termination), check::termination_algorithms())));
  }
  const std::string_view path = argc > 0 ? argv[0] : "";
  const Command program{.name = std::string(path.substr(path.rfind('/') + 1)),
                        .subcommands = {simulate, check_command(families), replay_command(families)}};
  return run(program, argc, argv);
}

}  // namespace tacet::cli
