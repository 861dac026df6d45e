#include "tacet/check/space.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <utility>

#include "tacet/base/error.hpp"
#include "tacet/check/encoding.hpp"

namespace tacet::check {
namespace {

constexpr std::uint32_t most_pieces = 1U << 24U;
constexpr std::size_t most_events = 64;
constexpr std::size_t table_bytes_per_entry = 256;  // A rough share of the hash tables and their old copies.

Serial serial_for(std::size_t number) {
  if (number >= most_pieces) throw std::bad_alloc();
  const wire::Bytes code = wire::to_bytes(number);
  Serial serial{.number = static_cast<std::uint32_t>(number),
                .code_size = static_cast<std::uint8_t>(code.size())};
  std::memcpy(serial.code.data(), code.data(), code.size());
  return serial;
}

// States are our own bytes, so this needs none of wire::Reader's checks.
std::uint32_t read_serial(const char*& at) {
  std::uint32_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(*at++);
    number |= (byte & 0x7fU) << shift;
    if (byte < 0x80) return number;
  }
}

char* write_serial(char* at, const Serial& serial) {
  std::memcpy(at, serial.code.data(), serial.code.size());
  return at + serial.code_size;
}

}  // namespace

Space::Space(std::vector<Process*> processes, Options options)
    : processes_(std::move(processes)), options_(options), locals_(processes_.size()) {
  ensure(!processes_.empty() && processes_.size() <= most_nodes, "the checker has from 1 to 64 nodes");
  for (const std::string_view kind : processes_[0]->message_kinds()) event(kind);
}

template <class Piece>
Piece& Space::admit(Pieces<Piece>& pieces, std::string content, Piece piece) {
  piece.serial = serial_for(pieces.by_content.size());
  memory_ += sizeof piece + (2 * content.size()) + table_bytes_per_entry;
  Piece& kept = pieces.by_content.emplace(std::move(content), std::move(piece)).first->second;
  pieces.by_number.push_back(&kept);
  return kept;
}

const Local* Space::intern(NodeId node, const RoleBytes& role) {
  Local local{.node = node, .role = role, .machine = processes_[node]->save()};
  std::string content = std::string(as_text(local.machine)).append(role.data(), role.size());
  Pieces<Local>& locals = locals_[node];
  if (const auto found = locals.by_content.find(content); found != locals.by_content.end())
    return &found->second;
  processes_[node]->visit_stamps(collect_stamps(local.stamps));
  return &admit(locals, std::move(content), std::move(local));
}

const Envelope* Space::intern(Envelope envelope) {
  std::string content = fmt::format("{} {} {} {} {}", envelope.from, envelope.to, envelope.mark,
                                    envelope.basic, as_text(envelope.body));
  if (const auto found = envelopes_.by_content.find(content); found != envelopes_.by_content.end()) {
    return &found->second;
  }
  envelope.stamps = 0;
  envelope.codec->visit_stamps(envelope.body, collect_stamps(envelope.stamps));
  const std::string text = text_of(envelope);
  const std::string kind = text.substr(0, text.find(' '));
  envelope.event = event(kind);
  // Renumbering changes a message but not its kind, so on an unordered link it is each kind that is served
  // fairly.
  const std::uint32_t link = (envelope.from * most_nodes) + envelope.to;
  const std::string duty = fmt::format("{} {}", link, options_.fifo ? "" : kind);
  envelope.duty = duties_.try_emplace(duty, first_delivery_duty + duties_.size()).first->second;
  envelope.queue = options_.fifo ? link : envelopes_.by_content.size();
  return &admit(envelopes_, std::move(content), std::move(envelope));
}

std::string Space::text_of(const Envelope& envelope) {
  if (!envelope.basic) return envelope.codec->describe(envelope.body);
  return envelope.body.empty() ? "basic" : "basic tag=" + envelope.codec->describe(envelope.body);
}

std::uint64_t Space::event(std::string_view name) {
  const std::size_t index = std::ranges::find(events_, name) - events_.begin();
  if (index == most_events) return 0;
  if (index == events_.size()) events_.emplace_back(name);
  return std::uint64_t{1} << index;
}

std::vector<std::string> Space::events() {
  const std::scoped_lock lock(mutex_);
  return events_;
}

