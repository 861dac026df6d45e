#include "tacet/runtime/scope.hpp"

#include <algorithm>
#include <bit>
#include <exception>
#include <utility>

#include "tacet/base/error.hpp"

namespace tacet::runtime {
namespace {

using termination::Phases;

// A tick is about one message delay.
constexpr double tick_seconds = 10e-6;
// After firing, the timer rests for this share of the phase so far. A short phase reports at once, a long one
// does not pay for every idle moment, and the verdict is late by a small share of either.
constexpr double rest_share = 1.0 / 32;
constexpr double longest_rest_seconds = 100e-6;
// So that a stream of control messages cannot keep a rank from its own.
constexpr int most_messages_per_poll = 256;
constexpr const char* nested_label = "a nested scope";

void check_rank(Rank rank, Rank size) {
  if (rank < 0 || rank >= size) throw_no_such_rank(rank, size);
}

Phases::Setup setup_for(const Transport& transport, const DetectorOptions& options) {
  Phases::Setup setup{.algorithm = options.algorithm};
  if (!options.neighbours) return setup;
  auto& neighbours = setup.neighbours.emplace();
  for (const Rank rank : *options.neighbours) {
    check_rank(rank, transport.size());
    if (rank != transport.rank()) neighbours.push_back(static_cast<NodeId>(rank));
  }
  std::sort(neighbours.begin(), neighbours.end());
  neighbours.erase(std::unique(neighbours.begin(), neighbours.end()), neighbours.end());
  return setup;
}

}  // namespace

Scope::Scope(Transport& transport, const DetectorOptions& options, std::shared_ptr<Scope> parent)
    : site_{.self = static_cast<NodeId>(transport.rank()), .size = static_cast<NodeId>(transport.size())},
      machine_(site_, setup_for(transport, options)),
      parent_(std::move(parent)),
      channel_(start(transport)),
      probe_seconds_(options.survey_time.count()),
      exceptions_at_start_(std::uncaught_exceptions()) {
  transport.declare("a Detector");
  act();
}

// The channel is opened after all that may refuse, so that a refusal leaves the ranks' channels in step.
Channel Scope::start(Transport& transport) {
  if (parent_) out_.parent = this;
  machine_.on_start(site_, out_);
  return Channel(transport);
}

void Scope::hold_parent() { parent_hold_ = parent_->hold(nested_label); }

DetectorStatistics Scope::statistics() const {
  const Lock lock(mutex_);
  return {.basic_sent = out_.basic_sent,
          .basic_received = out_.basic_received,
          .control_messages = control_messages_,
          .control_bytes = control_bytes_,
          .waves = out_.waves};
}

Scope::Worker Scope::add_worker() {
  const Lock lock(mutex_);
  return machine_.add_worker(site_);
}

void Scope::remove_worker(Worker& worker) noexcept {
  const Lock lock(mutex_);
  try {
    // An exception on its way out will tell the others the real cause.
    const bool unwinding = std::uncaught_exceptions() > exceptions_at_start_;
    machine_.remove_worker(site_, worker, /*silently=*/unwinding, out_);
    act();
  } catch (const std::exception& error) {
    transport().fail(error.what());
  }
}

NodeId Scope::node_of(Rank rank) const {
  check_rank(rank, static_cast<Rank>(site_.size));
  return static_cast<NodeId>(rank);
}

void Scope::sent(Worker& worker, Rank to, std::uint64_t count) {
  if (counts_alone(worker)) return machine_.sent(site_, worker, node_of(to), count, out_);
  const Lock lock(mutex_);
  machine_.sent(site_, worker, node_of(to), count, out_);
}

void Scope::received(Worker& worker, Rank from, std::uint64_t count) {
  if (counts_alone(worker)) return machine_.received(site_, worker, node_of(from), count, out_);
  const Lock lock(mutex_);
  machine_.received(site_, worker, node_of(from), count, out_);
  act();
}

bool Scope::idle(Worker& worker) {
  const Lock lock(mutex_);
  if (!machine_.missed_verdict(worker)) {
    machine_.rest(site_, worker, out_);
    progress();
  }
  return machine_.take_verdict(worker);
}

void Scope::poll(Worker& worker) {
  const Lock lock(mutex_);
  machine_.hand_over(site_, worker, out_);
  progress();
}

bool Scope::awaits_message() const {
  const Lock lock(mutex_);
  return drained_ && machine_.workers() == 1 && !machine_.held() && !machine_.can_advance() &&
         !timer_waits() && !probe_round_;
}

void Scope::pause(Idler& idler) const {
  // Another thread's release of a hold, or its verdict, does not wake this one.
  std::chrono::duration<double> limit = std::chrono::microseconds(200);
  if (awaits_message()) {
    limit = std::chrono::milliseconds(5);
  } else if (const Lock lock(mutex_); !drained_ || machine_.can_advance()) {
    limit = {};
  } else if (timer_waits()) {
    const decltype(limit) left(timers_.due(timers_.first()) - transport().now());
    limit = std::clamp(left, {}, limit);
  }
  idler.pause(std::chrono::duration_cast<std::chrono::nanoseconds>(limit));
}

DetectorHold Scope::hold(std::string label) {
  const Lock lock(mutex_);
  machine_.hold(label, out_);
  DetectorHold hold;
  hold.scope_ = weak_from_this();
  hold.label_ = std::move(label);
  return hold;
}

void Scope::release(const std::string& label) {
  const Lock lock(mutex_);
  machine_.release(label);
}

void Scope::contribute(Reduce reduce, std::uint32_t slot, termination::Number value) {
  const Lock lock(mutex_);
  machine_.contribute(reduce, slot, value);
}

std::optional<termination::Number> Scope::result(Reduce reduce, std::uint32_t slot) const {
  const Lock lock(mutex_);
  if (machine_.phase() == 0) throw UsageError("a reduction has no result until a phase has ended");
  return machine_.results().find(reduce, slot);
}

// Workers that ask at the same time share one probe.
std::uint64_t Scope::begin_probe(Worker& worker) {
  const Lock lock(mutex_);
  if (machine_.missed_verdict(worker)) return 0;
  if (!probe_round_) {
    machine_.hand_over(site_, worker, out_);
    machine_.begin_probe(site_, out_);
    probe_round_ = {.end = transport().now() + probe_seconds_};
    act();
  }
  return probes_finished_ + 1;
}

std::optional<StallReport> Scope::probe_report(Worker& worker, std::uint64_t probe) {
  const Lock lock(mutex_);
  if (machine_.missed_verdict(worker)) return std::nullopt;
  if (probe_round_) advance_probe(worker);
  if (probes_finished_ < probe) return std::nullopt;
  return last_report_;
}

// The first round always takes its full time, which lets the messages that it counted arrive.
void Scope::advance_probe(Worker& worker) {
  const double now = transport().now();
  if (now < probe_round_->end && !(probe_round_->last && machine_.probe_answered())) return;
  if (probe_round_->last) {
    probe_round_.reset();
    last_report_ = machine_.finish_probe();
    ++probes_finished_;
  } else {
    machine_.hand_over(site_, worker, out_);
    machine_.repeat_probe(site_, out_);
    probe_round_ = {.end = now + probe_seconds_, .last = true};
    act();
  }
}

// Stops at a verdict, so that the program hears of it at once.
void Scope::progress() {
  try {
    const std::uint64_t phase = machine_.phase();
    if (machine_.can_advance()) machine_.advance(site_, out_);
    act();
    if (machine_.is_leaf() && timer_waits()) fire_timer();  // It has nothing to merge, so need not wait.
    if (machine_.phase() == phase) receive_all();
    if (timer_waits()) fire_timer();
  } catch (const std::exception& error) {
    transport().fail(error.what());
    throw;
  }
}

void Scope::receive_all() {
  const std::uint64_t phase = machine_.phase();
  drained_ = false;
  for (int taken = 0; taken < most_messages_per_poll && machine_.phase() == phase; ++taken) {
    drained_ = !channel_.receive(packet_);
    if (drained_) return;
    machine_.on(site_, static_cast<NodeId>(packet_.from),
                wire::from_bytes<Phases::Message>(packet_.data.bytes()), out_);
    act();
  }
}

void Scope::fire_timer() {
  const TimerId id = timers_.first();
  if (timers_.due(id) > 0 && transport().now() < timers_.due(id)) return;
  timers_.cancel(id);
  machine_.on_timer(site_, id, out_);
  act();
  const double now = transport().now();
  if (!first_fired_) first_fired_ = now;
  rest_until_ = now + std::min((now - *first_fired_) * rest_share, longest_rest_seconds);
}

void Scope::carry_out() {
  for (const auto& [to, message] : out_.sends) {
    frame_.clear();
    wire::encode(frame_, message);
    channel_.send(static_cast<Rank>(to), frame_);
    ++control_messages_;
    control_bytes_ += frame_.size();
  }
  for (const auto& [id, after] : out_.timers) {
    timers_.cancel(id);
    if (after) timers_.set(id, *after == 0 ? rest_until_ : transport().now() + (*after * tick_seconds));
  }
  if (out_.phase_ended) {
    first_fired_.reset();
    rest_until_ = 0;
    probe_round_.reset();
  }
  out_.clear();
}

}  // namespace tacet::runtime
