#pragma once

#include "tacet/problem/exclusion/algorithm.hpp"
#include "tacet/protocol/faulty/lease.hpp"

namespace tacet::lease {

// `leased-majority`, or a known-faulty variant, under load and with or without faults. An entry is a grant
// that a client takes, and a node's messages to itself are not counted.
sim::MutexAlgorithm simulated(const faulty::LeaseVariant& variant);

}  // namespace tacet::lease