const Transition& Space::learn(const Local& local, std::uint64_t key,
                               const std::function<void(Transition&)>& work_out) {
  const std::scoped_lock lock(mutex_);
  if (const Transition* known = transition_memo_.find(key)) return *known;
  Transition transition{.next = &local, .previous = &local};
  processes_[local.node]->load(local.machine);
  try {
    work_out(transition);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const Unsearchable& limit) {
    transition.fault = {Verdict::incomplete, limit.what()};
  } catch (const std::exception& error) {
    transition.fault = {Verdict::violation, error.what()};
  }
  for (const Envelope* sent : transition.sends) transition.events |= sent->event;
  transition.ignores = transition.consumed != nullptr && !transition.consumed->basic &&
                       transition.next == &local && transition.sends.empty() && transition.facts == 0 &&
                       transition.fault.verdict == Verdict::ok;
  if (transition.ignores) has_ignored_ = true;
  memory_ += sizeof transition + table_bytes_per_entry;
  const Transition& kept = transitions_.emplace_back(std::move(transition));
  transition_memo_.add(key, &kept);
  return kept;
}

void Space::inspect(const Local& local, const std::function<void()>& look) {
  const std::scoped_lock lock(mutex_);
  processes_[local.node]->load(local.machine);
  look();
}

void Space::unpack(std::string_view state, World& world) const {
  const char* at = state.data();
  world.counters = read_serial(at);
  world.nodes.clear();
  for (const Pieces<Local>& locals : locals_) world.nodes.push_back(locals.by_number[read_serial(at)]);
  world.flight.clear();
  while (at != state.data() + state.size()) world.flight.push_back(envelopes_.by_number[read_serial(at)]);
}

std::string_view Space::pack(World& world, std::string& buffer) {
  if (options_.stamp_gap != 0) renumber(world);
  const std::size_t room = (2 + world.nodes.size() + world.flight.size()) * sizeof Serial::code;
  if (buffer.size() < room) buffer.resize(room);
  char* at = buffer.data();
  std::uint32_t counters = world.counters;
  for (; counters >= 0x80; counters >>= 7U) *at++ = static_cast<char>(counters | 0x80U);
  *at++ = static_cast<char>(counters);
  for (const Local* local : world.nodes) at = write_serial(at, local->serial);
  for (const Envelope* envelope : world.flight) at = write_serial(at, envelope->serial);
  return {buffer.data(), at};
}

StampVisitor Space::collect_stamps(std::uint64_t& stamps) const {
  if (options_.stamp_gap == 0) return [](Stamp& /*stamp*/) {};
  return [&stamps](Stamp& stamp) {
    if (stamp.value >= input_bits) throw Unsearchable("too many different stamps are alive to renumber them");
    stamps |= std::uint64_t{1} << stamp.value;
  };
}

// Closes up the values that no stamp has. Order is kept, and so is "one more than", which a gap of 2 denies.
void Space::renumber(World& world) {
  std::uint64_t used = 1;  // 0 stands for "no stamp yet", and stays.
  for (const Local* local : world.nodes) used |= local->stamps;
  for (const Envelope* envelope : world.flight) used |= envelope->stamps;
  std::uint64_t kept = 0;
  for (std::uint32_t shift = 0; shift < options_.stamp_gap; ++shift) kept |= used << shift;
  const std::uint64_t dropped = ~kept & (std::bit_floor(used) - 1);
  if (dropped == 0) return;
  for (const Local*& local : world.nodes) local = renumbered(locals_[local->node], local, dropped);
  thread_local std::vector<const Envelope*> before;
  before.swap(world.flight);
  world.flight.clear();
  for (const Envelope* envelope : before) world.send(renumbered(envelopes_, envelope, dropped));
}

template <class Piece>
const Piece* Space::renumbered(Pieces<Piece>& pieces, const Piece* piece, std::uint64_t dropped) {
  dropped &= (std::bit_floor(piece->stamps | 1U) * 2) - 1;
  if (dropped == 0) return piece;
  const std::uint64_t key = key_of(piece->serial, dropped);
  if (const Piece* known = pieces.renumbered.find(key)) return known;
  const std::scoped_lock lock(mutex_);
  const Piece* made = restamp(*piece, [dropped](Stamp& stamp) {
    stamp.value -= std::popcount(dropped & ((std::uint64_t{2} << stamp.value) - 1));
  });
  memory_ += table_bytes_per_entry;
  pieces.renumbered.add(key, made);
  if constexpr (std::is_same_v<Piece, Local>) renumberings_.push_back({piece, made, dropped});
  return made;
}

const Envelope* Space::renumbered(const Envelope& envelope, std::uint64_t dropped) {
  return renumbered(envelopes_, &envelope, dropped);
}

const Local* Space::restamp(const Local& local, const StampVisitor& visit) {
  processes_[local.node]->load(local.machine);
  processes_[local.node]->visit_stamps(visit);
  return intern(local.node, local.role);
}

const Envelope* Space::restamp(Envelope envelope, const StampVisitor& visit) {
  envelope.codec->visit_stamps(envelope.body, visit);
  return intern(std::move(envelope));
}

}  // namespace tacet::check
