// Everything that arrives on a socket. The first byte chooses where the rest goes. PeerError is the only way
// to fail.

#include "tacet/lock/agent/between_agents.hpp"
#include "tacet/machine/detail/step.hpp"
#include "tacet/net/session.hpp"
#include "tacet/protocol/lease/node.hpp"

namespace {

using namespace tacet;
using net::Session;
using net::Side;
using net::View;

void feed(Session& session, View input) {
  while (const auto event = session.next(input)) {
    if (event->kind == Session::Event::Kind::greeted) session.accept();
  }
}

void feed_session(Side side, const net::TlsContext* tls, View input, std::size_t piece) {
  const net::Hello hello;
  Session session(side, tls, hello, 100);
  for (; !input.empty(); input = input.subspan(std::min(piece, input.size()))) {
    feed(session, input.first(std::min(piece, input.size())));
    session.output().clear();
  }
}

template <class Message>
void decode_local(View input) {
  net::FrameReader reader(lock::largest_request);
  while (const auto frame = reader.next(input)) {
    const wire::Bytes again = wire::to_bytes(lock::read_message<Message>(*frame));
    ensure(wire::to_bytes(wire::from_bytes<Message>(again)) == again, "a message survives a second trip");
  }
}

// A member that holds one lock and awaits another hears a run of messages: each is a byte for its sender and
// the time that passes, and then the message.
void feed_machine(View input, bool has_state) {
  lease::Time now = lease::second;
  lease::Node::Out out;
  const std::vector<std::string> peers{"a", "b", "c"};
  const lease::Membership members = lease::Membership::unformed(peers).founded_by({1, 2, 3});
  const lease::Stored stored{{.identity = 1, .joined = true, .ceiling = 100}, members};
  lease::Node machine({.peers = peers, .address = "a"});
  const Site start = lease::site_at(now);
  machine.on_restart(start, has_state ? stored : lease::Stored{}, out);
  for (NodeId link = 1; link <= 3; ++link) {
    const std::string address = link < 3 ? peers[link] : "";
    machine.link_up(start, link, out);
    machine.on(start, lease::Node::Reached{link, address}, out);
    machine.on(start, link,
               lease::Greeting{.membership = members,
                               .address = address,
                               .identity = link + 1,
                               .run = link + 1,
                               .phase = lease::Phase::voting,
                               .belongs = link < 3,
                               .verdict = lease::Verdict::member},
               out);
  }
  machine.on(start, lease::Agent::Call{1, lease::local::Acquire{.id = 1, .name = "x"}, ""}, out);
  machine.on(start, lease::Agent::Call{1, lease::local::Acquire{.id = 2, .name = "x", .wait = 0}, ""}, out);
  for (wire::Reader in(input); !in.rest().empty();) {
    const bool writing = out.stored.has_value();
    out.clear();
    if (writing) machine.on_stored(lease::site_at(now), out);
    const auto control = std::to_integer<unsigned>(in.take(1)[0]);
    now += (control / 3) * (control / 3) * lease::millisecond;
    machine.on_timer(lease::site_at(now), out);
    lock::BetweenAgents message;
    wire::decode(in, message);
    if (const auto* const own = std::get_if<lease::Message>(&message))
      tacet::deliver(machine, lease::site_at(now), 1 + (control % 3), *own, out);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const net::TlsContext tls(net::Key{{net::Secret{}}});
  if (size == 0) return 0;
  const View input = std::as_bytes(std::span(data, size)).subspan(1);
  const bool flag = (data[0] & 8U) != 0;
  const Side side = flag ? Side::dialer : Side::listener;
  const std::size_t piece = std::size_t{1} << (data[0] >> 4U);
  try {
    switch (data[0] % 8) {
      case 0:
        feed_session(side, nullptr, input, piece);
        break;
      case 1:
        feed_session(side, &tls, input, piece);
        break;
      case 2:
        decode_local<lock::ToAgent>(input);
        break;
      case 3:
        decode_local<lock::FromAgent>(input);
        break;
      default:
        feed_machine(input, flag);
    }
  } catch (const PeerError&) {
    return 0;
  }
  return 0;
}
