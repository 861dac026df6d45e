#pragma once

// The algorithms that can be chosen by name.

#include <functional>
#include <vector>

#include "tacet/machine/detail/erased.hpp"
#include "tacet/machine/detail/requirements.hpp"

namespace tacet {

// An Algorithm<M> for any M.
struct AnyAlgorithm {
  Info info;
  const MachineType* type = nullptr;
  std::function<AnyMachine(const Site&)> make;
  // It is a user's, so the checker spends longer on making sure that it keeps the rules.
  bool own = false;
};

std::vector<Info> infos_of(const std::vector<AnyAlgorithm>& algorithms);

class Catalogue {
 public:
  template <class M>
  void add(std::span<const Algorithm<M>> variants, Audit audit = Audit::no) {
    if constexpr (detail::is_machine<M>()) {
      for (const auto& [info, make] : variants) {
        add({info, &detail::Erased<M>::type_of(),
             [make = make, audit](const Site& site) { return erase(make(site), audit); },
             audit == Audit::yes});
      }
    }
  }
  // It takes the place of any algorithm for the same problem with the same name.
  void add(AnyAlgorithm algorithm);

  // Those whose contract has this name, in the order that they were added.
  std::vector<AnyAlgorithm> of(std::string_view problem) const;
  const std::vector<AnyAlgorithm>& all() const { return algorithms_; }

 private:
  std::vector<AnyAlgorithm> algorithms_;
};

}  // namespace tacet
