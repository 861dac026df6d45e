#include "tacet/problem/phases/program.hpp"

#include <algorithm>

namespace tacet::problem::phases {
namespace {

// A nested scope's timers are numbered from here.
constexpr TimerId first_nested_timer = max_timers / 2;

Arguments by_worker(const Scope& scope, bool nested, std::uint32_t worker) {
  return {nested, scope.threads.size() > 1 ? std::optional(worker) : std::nullopt};
}

}  // namespace

std::string words_for(Verb verb, const Arguments& arguments) {
  std::string words(verbs.at(static_cast<std::size_t>(verb)));
  const std::string peer = std::to_string(arguments.peer);
  if (verb == Verb::send) words += " -> " + peer;
  if (verb == Verb::receive) words += " <- " + peer + " phase=" + std::to_string(arguments.phase);
  if (arguments.worker) words += " worker=" + std::to_string(*arguments.worker);
  return arguments.nested ? words + " nested" : words;
}

std::string_view to_text(Program::Life life) {
  return std::array{"running", "finished", "departed", "failed", "refused"}.at(
      static_cast<std::size_t>(life));
}

// The calls of one step, and the carrying out of what the detectors ask for.
class Program::Step final : private Phases::Parent {
 public:
  Step(Program& program, const Site& site) : program_(program), site_(site) { outs_[1].parent = this; }

  Phases::Out& out_of(bool nested) { return outs_[nested ? 1 : 0]; }
  Scope& scope(bool nested) { return nested ? program_.nested_ : program_.outer_; }

  // An error ends the program.
  void run(Out& out, const auto& act) {
    if (program_.life_ != Life::running) return;
    try {
      act();
      for (const bool nested : {true, false}) hear_verdict(nested);
      if (program_.outer_.phase == program_.plan_.phases) leave(Life::finished);
      for (const bool nested : {true, false}) relay(nested, out);
    } catch (const UsageError& error) {
      stop(Life::refused, error);
    } catch (const PeerError& error) {
      stop(Life::failed, error);
    }
  }

  void call(Verb verb, const Arguments& arguments, Out& out) {
    Scope& in = scope(arguments.nested);
    Phases& detector = in.detector;
    Phases::Out& effects = out_of(arguments.nested);
    const auto thread = in.threads.begin() + arguments.worker.value_or(0);
    in.just_ended = false;
    if (verb == Verb::rest || verb == Verb::poll || verb == Verb::quit) count_apart(in, *thread, effects);
    switch (verb) {
      case Verb::rest:
        catch_up(in, *thread);
        detector.contribute(Reduce::sum, 0, std::uint64_t{1});
        ++in.rests;
        thread->busy = false;
        if (in.holds > 0) out.note("resting but held");
        [[fallthrough]];
      case Verb::advance:
        detector.rest(site_, thread->worker, effects);
        return detector.advance(site_, effects);
      case Verb::send:
        catch_up(in, *thread);
        if (!std::exchange(thread->busy, true)) out.note("sent under a hold");
        count_sent(detector, thread->worker, arguments.peer, effects);
        return out.send(arguments.peer, Work{arguments.nested, in.phase});
      case Verb::receive:
        catch_up(in, *thread);
        if (!std::exchange(thread->busy, true)) {
          out.note("woken by a message");
        } else if (!program_.plan_.merges_receipts) {
          thread->uncounted.insert(std::ranges::upper_bound(thread->uncounted, arguments.peer),
                                   arguments.peer);
          return;
        }
        return count_received(detector, thread->worker, arguments.peer, effects);
      case Verb::hold:
        ++in.holds;
        return detector.hold("", effects);
      case Verb::release:
        --in.holds;
        return detector.release("");
      case Verb::poll:
        detector.hand_over(site_, thread->worker, effects);
        return detector.advance(site_, effects);
      case Verb::spawn:
        return in.threads.push_back({detector.add_worker(site_)});
      case Verb::quit:
        if (thread->owed_verdict) out.note("quit before its verdict");
        detector.remove_worker(site_, thread->worker, /*silently=*/false, effects);
        in.threads.erase(thread);
        return;
      case Verb::depart:
        return leave(Life::departed);
    }
  }

 private:
  void hold_parent() override { program_.outer_.detector.hold("nested", outs_[0]); }
  void release_parent() override { program_.outer_.detector.release("nested"); }

  // A thread learns of a verdict only when it next has something to do.
  static void catch_up(const Scope& in, Scope::Thread& thread) {
    ensure(in.detector.take_verdict(thread.worker) == std::exchange(thread.owed_verdict, false),
           "a worker gets each verdict once");
    ensure(thread.worker.phase() == in.phase && thread.worker.resting() != thread.busy,
           "a worker knows its phase, and whether it rests");
  }

  void count_sent(Phases& detector, termination::Worker& worker, NodeId to, Phases::Out& effects) const {
    if (!worker.sent_again(to, 1)) detector.sent(site_, worker, to, 1, effects);
  }
  void count_received(Phases& detector, termination::Worker& worker, NodeId from,
                      Phases::Out& effects) const {
    if (!worker.received_again(from, 1)) detector.received(site_, worker, from, 1, effects);
  }

  void count_apart(Scope& in, Scope::Thread& thread, Phases::Out& effects) const {
    for (const NodeId from : std::exchange(thread.uncounted, {})) {
      count_received(in.detector, thread.worker, from, effects);
      in.detector.hand_over(site_, thread.worker, effects);
    }
  }

