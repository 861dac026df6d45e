#include "tacet/cli/agent/prometheus.hpp"

#include <map>

#include "tacet/lock/local/text.hpp"
#include "tacet/report/value.hpp"

namespace tacet::cli {
namespace {

// A label's value is UTF-8 with \\ and \" escaped, which is what JSON makes of text with no control
// characters.
std::string quoted(const std::string& text) { return report::to_json(lock::printable(text)); }

class Metrics {
 public:
  void begin(const std::string& name, const std::string& help) {
    name_ = "tacet_" + name;
    text_ += "# HELP " + name_ + " " + help + "\n# TYPE " + name_ +
             (name.ends_with("_total") ? " counter\n" : " gauge\n");
  }

  void add(const std::string& labels, const report::Value& value) {
    text_ += name_ + (labels.empty() ? "" : "{" + labels + "}") + " " + report::to_json(value) + "\n";
  }

  void single(const std::string& name, const std::string& help, std::uint64_t value) {
    begin(name, help);
    add({}, value);
  }

  const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

void add_members(Metrics& metrics, const std::vector<lock::MemberStatus>& members) {
  const auto label = [](const lock::MemberStatus& member) { return "member=" + quoted(member.address); };
  metrics.begin("member_reachable", "Whether this agent has a link to the member.");
  for (const auto& member : members) metrics.add(label(member), int{member.reachable});
  metrics.begin("member_voting", "Whether the member is reachable and able to vote.");
  for (const auto& member : members)
    metrics.add(label(member), int{member.counts && member.phase == lease::Phase::voting});
  metrics.begin("member_trouble",
                "Whether the member is out of reach, refused, slow or unable to write its state.");
  for (const auto& member : members) metrics.add(label(member), int{!member.trouble.empty()});
  metrics.begin("member_round_trip_seconds", "The round trip of the latest heartbeat.");
  for (const auto& member : members) {
    if (member.round_trip) metrics.add(label(member), static_cast<double>(*member.round_trip) / lock::second);
  }
}

void add_locks(Metrics& metrics, const std::vector<lock::ClaimStatus>& claims) {
  struct Counts {
    int holders = 0;
    int waiters = 0;
  };
  std::map<std::string, Counts> by_label;
  for (const lock::ClaimStatus& claim : claims) {
    Counts& counts = by_label["name=" + quoted(claim.name)];
    ++(claim.holds ? counts.holders : counts.waiters);
  }
  metrics.begin("lock_holders", "Holders of each busy lock.");
  for (const auto& [label, counts] : by_label) metrics.add(label, counts.holders);
  metrics.begin("lock_waiters", "Waiters for each busy lock.");
  for (const auto& [label, counts] : by_label) metrics.add(label, counts.waiters);
}

}  // namespace

std::string render_prometheus(const lock::Status& status) {
  Metrics metrics;
  metrics.single("majority", "Whether this agent reaches a majority that is voting and can write its state.",
                 status.can_grant ? 1 : 0);
  add_members(metrics, status.members);
  metrics.begin("cluster_version", "How many times the members have changed.");
  if (status.cluster != 0)
    metrics.add("cluster=" + quoted(lock::cluster_name(status.cluster)), status.version);
  metrics.single("refused", "Whether this agent is refused, since another process has its seat.",
                 status.phase == lease::Phase::refused ? 1 : 0);
  metrics.single("refused_processes",
                 "Processes that this agent refuses, since the seat that they claim is not theirs.",
                 status.refused);
  metrics.single("refusals_total", "How many times it has begun to refuse one.", status.refusals);
  metrics.single("holders", "Holders of all locks.", status.listing.holders);
  metrics.single("waiters", "Waiters for all locks.", status.listing.waiters);
  add_locks(metrics, status.listing.claims);
  metrics.single("grants_total", "Locks granted to this agent's clients.", status.grants);
  metrics.single("token_ceiling", "This member has vouched for no higher token.", status.token_ceiling);
  return metrics.text();
}

}  // namespace tacet::cli
