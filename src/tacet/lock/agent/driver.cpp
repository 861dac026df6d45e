#include "tacet/lock/agent/driver.hpp"

#include <sys/random.h>

#include <fstream>
#include <iterator>

#include "tacet/lock/local/text.hpp"
#include "tacet/machine/detail/step.hpp"

namespace tacet::lock {
namespace {

using lease::Phase;
using namespace std::chrono_literals;

std::uint64_t random_name() {
  std::uint64_t name = 0;
  while (name == 0) ensure(::getentropy(&name, sizeof name) == 0, "the system supplies random bytes");
  return name;
}

// CLOCK_BOOTTIME is the same clock for as long as the kernel runs and the time namespace has the same
// offsets.
std::uint64_t clock_name() {
  const auto text_of = [](const char* path) {
    std::ifstream file(path);
    return std::string(std::istreambuf_iterator<char>(file), {});
  };
  const std::string boot = text_of("/proc/sys/kernel/random/boot_id");
  return boot.empty() ? random_name() : digest(boot + text_of("/proc/self/timens_offsets"));
}

lease::Token wall_microseconds() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return std::max<std::int64_t>(std::chrono::duration_cast<std::chrono::microseconds>(since_epoch).count(),
                                0);
}

lease::Node::Setup node_setup(const AgentConfig& config, const Cluster& cluster) {
  lease::Config machine;
  machine.standalone = cluster.is_standalone();
  machine.forms_at_once = std::ranges::all_of(cluster.addresses, &net::Address::is_loopback);
  machine.boot = clock_name();
  machine.run = random_name();
  machine.longest_lease = config.max_lease.count();
  machine.longest_round_trip = config.max_round_trip.count();
  machine.usual_lease = default_lease;
  machine.patience = std::max(machine.patience, 4 * machine.longest_round_trip);
  machine.token_floor = std::max(config.token_floor, wall_microseconds());
  return {.config = machine, .peers = cluster.names, .address = cluster.self, .patience = longest_change};
}

net::MeshOptions mesh_options(const AgentConfig& config, const Cluster& cluster) {
  net::MeshOptions options;
  if (!config.key_file.empty()) options.key = net::Key::load(config.key_file);
  for (const net::Address& member : cluster.addresses) net::require_key_off_loopback(member, options.key);
  if (cluster.listen) {
    net::require_key_off_loopback(*cluster.listen, options.key);
    options.listener = net::Listener::bind(*cluster.listen, cluster.addresses);
  }
  options.terms = "lock version " + std::to_string(lease::wire_version) + "." +
                  std::to_string(agent_version) + "; max-lease " + seconds_text(config.max_lease.count()) +
                  "; max-round-trip " + seconds_text(config.max_round_trip.count());
  options.name = cluster.self.empty() ? host_name() + " (non-voting)" : cluster.self;
  options.admit_guests = true;
  options.max_frame = largest_reply;
  options.heartbeat = 250ms;
  // TCP backs off after a loss, so a healed network is found sooner by a new connection than by the old.
  options.silence = 1s + std::chrono::ceil<std::chrono::milliseconds>(2 * config.max_round_trip);
  return options;
}

}  // namespace

Driver::Driver(net::Loop& loop, const AgentConfig& config, Log& log, Outlet outlet)
    : loop_(loop),
      log_(log),
      outlet_(std::move(outlet)),
      key_file_(config.key_file),
      cluster_(Cluster::from(config)),
      store_(cluster_.self.empty()
                 ? nullptr
                 : std::make_unique<Store>(loop, config.state_dir, cluster_.self, log,
                                           [this](const std::string& trouble) { tell_of_disk(trouble); })),
      node_(node_setup(config, cluster_)),
      tick_(loop,
            [this] {
              tick_due_ = never;
              step([this](const Site& site) { node_.on_timer(site, out_); });
            }),
      inspection_timeout_(loop, [this] { answer_inspections(listing_of(node_.lock())); }),
      health_(node_, links_, cluster_.self, log) {
  node_.on_restart(lease::site_at(now()), store_ ? std::optional(store_->stored()) : std::nullopt, out_);
  if (cluster_.is_standalone()) {
    log_.write("standalone: these locks bind this host alone");
  } else {
    links_.emplace(loop, mesh_options(config, cluster_), node_.config().run,
                   static_cast<Links::Events&>(*this));
    const std::vector<std::string> members = addresses_in(node_.membership());
    log_.write((cluster_.self.empty() ? "client of " : "member " + cluster_.self + " of ") + join(members) +
               (key_file_.empty() ? ", without TLS" : ", over TLS"));
    if (members != cluster_.names)
      log_.write("the members in the state outrank --peers, which lists " + join(cluster_.names));
  }
  tick_.start({});
}

