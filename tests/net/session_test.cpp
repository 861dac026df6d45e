#include "tacet/net/session.hpp"

#include <gmock/gmock.h>

#include "tacet/base/detail/random.hpp"
#include "tacet/base/error.hpp"
#include "tacet/net/address.hpp"

namespace tacet::net {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::size_t max_frame = 100'000;

struct End {
  End(Side side, const TlsContext* tls, const char* terms = "test 1")
      : hello{.terms = terms, .name = side == Side::dialer ? "dialer" : "listener"},
        session(side, tls, hello, max_frame) {}

  void feed(View input) {
    while (const auto event = session.next(input)) {
      if (event->kind == Session::Event::Kind::greeted) session.accept();
      if (event->kind == Session::Event::Kind::data)
        received.emplace_back(event->payload.begin(), event->payload.end());
    }
  }

  // Takes what `other` has to send, cut into pieces of up to `largest` bytes.
  void hear(End& other, std::size_t largest = 1U << 20U) {
    const Buffer bytes = std::exchange(other.session.output(), {});
    for (View rest = bytes; !rest.empty();) {
      const std::size_t size = std::min<std::size_t>(rest.size(), random.between(1, largest));
      feed(rest.first(size));
      rest = rest.subspan(size);
    }
  }

  Hello hello;
  Session session;
  std::vector<Buffer> received;
  Random random{1};
};

void converse(End& dialer, End& listener, std::size_t largest = 1U << 20U) {
  for (int round = 0; round < 3; ++round) {
    listener.hear(dialer, largest);
    dialer.hear(listener, largest);
  }
}

TEST(Session, DeliversFramesHoweverTheBytesAreCut) {
  const TlsContext context(Key::generate());
  Random random(7);
  for (const TlsContext* tls : {&context, static_cast<const TlsContext*>(nullptr)}) {
    for (const std::size_t largest : {3, 1000, 1'000'000}) {
      End dialer(Side::dialer, tls);
      End listener(Side::listener, tls);
      converse(dialer, listener, largest);
      ASSERT_TRUE(dialer.session.is_up() && listener.session.is_up());
      std::vector<Buffer> sent;
      for (const std::size_t size : {0, 1, 16'383, 16'384, 5, 100'000, 0}) {
        for (std::byte& byte : sent.emplace_back(size)) byte = static_cast<std::byte>(random.next());
        dialer.session.send(sent.back());
      }
      listener.hear(dialer, largest);
      EXPECT_TRUE(listener.received == sent);
    }
  }
}

TEST(Session, HidesTheTextAndNoticesTampering) {
  const TlsContext tls(Key::generate());
  End dialer(Side::dialer, &tls);
  End listener(Side::listener, &tls);
  converse(dialer, listener);
  const Buffer secret(32, std::byte{'s'});
  dialer.session.send(secret);
  Buffer& wire = dialer.session.output();
  EXPECT_EQ(std::search(wire.begin(), wire.end(), secret.begin(), secret.end()), wire.end());
  wire[10] ^= std::byte{1};
  EXPECT_THROW(listener.hear(dialer), PeerError);
  EXPECT_TRUE(listener.received.empty());
}

TEST(Session, UpdatesItsTrafficKeysInBothDirections) {
  const TlsContext tls(Key::generate());
  End dialer(Side::dialer, &tls);
  End listener(Side::listener, &tls);
  converse(dialer, listener);
  for (const auto& [from, to] : {std::pair(&dialer, &listener), {&listener, &dialer}}) {
    // RFC 8446: a record adds 22 bytes to its text, and the text of a KeyUpdate has 5.
    constexpr std::size_t empty_frame = 22 + Frame::header_size;
    constexpr std::size_t key_update = 22 + 5;
    constexpr std::size_t records = (2 * Tls::records_per_key) + 10;
    std::size_t bytes = 0;
    for (std::size_t record = 0; record < records; ++record) {
      from->session.send({});
      bytes += from->session.output().size();
      to->hear(*from, from->session.output().size() > empty_frame ? 3 : 1000);
    }
    EXPECT_EQ(bytes, (records * empty_frame) + (2 * key_update));
    EXPECT_EQ(to->received.size(), records);
  }
}

TEST(Session, NamesTheCauseWhenKeysDiffer) {
  const TlsContext ours(Key::generate());
  const TlsContext theirs(Key::generate());
  using Pair = std::pair<const TlsContext*, const TlsContext*>;
  for (const auto& [dialing, listening] :
       {Pair{&ours, &theirs}, Pair{&ours, nullptr}, Pair{nullptr, &ours}}) {
    End dialer(Side::dialer, dialing);
    End listener(Side::listener, listening);
    EXPECT_THAT([&] { converse(dialer, listener); }, ThrowsMessage<PeerError>(HasSubstr("key file")));
  }
}

TEST(Session, TellsBothEndsOfTermsThatDiffer) {
  End dialer(Side::dialer, nullptr, "lease 10");
  End listener(Side::listener, nullptr, "lease 60");
  const auto shows_both = ThrowsMessage<PeerError>(HasSubstr("'lease 10' against 'lease 60'"));
  EXPECT_THAT([&] { listener.hear(dialer); }, shows_both);
  EXPECT_THAT([&] { dialer.hear(listener); }, shows_both);
}

TEST(Session, ListenerIsNotUpUntilTheDialerConfirms) {
  End dialer(Side::dialer, nullptr);
  End listener(Side::listener, nullptr);
  listener.hear(dialer);
  EXPECT_FALSE(listener.session.is_up());
}

TEST(Session, RefusesAnOversizedFrameFromItsHeaderAlone) {
  End dialer(Side::dialer, nullptr);
  End listener(Side::listener, nullptr);
  End stranger_meets(Side::listener, nullptr);
  converse(dialer, listener);
  Buffer header;
  append_header(header, 1, max_frame);
  EXPECT_THAT([&] { stranger_meets.feed(header); }, ThrowsMessage<PeerError>(HasSubstr("limit")));
  header.clear();
  append_header(header, 4, max_frame + 1);
  EXPECT_THAT([&] { listener.feed(header); }, ThrowsMessage<PeerError>(HasSubstr("limit")));
}

TEST(Address, ReadsWhatPeopleWrite) {
  const std::vector<Address> list = Address::parse_list(" Alpha:1, 10.0.0.1:65535\r\n[::1]:7\n");
  EXPECT_EQ(list, (std::vector<Address>{{"alpha", 1}, {"10.0.0.1", 65535}, {"::1", 7}}));
  EXPECT_EQ(list[2].text(), "[::1]:7");
  for (const char* bad :
       {"", "host", ":1", "host:", "host:65536", "host:-1", "host:1x", "::1:7", "[::1]", "a/b:1"}) {
    EXPECT_THROW(Address::parse(bad), UsageError) << bad;
  }
}

TEST(Address, RefusesAListWithAnEmptyEntry) {
  const auto says_empty = ThrowsMessage<UsageError>(HasSubstr("is empty"));
  for (const char* bad : {"a:1,,b:1", "a:1,,", "a:1,", ",a:1", ",", "a:1, \t,b:1"})
    EXPECT_THAT([&] { Address::parse_list(bad); }, says_empty) << bad;
  for (const auto& bad : std::vector<std::vector<std::string>>{{""}, {"", "a:1"}, {"a:1", " "}})
    EXPECT_THAT([&] { Address::parse_list(bad); }, says_empty);
}

TEST(Address, KnowsLoopback) {
  for (const char* near : {"localhost:1", "127.0.0.1:1", "127.9.9.9:1", "[::1]:1"}) {
    EXPECT_TRUE(Address::parse(near).is_loopback()) << near;
  }
  for (const char* far : {"0.0.0.0:1", "[::]:1", "128.0.0.1:1", "127.0.0.1.example:1"}) {
    EXPECT_FALSE(Address::parse(far).is_loopback()) << far;
  }
}

}  // namespace
}  // namespace tacet::net
