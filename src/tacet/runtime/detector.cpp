#include "tacet/runtime/detector.hpp"

#include <thread>
#include <utility>

#include "tacet/base/detail/names.hpp"
#include "tacet/base/error.hpp"
#include "tacet/protocol/termination/runnable.hpp"
#include "tacet/runtime/scope.hpp"

namespace tacet {

using runtime::Scope;

std::vector<std::string> detector_names() { return names_of(termination::runnable_algorithms()); }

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

Detector::Detector(std::shared_ptr<Scope> scope)
    : ranks_(static_cast<std::size_t>(scope->transport().size())),
      worker_(scope->add_worker()),
      scope_(std::move(scope)) {}

Detector& Detector::operator=(Detector&& other) noexcept {
  Detector old(std::move(other));
  std::swap(ranks_, old.ranks_);
  std::swap(worker_, old.worker_);
  std::swap(awaited_probe_, old.awaited_probe_);
  std::swap(scope_, old.scope_);
  return *this;
}

Detector::~Detector() {
  if (scope_) scope_->remove_worker(worker_);
}

void Detector::first_sent(Rank to, std::uint64_t count) { scope_->sent(worker_, to, count); }

void Detector::first_received(Rank from, std::uint64_t count) { scope_->received(worker_, from, count); }

// With more ranks than cores, a loop that only polls would keep the core from ranks that have work.
bool Detector::idle() {
  constexpr std::uint32_t polls_between_yields = 1024;
  empty_polls_ = worker_.resting() ? empty_polls_ + 1 : 1;
  if (empty_polls_ % polls_between_yields == 0) std::this_thread::yield();
  if (!scope_->idle(worker_)) return false;
  awaited_probe_ = 0;
  return true;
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
  bool probing = false;
  for (Idler idler(transport());;) {
    if (serve && serve()) {
      idler.reset();
      poll();
    } else if (idle()) {
      return std::nullopt;
    } else {
      pause(idler);
    }
    if (probing) {
      if (auto report = survey()) return report;
    } else if (transport().now() >= deadline) {
      begin_survey();
      probing = true;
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
  return Detector(scope_);
}

Transport& Detector::transport() const { return scope_->transport(); }

std::string_view Detector::algorithm() const { return scope_->algorithm(); }

DetectorStatistics Detector::statistics() const { return scope_->statistics(); }

void Detector::poll() { scope_->poll(worker_); }

bool Detector::awaits_message() const { return scope_->awaits_message(); }

void Detector::pause(Idler& idler) const { scope_->pause(idler); }

void Detector::begin_survey() { awaited_probe_ = scope_->begin_probe(worker_); }

std::optional<StallReport> Detector::survey() {
  if (awaited_probe_ == 0) return std::nullopt;
  auto report = scope_->probe_report(worker_, awaited_probe_);
  if (report) awaited_probe_ = 0;
  return report;
}

}  // namespace tacet
