// Compares what the nodes say with the true global state, by the rules in model/.

#include <fmt/core.h>

#include <algorithm>

#include "tacet/base/error.hpp"
#include "tacet/problem/termination/workload.hpp"

namespace tacet::sim::detection {

[[gnu::flatten]] void Run::hear(NodeId node, AnyRef outputs) {
  const auto& said = outputs.as<termination::Contract::Outputs>();
  if (!said.tag.empty()) keep_tag(said.tag);
  if (said.terminated) announced(node);
  if (snapshots_ || said.findings.any()) judge_findings(node, said.findings);
  // A step that does both ends one wave and then begins the next.
  if (said.wave_won) wave_won(node);
  if (said.wave_begun) wave_begun(node);
}

[[gnu::noinline]] void Run::wave_begun(NodeId node) {
  simulation_.note("starts a wave");
  ++outcome_.waves;

  began_late_[node] = truth_.terminated();
  if (traits_.waits_for) deadlocked_at_start_[node] = truly_deadlocked();
}

[[gnu::noinline]] void Run::wave_won(NodeId node) {
  outcome_.winners.push_back(network_.position(node));
  if (!outcome_.first_round_messages) outcome_.first_round_messages = control_sent();

  if (!broken_) judge(model::TerminationTruth::judge_win(began_late_[node], nodes_[node].informed));
}

void Run::announced(NodeId node) {
  ensure(!nodes_[node].informed, "a node announces once");
  nodes_[node].informed = true;
  ++truth_.informed;
  last_informed_ = simulation_.now();
  if (simulation_.recording())
    simulation_.note(outcome_.leader ? "learns the verdict" : "declares termination");
  if (const model::Fault fault = truth_.judge_step(); fault != model::Fault::none) judge(fault);
  if (!outcome_.leader) elected(node);
}

[[gnu::noinline]] void Run::elected(NodeId node) {
  outcome_.leader = network_.position(node);
  if (quiet_since_) outcome_.detection_delay = setup_.delay.to_units(simulation_.now() - *quiet_since_);
  for (NodeId child = 0; options_.keep_tree && child < network_.size(); ++child) {
    const NodeId parent = simulation_.up(child) ? status(child).wave.parent : no_node;
    if (parent != no_node) outcome_.tree.emplace_back(network_.position(child), network_.position(parent));
  }
}

[[gnu::noinline]] void Run::judge_findings(NodeId node, const termination::Findings& findings) {
  if (snapshots_) {
    if (findings.record) simulation_.note("records its state");
    if (findings.in_transit) simulation_.note("logs it as in transit");
    if (findings.snapshot_complete) simulation_.note("completes the snapshot");
    outcome_.caught_in_transit += findings.in_transit ? 1 : 0;
    outcome_.snapshots += findings.snapshot_complete ? 1 : 0;
    judge(snapshots_->judge_step(node, findings));
  }
  if (findings.deadlocked) {
    simulation_.note(fmt::format("finds {} deadlocked", findings.deadlocked->size()));
    judge(model::judge_deadlocked(*findings.deadlocked, deadlocked_at_start_[node], truly_deadlocked()));
    if (outcome_.deadlocked.empty()) {
      for (const NodeId found : *findings.deadlocked) outcome_.deadlocked.push_back(network_.position(found));
      std::sort(outcome_.deadlocked.begin(), outcome_.deadlocked.end());
    }
  }
  if (findings.cut_off) {
    simulation_.note(fmt::format("reports that only {} nodes can be reached", *findings.cut_off));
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
  for (const Pending* message : simulation_.in_flight()) {
    if (message->kind == Pending::Kind::parcel) stirring[message->to] = true;
  }
  return model::deadlocked_nodes(waits_for_, stirring);
}

// Once the work is over, a sound detector needs a few waves for each initiator, or an answer to each basic
// message. One that goes on for a hundred times that is taken never to end.
void Run::work_changed() {
  if (truth_.active > died_active_ || truth_.basic_in_flight > 0 || !simulation_.failure().empty()) return;
  if (!quiet_since_) {
    quiet_since_ = simulation_.now();
    outcome_.work_time = simulation_.time();
  }
  const std::uint64_t wave = std::uint64_t{experiment_.graph.arc_count()} + network_.size();
  simulation_.stop_after(20'000 + (wave * (256 + (std::uint64_t{32} * initiator_count_))) +
                         (64 * outcome_.basic_messages) + (64 * simulation_.events()));
}

[[gnu::noinline]] void Run::judge(model::Fault fault, const char* remark) {
  if (fault == model::Fault::none || !simulation_.failure().empty()) return;
  outcome_.false_termination = fault == model::Fault::early_verdict;
  outcome_.undetected = model::is_stall(fault);
  simulation_.fail(std::string(to_text(fault)) + remark);
}

void Run::judge(model::Complaint complaint) {
  if (complaint) simulation_.fail(std::string(*complaint));
}

void Run::judge_end() {
  const bool quiet = simulation_.at_rest();
  if (truth_.informed == truth_.nodes && quiet_since_) {
    outcome_.announcement_delay = setup_.delay.to_units(last_informed_ - *quiet_since_);
  }
  if (broken_) excuse_the_cut_off();
  const bool undisturbed = quiet && outcome_.faults_struck == 0;
  const bool elects = setup_.initiators > 1 && status(0).wave.initiator != no_node;
  std::vector<termination::WaveView> views;
  std::array<termination::Contract::Status, 64> batch;
  for (NodeId first = 0; undisturbed && first < network_.size(); first += batch.size()) {
    const std::span some(batch.data(), std::min<std::size_t>(batch.size(), network_.size() - first));
    simulation_.read_status(first, some);
    for (const termination::Contract::Status& each : some) {
      truth_.engaged += each.wave.engaged ? 1 : 0;
      if (elects) views.push_back(each.wave);
    }
  }
  judge(truth_.judge_end(), quiet ? "" : ", though control messages never stop");
  if (views.empty()) return;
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
    const Flags flags = nodes_[node];
    if (simulation_.up(node) && !flags.informed && (flags.cut_off || !tested[node])) --truth_.nodes;
  }
}

std::uint64_t Run::control_sent() const {
  std::uint64_t sent = 0;
  for (std::size_t kind = 0; kind < simulation_.sent().size(); ++kind)
    sent += traits_.announcements[kind] ? 0 : simulation_.sent()[kind];
  return sent;
}

void Run::count_messages() {
  outcome_.control_messages = control_sent();
  for (std::size_t kind = 0; kind < simulation_.sent().size(); ++kind) {
    const std::uint64_t sent = simulation_.sent()[kind];
    if (sent > 0) outcome_.by_type.emplace_back(experiment_.algorithm.type->kinds[kind], sent);
    if (traits_.announcements[kind]) outcome_.announcements += sent;
  }
  outcome_.notes = simulation_.notes();
  outcome_.control_hops = outcome_.control_messages + outcome_.announcements + simulation_.extra_hops();
}

}  // namespace tacet::sim::detection
