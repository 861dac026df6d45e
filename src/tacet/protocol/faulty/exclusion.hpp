#pragma once

#include "tacet/protocol/exclusion/catalogue.hpp"

namespace tacet::faulty {

// Maekawa without Sanders' rule: a request that loses the head of an arbiter's queue is not told.
class Maekawa1985 : public exclusion::Maekawa {
 public:
  static std::span<const Algorithm<Maekawa1985>> variants();

  using Maekawa::on;
  void on(const Site& site, NodeId from, const Request& request, Out& out);
};

// As exclusion::for_each_machine, for the known-faulty algorithms.
inline void for_each_lock(auto&& visit) { visit(Maekawa1985::variants()); }

}  // namespace tacet::faulty
