#include "tacet/lock/agent/state_file.hpp"

#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "tacet/base/detail/wire.hpp"
#include "tacet/base/error.hpp"

namespace tacet::lock {
namespace {

constexpr std::string_view magic = "tacet-state";
constexpr std::uint64_t state_version = 1;

using Checksum = std::array<std::byte, SHA256_DIGEST_LENGTH>;

Checksum checksum(net::View bytes) {
  Checksum sum{};
  ensure(SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                reinterpret_cast<unsigned char*>(sum.data())) != nullptr,
         "OpenSSL offers SHA-256");
  return sum;
}

bool in_range(const lease::Stored& stored) {
  const auto small = [](auto... numbers) {
    return ((static_cast<std::uint64_t>(numbers) < lease::number_limit) && ...);
  };
  return small(stored.ceiling, stored.lease) &&
         std::all_of(stored.votes.begin(), stored.votes.end(), [&](const lease::StandingVote& vote) {
           return small(vote.place.stamp, vote.token, vote.lease, vote.remaining) &&
                  vote.mode <= lease::Mode::shared;
         });
}

}  // namespace

void append_checksum(net::Buffer& bytes) {
  const Checksum sum = checksum(bytes);
  bytes.insert(bytes.end(), sum.begin(), sum.end());
}

net::Buffer encode_state(const StateFile& state) {
  const net::View word = std::as_bytes(std::span(magic));
  net::Buffer bytes(word.begin(), word.end());
  wire::put_number(bytes, state_version);
  wire::encode(bytes, state);
  append_checksum(bytes);
  return bytes;
}

StateFile decode_state(net::View bytes) {
  if (bytes.size() <= magic.size() + sizeof(Checksum)) throw BadInput("it is damaged: too short");
  const net::View body = bytes.first(bytes.size() - sizeof(Checksum));
  const net::View word = std::as_bytes(std::span(magic));
  if (!std::equal(word.begin(), word.end(), body.begin()))
    throw BadInput("it is damaged, or no state of tacet's");
  const Checksum sum = checksum(body);
  if (!std::equal(sum.begin(), sum.end(), bytes.subspan(body.size()).begin())) {
    throw BadInput("it is damaged: the checksum is wrong");
  }
  try {
    wire::Reader in(body.subspan(magic.size()));
    if (const std::uint64_t version = in.number(); version != state_version) {
      throw BadInput("it has version " + std::to_string(version) + ", and this agent reads version " +
                     std::to_string(state_version));
    }
    auto state = wire::from_bytes<StateFile>(in.rest());
    if (!in_range(state.stored)) throw BadInput("it is damaged: a number is out of range");
    return state;
  } catch (const PeerError& error) {
    throw BadInput(std::string("it is damaged: ") + error.what());
  }
}

}  // namespace tacet::lock
