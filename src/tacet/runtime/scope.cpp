#include "tacet/runtime/scope.hpp"

#include <algorithm>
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
  Phases::Setup setup{.self = static_cast<NodeId>(transport.rank()),
                      .size = static_cast<NodeId>(transport.size()),
                      .algorithm = options.algorithm};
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
    : machine_(setup_for(transport, options)),
      parent_(std::move(parent)),
      parent_hold_(parent_ ? std::optional(parent_->hold(nested_label)) : std::nullopt),
      channel_(transport),
      survey_seconds_(options.survey_time.count()),
      exceptions_at_start_(std::uncaught_exceptions()) {
  transport.declare("a Detector");
  machine_.greet(out_);
  act();
}

DetectorStatistics Scope::statistics() const {
  const Lock lock(mutex_);
  return statistics_;
}

std::uint64_t Scope::add_worker() {
  const Lock lock(mutex_);
  machine_.add_worker();
  return machine_.phase();
}

void Scope::remove_worker(Worker& worker) noexcept {
  const Lock lock(mutex_);
  try {
    hand_over(worker);
    machine_.remove_worker(!worker.resting || missed_verdict(worker));
    // An exception on its way out will tell the others the real cause.
    if (machine_.workers() == 0 && std::uncaught_exceptions() <= exceptions_at_start_) machine_.depart(out_);
    act();
  } catch (const std::exception& error) {
    transport().fail(error.what());
  }
}

void Scope::check_peer(Rank peer) const {
  check_rank(peer, transport().size());
  if (machine_.linked(static_cast<NodeId>(peer))) return;
  throw UsageError("rank " + std::to_string(peer) + " is not a declared neighbour of rank " +
                   std::to_string(transport().rank()) + ", and " + std::string(algorithm()) +
                   " can watch only the links that its waves take");
}

void Scope::wake_by_message(Worker& worker, Rank from, std::uint64_t count) {
  const Lock lock(mutex_);
  if (missed_verdict(worker)) throw UsageError("a message was received for a phase that has ended");
  machine_.wake_by_message(static_cast<NodeId>(from), count, out_);
  worker.resting = false;
  statistics_.basic_received += count;
  act();
}

void Scope::wake_by_hold(Worker& worker) {
  const Lock lock(mutex_);
  if (missed_verdict(worker)) throw UsageError("a worker cannot send before idle() has given it the verdict");
  machine_.wake_by_hold();
  worker.resting = false;
}

bool Scope::idle(Worker& worker) {
  const Lock lock(mutex_);
  if (!missed_verdict(worker)) {
    if (!worker.resting) {
      enter_phase();
      hand_over(worker);
      machine_.rest();
      worker.resting = true;
    }
    progress();
    if (!missed_verdict(worker)) return false;
  }
  ++worker.phase;
  worker.awaited_survey = 0;
  worker.resting = false;
  return true;
}

void Scope::poll(Worker& worker) {
  const Lock lock(mutex_);
  hand_over(worker);
  progress();
}

bool Scope::awaits_message() const {
  const Lock lock(mutex_);
  return drained_ && machine_.workers() == 1 && !machine_.held() && !machine_.can_advance() &&
         !(timer_.due && machine_.takes_timer()) && !survey_round_;
}

void Scope::pause(Idler& idler) const {
  // Another thread's release of a hold, or its verdict, does not wake this one.
  std::chrono::duration<double> limit = std::chrono::microseconds(200);
  if (awaits_message()) {
    limit = std::chrono::milliseconds(5);
  } else if (const Lock lock(mutex_); !drained_ || machine_.can_advance()) {
    limit = {};
  } else if (timer_.due && machine_.takes_timer()) {
    limit = std::clamp<decltype(limit)>(decltype(limit)(*timer_.due - transport().now()), {}, limit);
  }
  idler.pause(std::chrono::duration_cast<std::chrono::nanoseconds>(limit));
}

