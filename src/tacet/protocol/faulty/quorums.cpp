#include "tacet/protocol/faulty/quorums.hpp"

#include "tacet/protocol/quorum/constructions.hpp"

namespace tacet::faulty {
namespace {

// Lee's section V deletes the sites above N. Two quorums that met only there no longer meet.
quorum::Quorums billiard_trimmed(NodeId nodes) {
  quorum::Quorums quorums = quorum::billiard(nodes);
  for (std::vector<NodeId>& members : quorums)
    std::erase_if(members, [&](NodeId member) { return member >= nodes; });
  return quorums;
}

}  // namespace

std::span<const quorum::Kind> quorum_kinds() {
  static const std::vector<quorum::Kind> all = [] {
    std::vector<quorum::Kind> kinds(quorum::kinds().begin(), quorum::kinds().end());
    kinds.push_back(
        {"billiard-trimmed", "known faulty: billiard with the sites above N deleted", billiard_trimmed});
    return kinds;
  }();
  return all;
}

}  // namespace tacet::faulty
