#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tacet {

// What tacet throws for a condition that a correct program can meet.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A bad argument, a bad input file, or a call made at the wrong time. The command exits 2.
struct UsageError : Error {
  using Error::Error;
};

// Another rank or host died, failed, or sent something that it must not. The command exits 3.
struct PeerError : Error {
  using Error::Error;
};

// A state that the code holds to be impossible.
struct BrokenInvariant : std::logic_error {
  using std::logic_error::logic_error;
};

[[noreturn]] void throw_broken_invariant(const char* expectation);

// Checks an invariant, in release builds too.
inline void ensure(bool holds, const char* expectation) {
  if (!holds) [[unlikely]] {
    throw_broken_invariant(expectation);
  }
}

// Throws UsageError: "unknown <what> 'name'; choose from a, b, c".
[[noreturn]] void throw_unknown_name(std::string_view what, std::string_view name,
                                     const std::vector<std::string>& known);

}  // namespace tacet
