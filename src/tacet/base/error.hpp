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

// The caller's mistake: a bad argument, or a call made at the wrong time. The command exits 2.
struct UsageError : Error {
  using Error::Error;
};

// Another rank or host died, failed, or sent something that it must not. The command exits 3.
struct PeerError : Error {
  using Error::Error;
};

// Data that is not what it should be, wherever it came from. It is thrown as one of the two types below, so
// catch it before UsageError and PeerError to tell it from them.
struct DataError {
  virtual const char* what() const noexcept = 0;

 protected:
  ~DataError() = default;
};

// The contents of a graph, key, scenario or state file that the caller named.
struct BadInput : UsageError, DataError {
  using UsageError::UsageError;
  const char* what() const noexcept override { return UsageError::what(); }
};

// Bytes that do not decode.
struct BadMessage : PeerError, DataError {
  using PeerError::PeerError;
  const char* what() const noexcept override { return PeerError::what(); }
};

// A state that the code holds to be impossible, and so a bug. The command exits 70.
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
