#pragma once

// The algorithms that Mutex, Detector and Peer know by name.

#include "tacet/machine/detail/catalogue.hpp"

namespace tacet {

// Ours, and those that the program has registered. Any thread may call these.
std::vector<AnyAlgorithm> algorithms_for(std::string_view problem);
void register_algorithms(const Catalogue& own);

// Lets each variant of these machines be chosen by name, as ours are. Every process must register the same.
template <class... Machines>
void register_algorithms() {
  Catalogue own;
  const auto add = [&]<class M>() {
    if constexpr (detail::is_machine<M>()) own.add<M>(M::variants());
  };
  (add.template operator()<Machines>(), ...);
  register_algorithms(own);
}

}  // namespace tacet
