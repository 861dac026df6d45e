#include <gtest/gtest.h>

#include <functional>

#include "tacet/base/detail/wire.hpp"
#include "tacet/base/error.hpp"
#include "tacet/cli/command.hpp"
#include "tacet/graph/load.hpp"
#include "tacet/net/key.hpp"

namespace tacet {
namespace {

using Call = std::function<void()>;

template <class Kind>
bool throws(const Call& call) {
  try {
    call();
  } catch (const Kind& error) {
    return *error.what() != '\0';
  } catch (const std::exception&) {
    return false;
  }
  return false;
}

// Each handler that would catch what `call` throws, and the status of a command that lets it out.
std::string outcome(const Call& call) {
  const cli::Command command{.name = "tacet", .run = [&] {
                               call();
                               return 0;
                             }};
  const char* const name = "tacet";
  testing::internal::CaptureStderr();
  const int status = cli::run(command, 1, &name);
  testing::internal::GetCapturedStderr();
  return std::string(throws<Error>(call) ? "error " : "") + (throws<UsageError>(call) ? "usage " : "") +
         (throws<PeerError>(call) ? "peer " : "") + (throws<DataError>(call) ? "data " : "") +
         std::to_string(status);
}

TEST(Errors, ACallersMistakeIsNotBadData) {
  EXPECT_EQ(outcome([] { return graph::load("ring:0", {}); }), "error usage 2");
  EXPECT_EQ(outcome([] { return graph::load("/no/such/file.gml", {}); }), "error usage 2");
  EXPECT_EQ(outcome([] { return graph::parse("1 2\n", "in", {.format = "gmll"}); }), "error usage 2");
  EXPECT_EQ(outcome([] { net::Key::load("/no/such/file.key"); }), "error usage 2");
}

TEST(Errors, ABadFileIsBadDataAndBadUsage) {
  EXPECT_EQ(outcome([] { return graph::parse("graph [ node [ id", "in.gml", {}); }), "error usage data 2");
  EXPECT_EQ(outcome([] { return graph::parse("p sp 2 1\na 1 3 1\n", "in.gr", {}); }), "error usage data 2");
  EXPECT_EQ(outcome([] { net::Key::parse("not a key", "in.key"); }), "error usage data 2");
}

TEST(Errors, BytesThatDoNotDecodeAreBadDataAndThePeersFault) {
  EXPECT_EQ(outcome([] { wire::from_bytes<std::uint64_t>({}); }), "error peer data 3");
}

TEST(Errors, AFailedPeerIsNotBadData) {
  EXPECT_EQ(outcome([] { throw PeerError("rank 1 died"); }), "error peer 3");
}

TEST(Errors, ABrokenInvariantDoesNotExitAsAFoundFault) {
  EXPECT_EQ(outcome([] { ensure(false, "this holds"); }), "70");
}

}  // namespace
}  // namespace tacet
