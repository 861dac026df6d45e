#pragma once

#include <cstdint>
#include <memory>

#include "tacet/base/fields.hpp"
#include "tacet/check/model.hpp"
#include "tacet/problem/lease/hosts.hpp"

namespace tacet::check {

// How much may go wrong in one run.
struct LeaseTrouble {
  std::uint32_t ticks = 0;
  std::uint32_t crashes = 0;
  std::uint32_t stops = 0;
  std::uint32_t wipes = 0;
  std::uint32_t cuts = 0;
  std::uint32_t stalls = 0;
  // How many one-way links may lag at once. While more have messages, nothing happens but deliveries.
  std::uint32_t lagging = 0;
  TACET_FIELDS(ticks, crashes, stops, wipes, cuts, stalls, lagging);
};

// Between two ticks, requests, deliveries, writes and faults happen in every order that `lagging` allows. A
// tick waits for all deliveries and writes, except those of a stalled host. After the last tick everything is
// mended, and one fixed schedule must serve all who still wait.
std::unique_ptr<Model> make_lease_model(const LeaseCluster& cluster, const LeaseTrouble& trouble);

}  // namespace tacet::check
