#include "tacet/runtime/detector.hpp"

#include <thread>
#include <utility>

#include "tacet/base/error.hpp"
#include "tacet/runtime/scope.hpp"

namespace tacet {

using runtime::Scope;

std::vector<std::string> detector_names() {
  std::vector<std::string> names;
  for (const auto& runnable : termination::runnable_algorithms()) names.emplace_back(runnable.info.name);
  return names;
}

DetectorHold& DetectorHold::operator=(DetectorHold&& other) noexcept {
  if (this != &other) {
    release();
    scope_ = std::move(other.scope_);
    label_ = std::move(other.label_);
  }
  return *this;
}

void DetectorHold::release() noexcept {
  if (const auto scope = std::exchange(scope_, {}).lock()) scope->release(label_);
}

Detector::Detector(Transport& transport, const DetectorOptions& options)
    : Detector(std::make_shared<Scope>(transport, options, nullptr)) {}

Detector::Detector(std::shared_ptr<Scope> scope, std::uint64_t phase)
    : ranks_(static_cast<std::size_t>(scope->transport().size())),
      worker_{.tallies = std::vector<runtime::Worker::Tally>(ranks_), .phase = phase},
      scope_(std::move(scope)) {}

Detector& Detector::operator=(Detector&& other) noexcept {
  Detector old(std::move(other));
  std::swap(ranks_, old.ranks_);
  std::swap(worker_, old.worker_);
  std::swap(scope_, old.scope_);
  return *this;
}

Detector::~Detector() {
  if (scope_) scope_->remove_worker(worker_);
}

// The first message to or from a rank since the worker last rested gets every check, so the rest need none.
void Detector::first_sent(Rank to, std::uint64_t count) {
  scope_->check_peer(to);
  if (count == 0) return;
  if (worker_.resting) {
    scope_->wake_by_hold(worker_);
  } else {
    scope_->hold_parent();
  }
  touch(to).sent = count;
}

void Detector::first_received(Rank from, std::uint64_t count) {
  scope_->check_peer(from);
  if (count == 0) return;
  if (worker_.resting) {
    scope_->wake_by_message(worker_, from, count);
  } else {
    scope_->hold_parent();
    touch(from).received = count;
  }
}

runtime::Worker::Tally& Detector::touch(Rank peer) {
  auto& tally = worker_.tallies[peer];
  if (tally.sent == 0 && tally.received == 0) worker_.touched.push_back(peer);
  return tally;
}

// With more ranks than cores, a loop that only polls would keep the core from ranks that have work.
bool Detector::idle() {
  constexpr std::uint32_t polls_between_yields = 1024;
  empty_polls_ = worker_.resting ? empty_polls_ + 1 : 1;
  if (empty_polls_ % polls_between_yields == 0) std::this_thread::yield();
  return scope_->idle(worker_);
}

void Detector::wait(const std::function<bool()>& serve) {
  for (Idler idler(transport());;) {
    if (serve && serve()) {
      idler.reset();
    } else if (idle()) {
      return;
    } else {
      pause(idler);
    }
  }
}

std::optional<StallReport> Detector::wait_for(std::chrono::duration<double> timeout,
                                              const std::function<bool()>& serve) {
  const double deadline = transport().now() + timeout.count();
  bool surveying = false;
  for (Idler idler(transport());;) {
    if (serve && serve()) {
      idler.reset();
      poll();
    } else if (idle()) {
      return std::nullopt;
    } else {
      pause(idler);
    }
    if (surveying) {
      if (auto report = survey()) return report;
    } else if (transport().now() >= deadline) {
      begin_survey();
      surveying = true;
    }
  }
}

Detector::Hold Detector::hold(std::string label) { return scope_->hold(std::move(label)); }

void Detector::contribute_number(Reduce reduce, std::uint32_t slot, termination::Number value) {
  scope_->contribute(reduce, slot, value);
}

std::optional<termination::Number> Detector::result_number(Reduce reduce, std::uint32_t slot) const {
  return scope_->result(reduce, slot);
}

Detector Detector::nested(const DetectorOptions& options) {
  return Detector(std::make_shared<Scope>(transport(), options, scope_));
}

Detector Detector::worker() {
  if (!transport().allows_threads()) {
    throw UsageError("worker threads need MPI_Init_thread with MPI_THREAD_MULTIPLE");
  }
  return Detector(scope_, scope_->add_worker());
}

Transport& Detector::transport() const { return scope_->transport(); }

std::string_view Detector::algorithm() const { return scope_->algorithm(); }

DetectorStatistics Detector::statistics() const { return scope_->statistics(); }

void Detector::poll() { scope_->poll(worker_); }

bool Detector::awaits_message() const { return scope_->awaits_message(); }

void Detector::pause(Idler& idler) const { scope_->pause(idler); }

void Detector::begin_survey() { scope_->begin_survey(worker_); }

std::optional<StallReport> Detector::survey() { return scope_->survey(worker_); }

}  // namespace tacet
