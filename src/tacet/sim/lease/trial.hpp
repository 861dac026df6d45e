#pragma once

#include "tacet/problem/exclusion/algorithm.hpp"
#include "tacet/protocol/faulty/lease.hpp"

namespace tacet::sim {

// `leased-majority`, or a known-faulty variant, under load and with or without faults. An entry is a grant,
// and a node's messages to itself are not counted.
MutexAlgorithm lease_algorithm(const faulty::LeaseVariant& variant);

}  // namespace tacet::sim