  void hear_verdict(bool nested) {
    if (!out_of(nested).phase_ended) return;
    Scope& in = scope(nested);
    in.cut_short = program_.has_work(nested);
    ++in.phase;
    in.earlier_rests = std::exchange(in.rests, 0);
    in.just_ended = true;
    for (Scope::Thread& thread : in.threads) thread.busy = thread.owed_verdict = true;
  }

  // Destroys the detectors, the nested one first.
  void leave(Life life) {
    program_.life_ = life;
    for (const bool nested : {true, false}) {
      Scope& in = scope(nested);
      for (Scope::Thread& thread : in.threads) {
        in.detector.remove_worker(site_, thread.worker, !program_.plan_.greets, out_of(nested));
      }
    }
  }

  void stop(Life life, const std::exception& error) {
    program_.life_ = life;
    program_.error_ = error.what();
  }

  void relay(bool nested, Out& out) {
    Phases::Out& effects = out_of(nested);
    for (auto& [to, message] : effects.sends) out.send(to, Control{nested, std::move(message)});
    for (const std::string_view note : effects.notes) out.note(note);
    for (const auto& [id, after] : effects.timers) {
      ensure(!program_.plan_.nested || id < first_nested_timer, "a nested detector has at most 8 timers");
      out.change_timer({static_cast<TimerId>(nested ? first_nested_timer + id : id), after});
    }
  }

  Program& program_;
  const Site& site_;
  std::array<Phases::Out, 2> outs_;
};

Program::Program(const Site& site, Plan plan) : plan_(std::move(plan)) {
  outer_.detector = Phases(site, plan_.detector);
  while (outer_.threads.size() < plan_.workers) outer_.threads.push_back({outer_.detector.add_worker(site)});
  if (!plan_.nested) return;
  nested_.detector = Phases(site, plan_.detector);
  nested_.threads.push_back({nested_.detector.add_worker(site)});
}

// The nested phase with the number of the outer one runs inside it.
bool Program::in_use(bool nested) const {
  return life_ == Life::running && (!nested || (plan_.nested && nested_.phase == outer_.phase));
}

bool Program::has_work(bool nested) const {
  const Scope& in = scope(nested);
  return in.holds > 0 || std::ranges::any_of(in.threads, &Scope::Thread::busy) ||
         (!nested && plan_.nested && nested_.phase == outer_.phase);
}

bool Program::expects(const Work& work) const {
  return in_use(work.nested) && (plan_.one_tag || work.phase % 2 == scope(work.nested).phase % 2);
}

void Program::offer(const Site& site, Inputs<Program>& next) const {
  for (const bool nested : {false, true}) {
    if (in_use(nested)) offer_calls(site, nested, next);
  }
}

void Program::offer_calls(const Site& site, bool nested, Inputs<Program>& next) const {
  const Scope& in = scope(nested);
  const auto may = [&]<Verb verb>(const Call<verb>& call) {
    if (std::ranges::find(plan_.unused, verb) == plan_.unused.end()) next.may(call);
  };
  // The nested scope must be used while the outer one is still active.
  const bool nested_open = !nested && in_use(true);
  const bool may_stop = !nested_open || !nested_.just_ended;
  const bool held = in.holds > 0 || nested_open;

  if (in.detector.can_advance()) next.must(Call<Verb::advance>{{nested}});
  if (has_work(nested)) may(Call<Verb::hold>{{nested}});
  if (in.holds > 0) next.must(Call<Verb::release>{{nested}});
  for (std::uint32_t worker = 0; worker < in.threads.size(); ++worker) {
    Arguments arguments = by_worker(in, nested, worker);
    const bool busy = in.threads[worker].busy;
    if (busy && may_stop) next.must(Call<Verb::rest>{arguments});
    if (busy && !nested) may(Call<Verb::poll>{arguments});
    if (in.threads.size() > 1 && may_stop) may(Call<Verb::quit>{arguments});
    for (; arguments.peer < site.size && (busy || held); ++arguments.peer) may(Call<Verb::send>{arguments});
  }
  if (nested) return;
  if (has_work(false)) may(Call<Verb::spawn>{});
  may(Call<Verb::depart>{});
}

void Program::offer_receipts(NodeId from, const Work& work, Inputs<Program>& next) const {
  const Scope& in = scope(work.nested);
  for (std::uint32_t worker = 0; worker < in.threads.size() && expects(work); ++worker) {
    next.must(
        Call<Verb::receive>{{work.nested, by_worker(in, work.nested, worker).worker, from, work.phase}});
  }
}

bool Program::takes_timer(TimerId id) const {
  return life_ == Life::running && scope(plan_.nested && id >= first_nested_timer).detector.takes_timer();
}

void Program::on_start(const Site& site, Out& out) {
  Step step(*this, site);
  step.run(out, [&] {
    outer_.detector.on_start(site, step.out_of(false));
    if (plan_.nested) nested_.detector.on_start(site, step.out_of(true));
  });
}

void Program::make_call(const Site& site, Verb verb, const Arguments& arguments, Out& out) {
  Step step(*this, site);
  step.run(out, [&] { step.call(verb, arguments, out); });
}

void Program::on(const Site& site, NodeId from, const Control& control, Out& out) {
  Step step(*this, site);
  step.run(out, [&] {
    out.note(kind_of(control.message));
    step.scope(control.nested).detector.on(site, from, control.message, step.out_of(control.nested));
  });
}

void Program::on_timer(const Site& site, TimerId id, Out& out) {
  const bool nested = plan_.nested && id >= first_nested_timer;
  Step step(*this, site);
  step.run(out, [&] {
    step.scope(nested).detector.on_timer(site, nested ? id - first_nested_timer : id, step.out_of(nested));
  });
}

}  // namespace tacet::problem::phases
