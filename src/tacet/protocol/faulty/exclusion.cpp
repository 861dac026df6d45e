#include "tacet/protocol/faulty/exclusion.hpp"

namespace tacet::faulty {

std::span<const Algorithm<Maekawa1985>> Maekawa1985::variants() {
  static constexpr Algorithm<Maekawa1985> all[] = {
      {{"maekawa-1985",
        "known faulty: without Sanders' rule, it can deadlock",
        {.fifo = true, .quorums = true}},
       [](const Site&) { return Maekawa1985(); }},
  };
  return all;
}

// An arbiter answers a request with one message. If that is FAIL to another node, it is Sanders'.
void Maekawa1985::on(const Site& site, NodeId from, const Request& request, Out& out) {
  Maekawa::on(site, from, request, out);
  const auto& [to, answer] = out.sends.back();
  if (to == from || !std::holds_alternative<Fail>(answer)) return;
  out.sends.pop_back();
  out.notes.pop_back();
}

}  // namespace tacet::faulty
