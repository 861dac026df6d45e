#include "tacet/check/space.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <utility>

#include "tacet/check/store.hpp"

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

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string_view as_text(const Globals& globals) {
  static_assert(std::has_unique_object_representations_v<Globals>);
  return as_text(std::as_bytes(std::span(&globals, 1)));
}

}  // namespace

std::vector<NodeId> members(NodeMask mask) {
  std::vector<NodeId> nodes;
  for (; mask != 0; mask &= mask - 1) nodes.push_back(std::countr_zero(mask));
  return nodes;
}

Space::Space(Layout layout, std::unique_ptr<Rules> rules)
    : layout_(std::move(layout)), rules_(std::move(rules)), locals_(layout_.size()) {
  ensure(layout_.size() >= 1 && layout_.size() <= most_nodes, "the checker has from 1 to 64 nodes");
  const std::vector<std::string> own_events = rules_->events();
  for (const std::string_view kind : layout_.algorithm.type->kinds) {
    if (events_.size() + own_events.size() < most_events) event(kind);
  }
  first_own_event_ = events_.size();
  required_events_ = rules_->required_events();
  events_.insert(events_.end(), own_events.begin(), own_events.end());
  origin_.ledger = intern(Globals{});
  const std::vector<NodeMask> neighbours = neighbours_in(layout_.graph);
  for (NodeId node = 0; node < layout_.size(); ++node) {
    AnyMachine& machine = new_machines_.emplace_back(layout_.algorithm.make(site_of(node, neighbours[node])));
    origin_.nodes.push_back(intern(
        node, machine, {.links = neighbours[node], .life = handlers().start ? Life::unstarted : Life::up}));
  }
}

template <class Piece>
Piece& Space::admit(Pieces<Piece>& pieces, std::string content, Piece piece) {
  piece.serial = serial_for(pieces.by_content.size());
  memory_ += sizeof piece + (2 * content.size()) + table_bytes_per_entry;
  Piece& kept = pieces.by_content.emplace(std::move(content), std::move(piece)).first->second;
  pieces.by_number.push_back(&kept);
  return kept;
}

const Local* Space::intern(NodeId node, AnyMachine& machine, Surroundings around) {
  thread_local wire::Bytes bytes;
  bytes.clear();
  machine.save(bytes);
  const auto machine_size = static_cast<std::ptrdiff_t>(bytes.size());
  bytes.insert(bytes.end(), around.record.bytes.begin(), around.record.bytes.end());
  wire::encode(bytes, std::tie(around.links, around.timers, around.life, around.disk, around.writing));
  std::string content(as_text(bytes));
  Pieces<Local>& locals = locals_[node];
  if (const auto found = locals.by_content.find(content); found != locals.by_content.end())
    return &found->second;

  Local local{std::move(around)};
  local.node = node;
  local.machine.assign(bytes.begin(), bytes.begin() + machine_size);
  if (layout_.forever()) visit_stamps(machine, local, collect_stamps(local.stamps));
  local.summary = rules_->summarize(machine, site_of(node, local.links));
  if (local.summary) memory_ += (4 * content.size()) + table_bytes_per_entry;
  return &admit(locals, std::move(content), std::move(local));
}

const Envelope* Space::intern(Envelope envelope) {
  std::string content(
      as_text(wire::to_bytes(std::tie(envelope.from, envelope.to, envelope.mark, envelope.basic))));
  content += as_text(envelope.body);
  if (const auto found = envelopes_.by_content.find(content); found != envelopes_.by_content.end()) {
    return &found->second;
  }
  const MachineType& type = *layout_.algorithm.type;
  envelope.stamps = 0;
  if (layout_.forever()) {
    (envelope.tag != nullptr ? *envelope.tag : type.messages)
        .visit_stamps(envelope.body, collect_stamps(envelope.stamps));
  }
  std::string_view kind = "basic";
  if (envelope.tag == nullptr) {
    kind = type.kinds[MachineType::kind_of(envelope.body)];
    envelope.text = new_machines_[envelope.from].describe_message(envelope.body);
  } else {
    envelope.text = envelope.body.empty() ? "basic" : "basic tag=" + envelope.tag->describe(envelope.body);
  }
  envelope.event = event(kind);
  // Renumbering changes a message but not its kind, so on an unordered link it is each kind that is served
  // fairly.
  const std::uint32_t link = (envelope.from * most_nodes) + envelope.to;
  const std::string served = fmt::format("{} {}", link, layout_.fifo ? "" : kind);
  envelope.fairness = classes_.try_emplace(served, first_delivery_class + classes_.size()).first->second;
  envelope.queue = layout_.fifo ? link : envelopes_.by_content.size();
  return &admit(envelopes_, std::move(content), std::move(envelope));
}

const Ledger* Space::intern(const Globals& globals) {
  std::unique_lock lock(mutex_, std::defer_lock);
  // Ledgers with one hash take the keys after it.
  for (std::uint64_t key = std::uint64_t{Store::hash(as_text(globals))} << 16U;;) {
    if (const Ledger* known = ledgers_by_hash_.find(key)) {
      if (as_text(*known) == as_text(globals)) return known;
      ++key;
    } else if (!lock) {
      lock.lock();
    } else {
      const Ledger* kept = &ledgers_.emplace_back(Ledger{globals, serial_for(ledgers_.size())});
      memory_ += sizeof(Ledger) + table_bytes_per_entry;
      ledgers_by_number_.push_back(kept);
      ledgers_by_hash_.add(key, kept);
      return kept;
    }
  }
}

