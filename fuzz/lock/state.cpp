// What an agent reads from files: its state, and also its key and its addresses. UsageError is the only way
// to fail.

#include "tacet/base/error.hpp"
#include "tacet/lock/agent/state_file.hpp"
#include "tacet/net/address.hpp"
#include "tacet/net/key.hpp"
#include "tacet/protocol/lease/node.hpp"

namespace {

using namespace tacet;

// A state that is accepted must be one that a member can start from, run with and write again.
void start_from(net::View bytes) {
  lock::StateFile state = lock::decode_state(bytes);
  lease::Time now = lease::second;
  lease::Node::Out out;
  lease::Node machine({.peers = {"a"}, .address = state.self.empty() ? "a" : state.self});
  machine.on_restart(lease::site_at(now), state.stored, out);
  machine.on(lease::site_at(now), lease::Agent::Call{1, lease::local::Acquire{.name = "x"}, ""}, out);
  for (int step = 0; step < 4; ++step, now += 30 * lease::second) {
    machine.on_timer(lease::site_at(now), out);
    if (std::exchange(out.stored, std::nullopt)) machine.on_stored(lease::site_at(now), out);
  }
  const net::Buffer again = lock::encode_state(state);
  ensure(lock::encode_state(lock::decode_state(again)) == again, "a state survives a second trip");
}

void tolerate_refusal(auto read) {
  try {
    read();
  } catch (const UsageError&) {
    return;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const net::View input = std::as_bytes(std::span(data, size));
  // No fuzzer guesses a checksum, so the input is also tried behind the file's first word and before the
  // right sum.
  const net::View word = std::as_bytes(std::span(std::string_view("tacet-state")));
  net::Buffer sealed(word.begin(), word.end());
  sealed.insert(sealed.end(), input.begin(), input.end());
  lock::append_checksum(sealed);
  tolerate_refusal([&] { start_from(input); });
  tolerate_refusal([&] { start_from(sealed); });

  const std::string_view text(reinterpret_cast<const char*>(data), size);
  tolerate_refusal([&] { net::Key::parse(text, "key"); });
  tolerate_refusal([&] {
    for (const net::Address& address : net::Address::parse_list(text)) {
      ensure(net::Address::parse(address.text()) == address, "an address reads back as itself");
    }
  });
  return 0;
}
