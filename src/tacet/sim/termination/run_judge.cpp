// Compares what the nodes say with the true global state, by the rules in model/.

#include <fmt/core.h>

#include <algorithm>

#include "tacet/base/error.hpp"
#include "tacet/sim/termination/run.hpp"

namespace tacet::sim::detection {
namespace {

void count(Tally& tally, std::string_view what) {
  const auto found =
      std::find_if(tally.begin(), tally.end(), [&](const auto& entry) { return entry.first == what; });
  ++(found == tally.end() ? tally.emplace_back(what, 0) : *found).second;
}

}  // namespace

void Run::react(NodeId node, const Signals& signals) {
  for (const std::string_view what : signals.notes) {
    count(outcome_.notes, what);
    if (recorder_) recorder_->note(fmt::format("({})", what));
  }
  if (signals.timer || signals.timer_cancelled) set_timer(node, signals.timer);
  if (signals.announced) announced(node);
  if (signals.findings != nullptr) judge_findings(node, *signals.findings);
  // A step that does both ends one wave and then begins the next.
  if (signals.wave_won) wave_won(node);
  if (signals.wave_begun) wave_begun(node);
}

void Run::wave_begun(NodeId node) {
  note("starts a wave");
  ++outcome_.waves;

  began_late_[node] = truth_.terminated();
  if (experiment_.algorithm.waits_for) deadlocked_at_start_[node] = truly_deadlocked();
}

void Run::wave_won(NodeId node) {
  outcome_.winners.push_back(network_.position(node));
  if (!outcome_.first_round_messages) outcome_.first_round_messages = control_sent();

  if (!broken_) judge(model::TerminationTruth::judge_win(began_late_[node], nodes_[node].informed));
}

void Run::announced(NodeId node) {
  ensure(!nodes_[node].informed, "a node announces once");
  nodes_[node].informed = true;
  ++truth_.informed;
  last_informed_ = transit_.now();
  note(outcome_.leader ? "learns the verdict" : "declares termination");
  if (const model::Fault fault = truth_.judge_step(); fault != model::Fault::none) judge(fault);
  if (outcome_.leader) return;
  outcome_.leader = network_.position(node);
  if (quiet_since_) outcome_.detection_delay = setup_.delay.to_units(transit_.now() - *quiet_since_);
  for (NodeId child = 0; options_.keep_tree && child < network_.size(); ++child) {
    const NodeId parent = nodes_[child].gone ? no_node : detectors_->wave(child).parent;
    if (parent != no_node) outcome_.tree.emplace_back(network_.position(child), network_.position(parent));
  }
}

void Run::judge_findings(NodeId node, const termination::Findings& findings) {
  if (snapshots_) {
    if (findings.record) note("records its state");
    if (findings.in_transit) note("logs it as in transit");
    if (findings.snapshot_complete) note("completes the snapshot");
    outcome_.caught_in_transit += findings.in_transit ? 1 : 0;
    outcome_.snapshots += findings.snapshot_complete ? 1 : 0;
    judge(snapshots_->judge_step(node, findings));
  }
  if (findings.deadlocked) {
    note(fmt::format("finds {} deadlocked", findings.deadlocked->size()));
    judge(model::judge_deadlocked(*findings.deadlocked, deadlocked_at_start_[node], truly_deadlocked()));
    if (outcome_.deadlocked.empty()) {
      for (const NodeId found : *findings.deadlocked) outcome_.deadlocked.push_back(network_.position(found));
      std::sort(outcome_.deadlocked.begin(), outcome_.deadlocked.end());
    }
  }
  if (findings.cut_off) {
    note(fmt::format("reports that only {} nodes can be reached", *findings.cut_off));
    nodes_[node].cut_off = true;
    // The report is flooded, and searching the network again for each copy would take quadratic time.
    if (reports_judged_.insert(*findings.cut_off).second) {
      const auto reachable = static_cast<NodeId>(network_.reach(node).size());
      judge(model::judge_cut_off(*findings.cut_off, reachable, experiment_.graph.node_count()));
    }
    outcome_.cut_off = std::max(outcome_.cut_off, findings.cut_off);
  }
}

std::vector<NodeId> Run::truly_deadlocked() {
  std::vector<bool> stirring(network_.size());
  for (NodeId node = 0; node < network_.size(); ++node) stirring[node] = nodes_[node].active;
  transit_.queue().for_each([&](const Event& event) {
    if (event.kind == Event::Kind::basic) stirring[event.to] = true;
  });
  return model::deadlocked_nodes(waits_for_, stirring);
}

// Once the work is over, a sound detector needs a few waves for each initiator, or an answer to each basic
// message. One that goes on for a hundred times that is taken never to end.
void Run::work_changed() {
  if (truth_.active > died_active_ || truth_.basic_in_flight > 0 || !outcome_.failure.empty()) return;
  if (!quiet_since_) {
    quiet_since_ = transit_.now();
    outcome_.work_time = now();
  }
  const std::uint64_t wave = std::uint64_t{experiment_.graph.arc_count()} + network_.size();
  patience_ = 20'000 + (wave * (256 + (std::uint64_t{32} * initiator_count_))) +
              (64 * outcome_.basic_messages) + (64 * (transit_.queue().size() + inboxes_.size()));
}

void Run::judge(model::Fault fault) {
  if (fault == model::Fault::none || !outcome_.failure.empty()) return;
  outcome_.false_termination = fault == model::Fault::early_verdict;
  outcome_.undetected = model::is_stall(fault);
  judge(to_text(fault));
}

void Run::judge(model::Complaint complaint) {
  if (!complaint || !outcome_.failure.empty()) return;
  outcome_.failure = *complaint;
  patience_ = 0;
}

void Run::judge_end() {
  const bool quiet = transit_.queue().empty();
  if (truth_.informed == truth_.nodes && quiet_since_) {
    outcome_.announcement_delay = setup_.delay.to_units(last_informed_ - *quiet_since_);
  }
  if (broken_) excuse_the_cut_off();
  if (quiet && outcome_.faults_struck == 0) truth_.engaged = detectors_->count_engaged();
  judge(truth_.judge_end());
  if (!quiet && outcome_.undetected) outcome_.failure += ", though control messages never stop";
  if (!quiet || outcome_.faults_struck > 0 || setup_.initiators == 1 ||
      detectors_->wave(0).initiator == no_node)
    return;
  std::vector<termination::WaveView> views(network_.size());
  for (NodeId node = 0; node < network_.size(); ++node) views[node] = detectors_->wave(node);
  judge(model::judge_election(views));
}

// In a network that has come apart, a report of that is as good as the verdict. A part without an initiator
// may have neither, since no wave need ever reach it.
void Run::excuse_the_cut_off() {
  std::vector<bool> tested(network_.size());
  for (NodeId node = 0; node < network_.size(); ++node) {
    if (!nodes_[node].initiator || tested[node]) continue;
    for (const NodeId reached : network_.reach(node)) tested[reached] = true;
  }
  for (NodeId node = 0; node < network_.size(); ++node) {
    const NodeFlags flags = nodes_[node];
    if (!flags.gone && !flags.informed && (flags.cut_off || !tested[node])) --truth_.nodes;
  }
}

std::uint64_t Run::control_sent() const {
  std::uint64_t sent = 0;
  for (const MessageCount& kind : detectors_->counts()) sent += kind.announcement ? 0 : kind.sent;
  return sent;
}

void Run::count_messages() {
  outcome_.control_messages = control_sent();
  for (const MessageCount& kind : detectors_->counts()) {
    if (kind.sent > 0) outcome_.by_type.emplace_back(kind.kind, kind.sent);
    if (kind.announcement) outcome_.announcements += kind.sent;
  }
  outcome_.control_hops = outcome_.control_messages + outcome_.announcements + transit_.extra_hops();
}

}  // namespace tacet::sim::detection
