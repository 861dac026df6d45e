#pragma once

// The same tests run on every transport: each test program links one implementation of the first two
// functions.

#include <gtest/gtest.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <thread>

#include "tacet/transport/program.hpp"

namespace tacet::test {

// Runs the program on `ranks` ranks, or under mpirun on as many as there are, if that is fewer.
void on_ranks(Rank ranks, const Program& program);

// Zeroed memory that all ranks see. It is how a test knows the true global state.
std::shared_ptr<void> shared_memory(std::size_t bytes);

// T is made of atomics. Call it outside `on_ranks`.
template <class T>
std::shared_ptr<T> shared() {
  return std::static_pointer_cast<T>(shared_memory(sizeof(T)));
}

// Expects every rank to end with an error that contains `text`.
void expect_failure_everywhere(Rank ranks, const std::string& text, const Program& program);

// `usual`, unless the environment variable holds a number.
std::uint64_t setting(const char* variable, std::uint64_t usual);

// Sleeps until the condition holds, and fails the test if that takes minutes.
void await(const std::function<bool()>& condition);

inline Rank next(const Transport& transport) { return (transport.rank() + 1) % transport.size(); }

}  // namespace tacet::test
