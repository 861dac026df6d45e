#include "tacet/check/search.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <new>
#include <stdexcept>
#include <thread>
#include <utility>

#include "tacet/base/cores.hpp"
#include "tacet/check/cycles.hpp"
#include "tacet/check/store.hpp"

namespace tacet::check {

namespace {

constexpr std::size_t batch_moves = 96;                 // Enough to overlap the cache misses of their probes.
constexpr std::size_t parallel_stretches = 8;           // A smaller level is not worth starting threads for.
constexpr std::size_t headroom_per_thread = 1U << 13U;  // Slots for the batch that a thread has in hand.

struct Culprit {
  Finding finding;
  StateRef state = 0;
  std::optional<std::size_t> move;  // Unset if the state itself is at fault.
};

struct alignas(64) Worker {
  Store::Writer writer;
  Stretch todo;
  Moves moves;
  std::vector<std::pair<StateRef, std::size_t>> parents;  // Each state of the batch, and where its moves end.
  std::vector<std::uint32_t> hashes;
  std::uint64_t events = 0;
};

class Search {
 public:
  Search(const Model& model, const Budget& budget)
      : model_(model),
        budget_(budget),
        memory_limit_(std::min(budget.memory_bytes, Store::max_memory)),
        workers_(budget.threads != 0 ? budget.threads : usable_cores()) {}

  Result run() {
    try {
      explore();
    } catch (const std::bad_alloc&) {
      give_up("the machine ran out of memory");
    }
    if (culprit_) {
      result_.finding = culprit_->finding;
      result_.counterexample = run_to(culprit_->state);
      if (culprit_->move) take(result_.counterexample, *culprit_->move);
    }
    if (result_.finding.verdict != Verdict::incomplete && result_.reduction_held) review();
    if (result_.finding.verdict == Verdict::ok) result_.sample = run_to(stretches_.back().begin);
    result_.tally = tally();
    sort_events();
    return std::move(result_);
  }

 private:
  void review() {
    const Review doubt = model_.review(result_.finding.verdict, transitions_, events());
    if (doubt.finding.verdict == Verdict::ok) return;
    result_.finding = doubt.finding;
    result_.counterexample = {};
    for (const std::size_t move : doubt.moves) take(result_.counterexample, move);
  }

  void explore() {
    const std::string initial = model_.initial();
    make_room();
    store_.insert(initial, Store::hash(initial), 0, workers_[0].writer);
    states_ = 1;
    // Cycles are sought as the space grows, so that a livelock shows without the whole of it.
    constexpr std::uint64_t growth = 8;
    std::uint64_t next_cycle_search = 1U << 12U;
    for (;; ++depth_) {
      const std::size_t begin = stretches_.size();
      for (Worker& worker : workers_) worker.writer.collect(stretches_);
      if (begin == stretches_.size()) break;
      const std::uint64_t expanded = states_;
      expand_level(begin);
      if (culprit_ || stopped_) return;
      if (expanded >= next_cycle_search) {
        next_cycle_search = expanded * growth;
        if (model_.has_cycles()) seek_cycle(/*complete=*/false);
        if (stopped_) return;
      }
    }
    --depth_;
    if (model_.has_cycles()) seek_cycle(/*complete=*/true);
    if (!stopped_) result_.reduction_held = model_.confirm_reduction([this] { return within_budget(); });
  }

  void expand_level(std::size_t begin) {
    next_stretch_ = begin;
    const bool parallel = stretches_.size() - begin >= parallel_stretches;
    const auto unfinished = [](const Worker& worker) { return worker.todo.begin != worker.todo.end; };
    while (!stopped_ && (next_stretch_ < stretches_.size() || std::ranges::any_of(workers_, unfinished))) {
      make_room();
      {
        std::vector<std::jthread> threads;
        for (std::size_t i = 1; parallel && i < workers_.size(); ++i) {
          threads.emplace_back([this, i] { work(workers_[i]); });
        }
        work(workers_[0]);
      }
      if (error_) std::rethrow_exception(error_);
    }
  }

  bool crowded() const { return states_ + (workers_.size() * headroom_per_thread) > store_.slots() / 4 * 3; }

  void make_room() {
    while (crowded()) {
      if (states_ > 0 && !affordable(2 * store_.table_memory())) return;
      store_.grow();
    }
  }

  // Expands states until the level ends, the table must grow or the search stops.
  void work(Worker& worker) noexcept {
    try {
      while (!stopped_ && !crowded()) {
        if (worker.todo.begin == worker.todo.end) {
          const std::size_t index = next_stretch_++;
          if (index >= stretches_.size() || !within_budget()) return;
          worker.todo = stretches_[index];
          if (&worker == workers_.data() && budget_.progress) budget_.progress(tally());
        }
        expand_batch(worker);
        store_batch(worker);
      }
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      error_ = std::current_exception();
      stopped_ = true;
    }
  }

  void expand_batch(Worker& worker) {
    Moves& moves = worker.moves;
    moves.clear();
    worker.parents.clear();
    while (worker.todo.begin != worker.todo.end && moves.size() < batch_moves && !moves.state_fault()) {
      const StateRef state = worker.todo.begin;
      worker.todo.begin = store_.after(state);
      model_.expand(store_.state(state), moves);
      worker.parents.emplace_back(state, moves.size());
      if (const auto& fault = moves.state_fault()) report({*fault, state, std::nullopt});
    }
    if (moves.size() > headroom_per_thread) throw std::length_error("a state has too many moves to search");
    worker.events |= moves.events();
    transitions_ += moves.size();
  }

