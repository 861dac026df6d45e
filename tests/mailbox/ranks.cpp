#include "mailbox/ranks.hpp"

#include <gmock/gmock.h>

#include <cstdlib>

#include "tacet/base/error.hpp"

namespace tacet::test {

void expect_failure_everywhere(Rank ranks, const std::string& text, const Program& program) {
  const auto checked = [&](Transport& transport) {
    std::string error = "no error";
    try {
      run_rank(transport, program);
    } catch (...) {
      error = describe_current_exception();
    }
    EXPECT_THAT(error, testing::HasSubstr(text)) << "on rank " << transport.rank();
  };
  try {
    on_ranks(ranks, checked);
  } catch (const PeerError& error) {
    EXPECT_THAT(error.what(), testing::HasSubstr(text));
  }
}

std::uint64_t setting(const char* variable, std::uint64_t usual) {
  const char* text = std::getenv(variable);
  return text == nullptr ? usual : std::stoull(text);
}

void await(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) throw Error("the test timed out");
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

}  // namespace tacet::test
