#include "tacet/lock/agent/driver.hpp"

#include <sys/random.h>

#include "tacet/lock/local/text.hpp"
#include "tacet/machine/detail/step.hpp"

namespace tacet::lock {
namespace {

using lease::Phase;
using namespace std::chrono_literals;

std::uint64_t random_run() {
  std::uint64_t run = 0;
  while (run == 0) ensure(::getentropy(&run, sizeof run) == 0, "the system supplies random bytes");
  return run;
}

lease::Config machine_config(const AgentConfig& config, const Cluster& cluster) {
  lease::Config machine;
  machine.members = cluster.names.size();
  machine.self = cluster.self.value_or(machine.members);
  machine.run = random_run();
  machine.longest_lease = config.max_lease.count();
  machine.longest_round_trip = config.max_round_trip.count();
  machine.usual_lease = default_lease;
  machine.patience = std::max(machine.patience, 4 * machine.longest_round_trip);
  machine.token_floor = config.token_floor;
  return machine;
}

net::MeshOptions mesh_options(const AgentConfig& config, const Cluster& cluster) {
  net::MeshOptions options{.members = cluster.addresses, .self = cluster.self};
  if (!config.key_file.empty()) options.key = net::Key::load(config.key_file);
  if (cluster.listen) {
    net::require_key_off_loopback(*cluster.listen, options.key);
    options.listener = net::Listener::bind(*cluster.listen);
  }
  options.terms = "lock version " + std::to_string(lease::wire_version) + "." +
                  std::to_string(agent_version) + "; members " + join(cluster.names) + "; max-lease " +
                  seconds_text(config.max_lease.count()) + "; max-round-trip " +
                  seconds_text(config.max_round_trip.count());
  options.name = host_name() + " (non-voting)";
  options.admit_guests = true;
  options.max_frame = largest_reply;
  options.heartbeat = 250ms;
  // TCP backs off after a loss, so a healed network is found sooner by a new connection than by the old.
  options.silence = 1s + std::chrono::ceil<std::chrono::milliseconds>(2 * config.max_round_trip);
  return options;
}

std::string phase_news(Phase phase, const lease::Config& config) {
  switch (phase) {
    case Phase::non_voting:
      return "non-voting: with no --listen, this agent does not vote";
    case Phase::joining:
      return "joining: the state is empty. A new cluster forms once every member is up and empty; an "
             "existing "
             "one is joined after " +
             seconds_text(config.longest_lease) + " (--max-lease)";
    case Phase::recovering:
      return "recovering: admitting no new holder until the votes from before the restart are known or "
             "expired";
    default:
      return std::string(phase_name(phase));
  }
}

}  // namespace

std::string_view phase_name(Phase phase) {
  switch (phase) {
    case Phase::non_voting:
      return "asking";
    case Phase::joining:
      return "joining";
    case Phase::recovering:
      return "recovering";
    case Phase::voting:
      return "voting";
    case Phase::stopped:
      break;
  }
  return "stopped";
}

Driver::Driver(net::Loop& loop, const AgentConfig& config, Log& log,
               std::function<void(lease::Agent::Reply&)> reply)
    : loop_(loop),
      log_(log),
      reply_(std::move(reply)),
      cluster_(Cluster::from(config)),
      store_(cluster_.self ? std::make_unique<Store>(loop, config.state_dir, cluster_, log) : nullptr),
      agent_(machine_config(config, cluster_)),
      tick_(loop,
            [this] {
              tick_due_ = never;
              step([this](const Site& site) { agent_.on_timer(site, out_); });
            }),
      inspection_timeout_(loop, [this] { answer_inspections({}); }) {
  agent_.on_restart(lease::site_at(now()), store_ ? std::optional(store_->stored()) : std::nullopt, out_);
  if (cluster_.is_standalone()) {
    log_.write("standalone: these locks bind this host alone");
  } else {
    mesh_.emplace(loop, mesh_options(config, cluster_), *this);
    log_.write((cluster_.self ? "member " + cluster_.names[*cluster_.self] + " of " : "client of ") +
               join(cluster_.names) + (config.key_file.empty() ? ", without TLS" : ", over TLS"));
  }
  tick_.start({});
}

void Driver::carry_out(Time time) {
  for (auto& [to, message] : out_.sends) send(to, std::move(message));
  for (const lease::Notice& notice : out_.notices)
    grants_ += notice.outcome == lease::Outcome::granted ? 1 : 0;
  for (lease::Agent::Reply& reply : out_.replies) reply_(reply);
  if (out_.stored) {
    store_->write(std::move(*out_.stored),
                  [this] { step([this](const Site& site) { agent_.on_stored(site, out_); }); });
  }
  // The timer may fire early. Setting it costs a system call, so it is only ever moved forward.
  for (const TimerChange& change : out_.timers) {
    const Time due = change.after ? lease::after(time, static_cast<Span>(*change.after)) : never;
    if (due >= tick_due_) continue;
    const std::chrono::nanoseconds delay = sleep_before(due);
    tick_due_ = now() + delay.count();
    tick_.start(delay);
  }
  out_.clear();
  if (lock().phase() != announced_) announce_phase();
}

void Driver::send(net::PeerId peer, const BetweenAgents& message) {
  scratch_.clear();
  wire::encode(scratch_, message);
  mesh_->send(peer, scratch_);
}

void Driver::on_up(net::PeerId peer) {
  linked_[peer].reset();
  log_.write_sparingly("connected to " + mesh_->status(peer).name);
  send(peer, PhaseNotice{lock().phase()});
  step([&](const Site& site) { agent_.link_up(site, peer, out_); });
}

void Driver::on_frame(net::PeerId peer, net::View payload) {
  auto message = wire::from_bytes<BetweenAgents>(payload);
  if (const auto* const own = std::get_if<lease::Message>(&message)) {
    step([&](const Site& site) { deliver(agent_, site, peer, *own, out_); });
  } else if (const auto* const notice = std::get_if<PhaseNotice>(&message)) {
    linked_[peer] = notice->phase;
    log_majority();
  } else if (auto* const answer = std::get_if<Listing>(&message)) {
    answer_inspections(std::move(*answer));
  } else {
    send(peer, listing());
  }
}

void Driver::on_down(net::PeerId peer, const std::string& reason) {
  linked_.erase(peer);
  log_.write_sparingly("lost " + mesh_->status(peer).name + ": " + reason);
  step([&](const Site& site) { agent_.link_down(site, peer, out_); });
  log_majority();
}

void Driver::on_refused(const std::string& who, const std::string& reason) {
  log_.write_sparingly("no link with " + who + ": " + reason);
}

void Driver::announce_phase() {
  announced_ = lock().phase();
  if (!cluster_.is_standalone() && announced_ != Phase::stopped)
    log_.write(phase_news(*announced_, lock().config()));
  for (const auto& [peer, phase] : linked_) send(peer, PhaseNotice{*announced_});
  log_majority();
}

void Driver::log_majority() {
  if (can_grant() == could_grant_ || lock().phase() == Phase::stopped) return;
  could_grant_ = !could_grant_;
  log_.write(could_grant_ ? "ready: a majority is voting" : explain_no_majority());
}

bool Driver::can_grant() const {
  int voting = 0;
  for (net::PeerId member = 0; member < cluster_.names.size(); ++member) {
    voting += member_status(member).phase == Phase::voting ? 1 : 0;
  }
  return voting >= lock().config().majority();
}

MemberStatus Driver::member_status(net::PeerId member) const {
  MemberStatus status{.address = cluster_.names[member]};
  if (member == cluster_.self) {
    status.self = status.reachable = true;
    status.phase = lock().phase();
    return status;
  }
  const net::LinkStatus link = mesh_->status(member);
  status.reachable = link.up;
  if (const auto found = linked_.find(member); found != linked_.end()) status.phase = found->second;
  if (link.round_trip) status.round_trip = link.round_trip->count();
  if (!link.up) status.trouble = link.trouble.empty() ? "it has not connected" : link.trouble;
  return status;
}

std::string Driver::explain_no_majority(lease::MemberSet silent) const {
  std::vector<std::string> missing;
  for (net::PeerId member = 0; member < cluster_.names.size(); ++member) {
    const MemberStatus status = member_status(member);
    if (!status.reachable) {
      missing.push_back(status.address + " (" + status.trouble + ")");
    } else if (status.phase && status.phase != Phase::voting) {
      missing.push_back(status.address + " (" + std::string(phase_name(*status.phase)) + ")");
    } else if ((silent >> member & 1U) != 0) {
      missing.push_back(status.address + " (not answering)");
    }
  }
  return missing.empty() ? "no majority answered in time" : "no majority: missing " + join(missing);
}

Listing Driver::listing() const {
  Listing listing;
  const Time time = now();
  std::size_t bytes = 0;
  for (const lease::LockView& lock : lock().locks()) {
    for (const lease::ClaimView& claim : lock.claims) {
      ++(claim.voted ? listing.holders : listing.waiters);
      bytes += sizeof(ClaimStatus) + lock.name.size() + claim.who.size();
      if (bytes > largest_reply / 2) continue;
      listing.claims.push_back({.name = lock.name,
                                .mode = claim.mode,
                                .holds = claim.voted,
                                .who = claim.who,
                                .token = claim.token,
                                .lease_left = std::max<Span>(claim.expires - time, 0)});
    }
  }
  return listing;
}

void Driver::inspect(std::function<void(const Status&)> answer) {
  inspections_.push_back(std::move(answer));
  const auto voter = std::find_if(linked_.begin(), linked_.end(),
                                  [](const auto& link) { return link.second == Phase::voting; });
  if (lock().phase() == Phase::voting || voter == linked_.end()) {
    answer_inspections(listing());
  } else if (inspections_.size() == 1) {
    send(voter->first, ListingQuery{});
    inspection_timeout_.start(2s);
  }
}

void Driver::answer_inspections(Listing listing) {
  inspection_timeout_.cancel();
  Status status{.can_grant = can_grant(),
                .grants = grants_,
                .token_ceiling = store_ ? store_->stored().ceiling : 0,
                .listing = std::move(listing)};
  for (net::PeerId member = 0; member < cluster_.names.size(); ++member)
    status.members.push_back(member_status(member));
  for (const auto& answer : std::exchange(inspections_, {})) answer(status);
}

void Driver::stop() {
  step([this](const Site& site) {
    agent_.on(site, lease::Stop{}, out_);
    final_state_ = std::exchange(out_.stored, std::nullopt);
  });
  loop_.run_deferred();
  mesh_.reset();
  tick_.cancel();
}

void Driver::save() {
  if (final_state_) store_->write_last(std::move(*final_state_));
}

}  // namespace tacet::lock