  void store_batch(Worker& worker) {
    const Moves& moves = worker.moves;
    worker.hashes.resize(moves.size());
    for (std::size_t move = 0; move < moves.size(); ++move) {
      worker.hashes[move] = Store::hash(moves.next(move));
      store_.prefetch_slot(worker.hashes[move]);
    }
    for (const std::uint32_t hash : worker.hashes) store_.prefetch_state(hash);
    std::uint64_t added = 0;
    std::size_t first = 0;
    for (const auto& [parent, end] : worker.parents) {
      for (std::size_t move = first; move < end; ++move) {
        if (const Finding* fault = moves.fault(move)) {
          report({*fault, parent, move - first});
        } else if (store_.insert(moves.next(move), worker.hashes[move], parent, worker.writer)) {
          ++added;
        }
      }
      first = end;
    }
    states_ += added;
  }

  // The level is finished even so: a faulty state in it is one step nearer than a faulty move from it,
  // and the count of states then does not depend on the threads.
  void report(Culprit culprit) {
    const auto rank = [](const Culprit& one) { return std::pair(one.move.has_value(), one.finding.verdict); };
    const std::scoped_lock lock(mutex_);
    if (!culprit_ || rank(culprit) < rank(*culprit_)) culprit_ = std::move(culprit);
  }

  void give_up(std::string why) {
    const std::scoped_lock lock(mutex_);
    result_.finding = {Verdict::incomplete, std::move(why)};
    result_.out_of_budget = true;
    stopped_ = true;
  }

  bool affordable(std::size_t more_bytes) {
    if (store_.memory() + model_.memory() + more_bytes > memory_limit_) give_up("the memory budget ran out");
    return !stopped_;
  }

  bool within_budget() {
    if (budget_.seconds > 0 && seconds() > budget_.seconds) give_up("the time budget ran out");
    if (budget_.cancelled && budget_.cancelled()) give_up("the search was cancelled");
    return affordable(0);
  }

  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }
  Tally tally() const {
    return {states_, transitions_, depth_, store_.memory() + model_.memory(), seconds()};
  }

  // Looks among the states expanded so far. The search keeps no edges, so they are made again.
  void seek_cycle(bool complete) {
    if (!affordable(StateGraph::memory_for(states_, transitions_) + (store_.table_memory() / 2))) return;
    std::vector<StateRef> refs;
    std::vector<std::uint32_t> numbers(store_.slots(), StateGraph::outside);
    for (const Stretch stretch : stretches_) {
      for (StateRef ref = stretch.begin; ref != stretch.end; ref = store_.after(ref)) {
        numbers[store_.slot_of(store_.state(ref))] = static_cast<std::uint32_t>(refs.size());
        refs.push_back(ref);
      }
    }
    StateGraph graph;
    graph.reserve(refs.size(), transitions_);
    Moves moves;
    for (const StateRef ref : refs) {
      if (graph.size() % headroom_per_thread == 0 && !within_budget()) return;
      moves.clear();
      model_.expand(store_.state(ref), moves);
      for (std::size_t move = 0; move < moves.size(); ++move) {
        graph.add_edge({numbers[store_.slot_of(moves.next(move))], moves.fairness(move)});
      }
      for (const FairnessClass fairness : moves.postponed()) graph.add_edge({StateGraph::outside, fairness});
      graph.finish_state(moves.goals());
    }
    if (const auto cycle = find_fair_cycle(graph, complete)) {
      result_.finding = {cycle->goal == held_back_goal ? Verdict::incomplete : Verdict::livelock,
                         model_.starved(cycle->goal)};
      Run& run = result_.counterexample = run_to(refs[cycle->start]);
      run.loop = run.steps.size();
      for (const std::size_t move : cycle->moves) take(run, move);
      stopped_ = true;
    }
  }

  Moves narrate_end_of(const Run& run) const {
    Moves moves(/*narrating=*/true);
    model_.expand(run.states.empty() ? model_.initial() : run.states.back(), moves);
    return moves;
  }

  void take(Run& run, std::size_t move) const {
    const Moves moves = narrate_end_of(run);
    if (move >= moves.size()) throw std::logic_error("the model gave different moves for the same state");
    run.steps.push_back(moves.step(move));
    run.states.emplace_back(moves.next(move));
  }

  Run run_to(StateRef last) const {
    std::vector<StateRef> path;
    for (StateRef ref = last; store_.parent(ref) != 0; ref = store_.parent(ref)) path.push_back(ref);
    std::ranges::reverse(path);
    Run run;
    for (const StateRef ref : path) {
      const Moves moves = narrate_end_of(run);
      std::size_t move = 0;
      while (move < moves.size() && (moves.next(move) != store_.state(ref) || moves.fault(move) != nullptr))
        ++move;
      take(run, move);
    }
    return run;
  }

  std::uint64_t events() const {
    std::uint64_t all = 0;
    for (const Worker& worker : workers_) all |= worker.events;
    return all;
  }

  void sort_events() {
    std::uint64_t events = this->events();
    for (std::string& name : model_.events()) {
      ((events & 1U) != 0 ? result_.seen : result_.unseen).push_back(std::move(name));
      events >>= 1U;
    }
  }

  const Model& model_;
  const Budget& budget_;
  std::size_t memory_limit_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Store store_;
  std::vector<Worker> workers_;
  std::vector<Stretch> stretches_;  // Every level so far, in order.
  std::uint32_t depth_ = 0;
  std::atomic<std::size_t> next_stretch_ = 0;
  std::atomic<std::uint64_t> states_ = 0;
  std::atomic<std::uint64_t> transitions_ = 0;
  std::atomic<bool> stopped_ = false;

  std::mutex mutex_;  // Guards what follows while workers run.
  std::optional<Culprit> culprit_;
  std::exception_ptr error_;
  Result result_;
};

}  // namespace

Result search(const Model& model, const Budget& budget) { return Search(model, budget).run(); }

}  // namespace tacet::check