void Driver::carry_out(Time time) {
  for (auto& [to, message] : out_.sends) send(to, std::move(message));
  for (const lease::Notice& notice : out_.notices)
    grants_ += notice.outcome == lease::Outcome::granted ? 1 : 0;
  for (lease::Agent::Reply& reply : out_.replies) outlet_.reply(reply);
  for (auto& [session, answer, unreached] : out_.answers) {
    if (const std::string why = unreached.empty() ? "" : links_->status(unreached).trouble; !why.empty())
      answer.remark += ": " + why;
    if (answer.result == Answer::Result::done && node_.membership().seats.size() == 2)
      answer.remark = two_members_warning;
    outlet_.answer(session, answer);
  }
  if (out_.stored) {
    store_->write(std::move(*out_.stored),
                  [this] { step([this](const Site& site) { node_.on_stored(site, out_); }); });
  }
  // The timer may fire early. Setting it costs a system call, so it is only ever moved forward.
  for (const TimerChange& change : out_.timers) {
    const Time due = change.after ? lease::after(time, static_cast<Span>(*change.after)) : never;
    if (due >= tick_due_) continue;
    const std::chrono::nanoseconds delay = sleep_before(due);
    tick_due_ = now() + delay.count();
    tick_.start(delay);
  }
  const bool reviewed = out_.reviewed;
  out_.clear();
  if (!reviewed) return;
  if (links_) links_->dial(node_.addresses());
  health_.review();
}

void Driver::send(Links::Id link, const BetweenAgents& message) {
  scratch_.clear();
  wire::encode(scratch_, message);
  links_->send(link, scratch_);
}

void Driver::order(lease::Session session, Order order) {
  try {
    if (order.verb != Order::Verb::init) {
      if (cluster_.is_standalone()) throw UsageError("a standalone agent has no other members");
      const net::Address address = net::Address::parse(order.address);
      require_dialable(address);
      net::require_key_off_loopback(address, key_file_.empty() ? std::nullopt : std::optional(net::Key{}));
      order.address = address.text();
    }
  } catch (const UsageError& error) {
    return outlet_.answer(session, {Answer::Result::refused, error.what()});
  }
  give(lease::Node::Order{session, std::move(order)});
}

std::string Driver::reload_key() {
  const net::Key key = net::Key::load(key_file_);
  if (links_) links_->set_key(key);
  return key.ids();
}

void Driver::on_link_up(Links::Id link) {
  step([&](const Site& site) { node_.link_up(site, link, out_); });
  if (!health_.disk_trouble().empty()) send(link, DiskNotice{health_.disk_trouble()});
}

void Driver::on_reached(Links::Id link, const std::string& address) {
  give(lease::Node::Reached{link, address});
}

void Driver::on_message(Links::Id link, net::View payload) {
  auto message = wire::from_bytes<BetweenAgents>(payload);
  if (const auto* const own = std::get_if<lease::Message>(&message)) {
    step([&](const Site& site) { deliver(node_, site, link, *own, out_); });
  } else if (auto* const notice = std::get_if<DiskNotice>(&message)) {
    health_.set_disk_trouble(link, std::move(notice->trouble));
  } else if (auto* const answer = std::get_if<Listing>(&message)) {
    answer_inspections(std::move(*answer));
  } else {
    send(link, listing_of(node_.lock()));
  }
}

void Driver::on_link_down(Links::Id link, const std::string& reason) {
  health_.link_down(link, reason);
  step([&](const Site& site) { node_.link_down(site, link, out_); });
}

void Driver::on_failed_handshake(const std::string& who, const std::string& reason) {
  log_.write_sparingly("no link with " + who + ": " + reason);
}

void Driver::tell_of_disk(const std::string& trouble) {
  health_.set_disk_trouble(std::nullopt, trouble);
  for (const auto& [id, link] : node_.links()) send(id, DiskNotice{trouble});
}

void Driver::inspect(std::function<void(const Status&)> answer) {
  inspections_.push_back(std::move(answer));
  const auto votes = [](const auto& entry) {
    return entry.second.peer < lease::max_members && entry.second.heard->phase == Phase::voting;
  };
  const auto voter = std::ranges::find_if(node_.links(), votes);
  if (node_.phase() == Phase::voting || voter == node_.links().end()) {
    answer_inspections(listing_of(node_.lock()));
  } else if (inspections_.size() == 1) {
    send(voter->first, ListingQuery{});
    inspection_timeout_.start(2s);
  }
}

void Driver::answer_inspections(Listing listing) {
  inspection_timeout_.cancel();
  Status status = health_.status();
  status.grants = grants_;
  status.token_ceiling = store_ ? store_->stored().voter.ceiling : 0;
  status.listing = std::move(listing);
  for (const auto& answer : std::exchange(inspections_, {})) answer(status);
}

void Driver::stop() {
  step([this](const Site& site) {
    node_.on(site, lease::Stop{}, out_);
    final_state_ = std::exchange(out_.stored, std::nullopt);
  });
  loop_.run_deferred();
  links_.reset();
  tick_.cancel();
}

void Driver::save() {
  if (final_state_) store_->write_last(std::move(*final_state_));
}

}  // namespace tacet::lock
