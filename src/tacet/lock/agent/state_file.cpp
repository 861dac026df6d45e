#include "tacet/lock/agent/state_file.hpp"

#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "tacet/base/detail/wire.hpp"
#include "tacet/base/error.hpp"
#include "tacet/lock/agent/cluster.hpp"
#include "tacet/protocol/lease/leased_majority.hpp"

namespace tacet::lock {
namespace {

constexpr std::string_view magic = "tacet-state";
constexpr std::uint64_t state_version = 2;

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
  const lease::VoterState& voter = stored.voter;
  const auto& proposed = stored.acceptor.value;
  return small(voter.ceiling, voter.lease, voter.window, voter.version, voter.listed_at, voter.receipts_since,
               stored.acceptor.promised.round) &&
         are_sound(voter.votes) && (!stored.membership.formed() || stored.membership.is_sound()) &&
         (!proposed || proposed->is_sound());
}

struct Version1 {
  struct Vote {
    std::string name;
    lease::Place place;
    lease::Mode mode{};
    std::uint32_t epoch = 0;
    lease::Token token = 0;
    lease::Span lease = 0;
    lease::Span remaining = 0;
    TACET_FIELDS(name, place, mode, epoch, token, lease, remaining);
  };

  std::vector<std::string> members;
  std::string self;
  std::uint64_t identity = 0;
  bool joined = false;
  std::vector<std::uint64_t> founders;
  lease::Token ceiling = 0;
  lease::Span lease = 0;
  std::vector<Vote> votes;
  TACET_FIELDS(members, self, identity, joined, founders, ceiling, lease, votes);
};

// Its members did not know each other's identities, so each gets one that all can work out from the
// addresses.
StateFile migrate(Version1 old) {
  StateFile state{
      .self = old.self,
      .stored = {
          {.identity = old.identity, .joined = old.joined, .ceiling = old.ceiling, .lease = old.lease}}};
  for (Version1::Vote& vote : old.votes) {
    state.stored.voter.votes.push_back({std::move(vote.name), vote.place, vote.mode, vote.epoch, vote.token,
                                        vote.lease, vote.remaining, /*kept=*/vote.remaining > vote.lease});
  }
  if (!old.joined) return state;
  const lease::Membership seats = lease::Membership::unformed(old.members);
  const auto identity_of = [all = join(addresses_in(seats))](const std::string& address) {
    return digest(address + " of " + all);
  };
  std::vector<std::uint64_t> identities;
  identities.reserve(seats.seats.size());
  for (const lease::Seat& seat : seats.seats) identities.push_back(identity_of(seat.address));
  state.stored.membership = seats.founded_by(identities);
  state.stored.voter.identity = identity_of(old.self);
  return state;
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
    const std::uint64_t version = in.number();
    if (version == 0 || version > state_version) {
      throw BadInput("it has version " + std::to_string(version) + ", and this agent reads up to version " +
                     std::to_string(state_version));
    }
    StateFile state = version == 1 ? migrate(wire::from_bytes<Version1>(in.rest()))
                                   : wire::from_bytes<StateFile>(in.rest());
    if (!in_range(state.stored)) throw BadInput("it is damaged: a number is out of range");
    return state;
  } catch (const PeerError& error) {
    throw BadInput(std::string("it is damaged: ") + error.what());
  }
}

}  // namespace tacet::lock