std::uint64_t Space::event(std::string_view name) {
  // A note or a message must not stand in for a `sometimes` of the same name.
  const auto is_required = [&](std::size_t i) {
    return i >= first_own_event_ && i < first_own_event_ + required_events_;
  };
  std::size_t index = 0;
  while (index < events_.size() && (events_[index] != name || is_required(index))) ++index;
  if (index == most_events) return 0;
  if (index == events_.size()) events_.emplace_back(name);
  return std::uint64_t{1} << index;
}

std::vector<std::string> Space::events() {
  const std::scoped_lock lock(mutex_);
  return events_;
}

// Starting afresh means that a member left out of TACET_FIELDS cannot leak from one schedule to another.
AnyMachine Space::load(const Local& local) const {
  AnyMachine machine = new_machines_[local.node];
  wire::Reader in(local.machine);
  machine.load(in);
  return machine;
}

const Transition& Space::learn(const Local& local, std::uint64_t key, const Action& action) {
  const std::scoped_lock lock(mutex_);
  if (const Transition* known = transition_memo_.find(key)) return *known;
  AnyMachine machine = load(local);
  const Transition& kept = transitions_.emplace_back(work_out(local, machine, action));
  if (kept.ignores) has_ignored_ = true;
  memory_ += sizeof kept + table_bytes_per_entry;
  transition_memo_.add(key, &kept);
  return kept;
}

void Space::inspect(const Local& local, const std::function<void(const AnyMachine&, const Site&)>& look) {
  const std::scoped_lock lock(mutex_);
  look(load(local), site_of(local.node, local.links));
}

void Space::unpack(std::string_view bytes, State& state) const {
  const char* at = bytes.data();
  state.ledger = ledgers_by_number_[read_serial(at)];
  state.nodes.clear();
  for (const Pieces<Local>& locals : locals_) state.nodes.push_back(locals.by_number[read_serial(at)]);
  state.flight.clear();
  while (at != bytes.data() + bytes.size()) state.flight.push_back(envelopes_.by_number[read_serial(at)]);
}

StampVisitor Space::collect_stamps(std::uint64_t& stamps) const {
  return [&stamps](Stamp& stamp) {
    if (stamp.value >= key_bits) throw Unsearchable("too many different stamps are alive to renumber them");
    stamps |= std::uint64_t{1} << stamp.value;
  };
}

void Space::visit_stamps(AnyMachine& machine, Surroundings& around, const StampVisitor& visit) const {
  machine.visit_parts(visit);
  const Codec& stored = layout_.algorithm.type->stored;
  if (around.disk) stored.visit_stamps(*around.disk, visit);
  for (wire::Bytes& write : around.writing) stored.visit_stamps(write, visit);
}

// Order is kept, and so is "one more than", which a gap of 2 denies.
std::uint64_t Space::renumber(State& state) {
  std::uint64_t used = 1;  // 0 stands for "no stamp yet", and stays.
  for (const Local* local : state.nodes) used |= local->stamps;
  for (const Envelope* envelope : state.flight) used |= envelope->stamps;
  std::uint64_t kept = 0;
  for (std::uint32_t shift = 0; shift < layout_.stamp_gap; ++shift) kept |= used << shift;
  const std::uint64_t dropped = ~kept & (std::bit_floor(used) - 1);
  if (dropped == 0) return 0;

  for (const Local*& local : state.nodes) local = renumbered(locals_[local->node], local, dropped);
  thread_local std::vector<const Envelope*> before;
  before.swap(state.flight);
  state.flight.clear();
  for (const Envelope* envelope : before) state.send(renumbered(envelopes_, envelope, dropped));
  return dropped;
}

StampVisitor Space::closing_up(std::uint64_t dropped) {
  return [dropped](Stamp& stamp) {
    stamp.value -= std::popcount(dropped & ((std::uint64_t{2} << stamp.value) - 1));
  };
}

template <class Piece>
const Piece* Space::renumbered(Pieces<Piece>& pieces, const Piece* piece, std::uint64_t dropped) {
  dropped &= (std::bit_floor(piece->stamps | 1U) * 2) - 1;
  if (dropped == 0) return piece;
  const std::uint64_t key = key_of(piece->serial, dropped);
  if (const Piece* known = pieces.renumbered.find(key)) return known;

  const std::scoped_lock lock(mutex_);
  const Piece* made = restamp(*piece, closing_up(dropped));
  memory_ += table_bytes_per_entry;
  pieces.renumbered.add(key, made);
  if constexpr (std::is_same_v<Piece, Local>) renumberings_.push_back({piece, made, dropped});
  return made;
}

const Envelope* Space::renumbered(const Envelope& envelope, std::uint64_t dropped) {
  return renumbered(envelopes_, &envelope, dropped);
}

const Local* Space::restamp(const Local& local, const StampVisitor& visit) {
  AnyMachine machine = load(local);
  Surroundings around = static_cast<const Surroundings&>(local);
  visit_stamps(machine, around, visit);
  return intern(local.node, machine, std::move(around));
}

const Envelope* Space::restamp(Envelope envelope, const StampVisitor& visit) {
  (envelope.tag != nullptr ? *envelope.tag : layout_.algorithm.type->messages)
      .visit_stamps(envelope.body, visit);
  return intern(std::move(envelope));
}

}  // namespace tacet::check