DetectorHold Scope::hold(std::string label) {
  const Lock lock(mutex_);
  enter_phase();
  machine_.hold(label);
  DetectorHold hold;
  hold.scope_ = weak_from_this();
  hold.label_ = std::move(label);
  return hold;
}

void Scope::release(const std::string& label) {
  const Lock lock(mutex_);
  machine_.release(label);
}

void Scope::hold_parent() {
  if (!parent_) return;
  const Lock lock(mutex_);
  enter_phase();
}

void Scope::enter_phase() {
  if (parent_ && !parent_hold_) parent_hold_ = parent_->hold(nested_label);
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

// Workers that ask at the same time share one survey.
void Scope::begin_survey(Worker& worker) {
  const Lock lock(mutex_);
  if (missed_verdict(worker)) return;
  worker.awaited_survey = surveys_finished_ + 1;
  if (survey_round_) return;
  hand_over(worker);
  machine_.begin_survey(out_);
  survey_round_ = {.end = transport().now() + survey_seconds_};
  act();
}

std::optional<StallReport> Scope::survey(Worker& worker) {
  const Lock lock(mutex_);
  if (worker.awaited_survey == 0 || missed_verdict(worker)) return std::nullopt;
  if (survey_round_) advance_survey(worker);
  if (surveys_finished_ < worker.awaited_survey) return std::nullopt;
  worker.awaited_survey = 0;
  return last_report_;
}

// The first round always takes its full time, which lets the messages that it counted arrive.
void Scope::advance_survey(Worker& worker) {
  const double now = transport().now();
  if (now < survey_round_->end && !(survey_round_->last && machine_.survey_answered())) return;
  if (survey_round_->last) {
    survey_round_.reset();
    last_report_ = machine_.finish_survey();
    ++surveys_finished_;
  } else {
    hand_over(worker);
    machine_.repeat_survey(out_);
    survey_round_ = {.end = now + survey_seconds_, .last = true};
    act();
  }
}

void Scope::hand_over(Worker& worker) {
  for (const Rank peer : worker.touched) {
    const auto [sent, received] = std::exchange(worker.tallies[peer], {});
    machine_.tally(static_cast<NodeId>(peer), sent, received, out_);
    statistics_.basic_sent += sent;
    statistics_.basic_received += received;
  }
  worker.touched.clear();
}

// Stops at a verdict, so that the program hears of it at once.
void Scope::progress() {
  try {
    const std::uint64_t phase = machine_.phase();
    machine_.advance(out_);
    act();
    if (machine_.is_leaf()) fire_timer();  // It has nothing to merge, so its report need not wait.
    if (machine_.phase() == phase) receive_all();
    fire_timer();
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
    machine_.on(static_cast<NodeId>(packet_.from), wire::from_bytes<Phases::Message>(packet_.data.bytes()),
                out_);
    act();
  }
}

void Scope::fire_timer() {
  if (!timer_.due || !machine_.takes_timer()) return;
  if (*timer_.due > 0 && transport().now() < *timer_.due) return;
  timer_.due.reset();
  machine_.on_timer(out_);
  act();
  const double now = transport().now();
  if (!timer_.first_fired) timer_.first_fired = now;
  timer_.rest_until = now + std::min((now - *timer_.first_fired) * rest_share, longest_rest_seconds);
}

// Carries out what the machine has asked for.
void Scope::act() {
  for (const auto& [to, message] : out_.sends) {
    frame_.clear();
    wire::encode(frame_, message);
    channel_.send(static_cast<Rank>(to), frame_);
    ++statistics_.control_messages;
    statistics_.control_bytes += frame_.size();
  }
  statistics_.waves += out_.wave_begun ? 1 : 0;
  for (const auto& [id, after] : out_.timers) {
    timer_.due.reset();
    if (after) timer_.due = *after == 0 ? timer_.rest_until : transport().now() + *after * tick_seconds;
  }
  if (out_.terminated) {
    timer_ = {};
    survey_round_.reset();
    parent_hold_.reset();
  }
  out_.clear();
}

}  // namespace tacet::runtime
