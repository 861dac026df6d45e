#pragma once

#include <string>

#include "tacet/transport/transport.hpp"

namespace tacet::runtime {

// Checks that all ranks made something with the same settings. Each compares its own with those of the rank
// before it in a ring, and a difference ends the run.
class Agreement {
 public:
  // `settings` reads as a noun: "a Mutex that runs maekawa".
  Agreement(Transport& transport, std::string settings);

  // Whether this rank has made its comparison.
  bool poll() { return compared_ || compare(); }

 private:
  bool compare();

  Channel channel_;
  std::string settings_;
  bool compared_ = false;
};

}  // namespace tacet::runtime
