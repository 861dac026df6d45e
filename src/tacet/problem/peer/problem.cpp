// The machine of a tacet::Peer, between a program and sockets that do whatever they may. A connection is a
// pair of ordered links. Each end takes it up and down in a step of its own, and ignores it while it is down.

#include <algorithm>

#include "tacet/machine/problem.hpp"
#include "tacet/problem/catalogue.hpp"
#include "tacet/protocol/catalogue.hpp"
#include "tacet/protocol/peer/layer.hpp"

namespace tacet::problem {
namespace {

using peer::Layer;
using Stage = Layer::Stage;

class Process {
 public:
  struct Frame {
    static constexpr std::string_view kind = "frame";
    Layer::Message message;
    TACET_FIELDS(message);
  };
  struct Call {
    static constexpr std::string_view kind = "call";
    bool joining = false;
    TACET_FIELDS(joining);
  };
  struct Answer {
    static constexpr std::string_view kind = "answer";
    bool accepted = false;
    TACET_FIELDS(accepted);
  };
  struct HangUp {
    static constexpr std::string_view kind = "hang-up";
  };
  using Message = std::variant<Frame, Call, Answer, HangUp>;

  struct ToPeer {
    NodeId peer = 0;
    TACET_FIELDS(peer);
  };
  // clang-format off
  struct Send : ToPeer { static constexpr std::string_view kind = "send"; };
  struct Join : ToPeer { static constexpr std::string_view kind = "join"; };
  struct Connect : ToPeer { static constexpr std::string_view kind = "connect"; };
  struct Disconnect : ToPeer { static constexpr std::string_view kind = "disconnect"; };
  struct Break : ToPeer { static constexpr std::string_view kind = "break"; };
  struct Idle { static constexpr std::string_view kind = "idle"; };
  struct Start { static constexpr std::string_view kind = "start"; };
  struct Wake { static constexpr std::string_view kind = "wake"; };
  struct Leave { static constexpr std::string_view kind = "leave"; };
  struct Kill { static constexpr std::string_view kind = "kill"; };
  // clang-format on
  using Input = std::variant<Send, Join, Connect, Disconnect, Break, Idle, Start, Wake, Leave, Kill>;
  using Out = tacet::Out<Message>;

  struct Options {
    // The last so many nodes are not founders. The graph's links between founders are up at first.
    NodeId newcomers = 0;
    bool calls_roll = true;
  };

  Process(const AnyAlgorithm& detector, const Site& site, Options options)
      : codec_(&detector.type->messages),
        founder_(site.self + options.newcomers < site.size),
        calls_roll_(options.calls_roll),
        member_(founder_),
        layer_(detector, site, 0, founder_, first_links(site, options.newcomers)) {
    for (const peer::Identity peer : first_links(site, options.newcomers)) up_.insert(peer.id);
    unbroken_ = up_;
  }

  static void define(Problem<Process>& problem);

  void on_start(const Site& site, Out& out) { step(site, {.kind = Event::Kind::start}, out); }
  void on_timer(const Site& site, TimerId id, Out& out) { step(site, Event::timeout(id), out); }

  void on(const Site& site, Send send, Out& out) {
    ++unaccounted_;
    give(site, peer::Send{send.peer, ""}, out);
  }
  void on(const Site& site, Idle /*idle*/, Out& out) { give(site, peer::Idle{}, out); }
  void on(const Site& site, Start /*start*/, Out& out) { give(site, peer::Start{}, out); }
  void on(const Site& site, Wake /*wake*/, Out& out) { give(site, peer::Wake{}, out); }
  void on(const Site& site, Leave /*leave*/, Out& out) { give(site, peer::Depart{}, out); }
  void on(const Site& site, Disconnect link, Out& out) { give(site, peer::Disconnect{link.peer}, out); }
  void on(const Site& site, Join link, Out& out) { on(site, Connect{link}, out); }
  void on(const Site& /*site*/, Connect link, Out& out) {
    calling_ = link.peer;
    tried_ = true;
    out.send(link.peer, Call{!member_});
  }
  // This end finds the connection dead, or gives up its call. The other end finds out later, or by itself.
  void on(const Site& site, Break link, Out& out) {
    if (up_.contains(link.peer)) return give(site, peer::LinkDown{link.peer, "it broke"}, out);
    given_up_ = true;
  }
  void on(const Site& /*site*/, Kill /*kill*/, Out& out) {
    dead_ = true;
    for (const NodeId peer : std::exchange(up_, {})) out.send(peer, HangUp{});
    unbroken_.clear();
  }

  void on(const Site& site, NodeId from, const Frame& frame, Out& out) {
    if (!up_.contains(from)) return;
    if (std::holds_alternative<peer::Leave>(frame.message)) goodbyes_.insert(from);
    step(site, Event::message(from, wire::to_bytes(frame.message)), out);
  }
  void on(const Site& site, NodeId from, Call call, Out& out) {
    const bool accepted = member_ && running() && !up_.contains(from);
    out.send(from, Answer{accepted});
    if (accepted) bring_up(site, from, call.joining, out);
  }
  void on(const Site& site, NodeId from, Answer answer, Out& out) {
    calling_ = no_node;
    const bool wanted = !std::exchange(given_up_, false) && running();
    if (answer.accepted) wanted ? bring_up(site, from, !member_, out) : out.send(from, HangUp{});
  }
  void on(const Site& site, NodeId from, HangUp /*hang_up*/, Out& out) {
    if (up_.erase(from) > 0) give(site, peer::LinkDown{from, "it hung up"}, out);
  }

  bool finished() const { return !running() && calling_ == no_node; }
  std::string describe(const Message& message) const {
    const auto* frame = std::get_if<Frame>(&message);
    if (frame == nullptr) return tacet::describe(message);
    if (const auto* control = std::get_if<peer::Control>(&frame->message))
      return codec_->describe(control->bytes);
    return tacet::describe(frame->message);
  }

 private:
  static std::vector<peer::Identity> first_links(const Site& site, NodeId newcomers) {
    std::vector<peer::Identity> links;
    for (const NodeId peer : site.neighbours) {
      if (std::max(peer, site.self) + newcomers < site.size) links.push_back({peer});
    }
    return links;
  }

  bool running() const { return !dead_ && !layer_.ended(); }
  bool has_verdict() const { return layer_.stage() == Stage::terminated; }
  bool announced() const { return has_verdict() || layer_.stage() == Stage::stopped; }
  void offer(const Site& site, Inputs<Process>& next) const;
  static bool all_done(const World<Process>& world);
  static bool split(const World<Process>& world, NodeId self);
  static bool failure_has_a_cause(const World<Process>& world);
  static bool announcement_is_true(const World<Process>& world);

  void bring_up(const Site& site, NodeId peer, bool joining, Out& out) {
    member_ = true;
    up_.insert(peer);
    give(site, peer::LinkUp{{peer}}, out);
    // Any other new link may come too late to mend a split.
    if (joining && layer_.is_linked(peer)) unbroken_.insert(peer);
  }
  void give(const Site& site, const peer::Input& input, Out& out) { step(site, Event::given(input), out); }
  void step(const Site& site, const Event& event, Out& out);

  const Codec* codec_;
  bool founder_;
  bool calls_roll_;
  // It answers calls.
  bool member_;
  bool dead_ = false;
  bool tried_ = false;
  NodeId calling_ = no_node;
  bool given_up_ = false;
  std::set<NodeId> up_;

  // For the properties: the links that have lasted, the peers that said goodbye here, and this program's
  // messages sent less those that it was given or told were lost. A loss in doubt counts apart.
  std::set<NodeId> unbroken_;
  std::set<NodeId> goodbyes_;
  std::int32_t unaccounted_ = 0;
  std::int32_t in_doubt_ = 0;
  Layer layer_;

 public:
  TACET_FIELDS(member_, dead_, tried_, calling_, given_up_, up_, unbroken_, goodbyes_, unaccounted_,
               in_doubt_, layer_);
};

void Process::step(const Site& site, const Event& event, Out& out) {
  if (!running()) return;
  Layer::Out did;
  handle(layer_, site, event, did);
  for (auto& [to, message] : did.sends) {
    if (auto* report = std::get_if<peer::Report>(&message)) {
      if (!calls_roll_) continue;
      // No rule reads these, and they would multiply the states.
      report->initiator = report->parent = report->informant = no_node;
    }
    if (up_.contains(to)) out.send(to, Frame{message});
  }
  out.relay_timers(did);
  for (const std::string_view note : did.notes) out.note(note);
  for (const NodeId peer : did.hang_up) {
    if (up_.erase(peer) > 0) out.send(peer, HangUp{});
  }
  for (const peer::Notice& notice : did.notices) {
    using enum peer::Notice::Kind;
    if (notice.kind == link_down) unbroken_.erase(notice.peer);
    if (notice.kind == message || notice.kind == lost) --unaccounted_;
    if (notice.kind == maybe_lost) ++in_doubt_;
    if (notice.kind == lost || notice.kind == maybe_lost) out.note("message lost");
  }
  if (layer_.stage() == Stage::left) unbroken_.clear();
  if (layer_.stage() == Stage::terminated) out.note("verdict");
  if (layer_.stage() == Stage::failed)
    out.note(layer_.failure().reached > 0 ? "partition reported" : "failure");
}

// Of two peers only the higher calls. Calls that cross leave one connection that broke, and one that did not.
void Process::offer(const Site& site, Inputs<Process>& next) const {
  if (!running()) return;
  if (calling_ != no_node && !given_up_) next.may(Break{{calling_}});
  for (const NodeId peer : site.neighbours) {
    if (up_.contains(peer)) {
      next.may(Break{{peer}});
      if (layer_.is_open(peer) && layer_.working()) next.may(Send{{peer}});
      if (layer_.is_open(peer) && layer_.tolerates_failed_links()) next.may(Disconnect{{peer}});
    } else if (peer < site.self && calling_ == no_node && layer_.tolerates_new_links()) {
      if (member_) next.may(Connect{{peer}});
      if (!member_ && !tried_) next.may(Join{{peer}});
    }
  }
  if (!member_) return;
  next.may(Kill{});
  if (layer_.working()) next.must(Idle{});
  if (!layer_.working() && layer_.tolerates_new_links()) next.may(Wake{});
  if (layer_.may_start(site)) next.must(Start{});
  if (layer_.may_leave() && layer_.tolerates_leaving()) next.may(Leave{});
}

// No peer has work, even a dead one, and each message was delivered or reported lost.
bool Process::all_done(const World<Process>& world) {
  std::int32_t unaccounted = 0;
  std::int32_t in_doubt = 0;
  for (NodeId node = 0; node < world.size(); ++node) {
    if (world[node].layer_.working()) return false;
    unaccounted += world[node].unaccounted_;
    in_doubt += world[node].in_doubt_;
  }
  return unaccounted >= 0 && unaccounted <= in_doubt;
}

// Whether some peer that anyone has heard of is not tied to `self` by links that have never broken,
// or by goodbyes.
bool Process::split(const World<Process>& world, NodeId self) {
  std::vector<NodeId> tied{self};
  for (std::size_t next = 0; next < tied.size(); ++next) {
    for (const NodeId peer : world[tied[next]].unbroken_) {
      if (world[peer].unbroken_.contains(tied[next]) && std::ranges::count(tied, peer) == 0)
        tied.push_back(peer);
    }
    for (const NodeId peer : world[tied[next]].goodbyes_) {
      if (std::ranges::count(tied, peer) == 0) tied.push_back(peer);
    }
  }
  for (NodeId node = 0; node < world.size(); ++node) {
    const bool heard_of = world.any([node](const Process& process) { return process.layer_.knows(node); });
    if (heard_of && std::ranges::count(tied, node) == 0) return true;
  }
  return false;
}

bool Process::announcement_is_true(const World<Process>& world) {
  for (NodeId node = 0; node < world.size(); ++node) {
    if (world[node].announced() && !all_done(world) && !split(world, node)) return false;
  }
  return true;
}

// A newcomer may also fail by coming too late.
bool Process::failure_has_a_cause(const World<Process>& world) {
  const auto lost_a_link = [](const Process& process) {
    return process.unbroken_.size() < process.layer_.acquaintances().known.size();
  };
  for (NodeId node = 0; node < world.size(); ++node) {
    if (!world[node].founder_ || world[node].layer_.stage() != Stage::failed) continue;
    return world[node].layer_.tolerates_failed_links() ? split(world, node) : world.any(lost_a_link);
  }
  return true;
}

void Process::define(Problem<Process>& problem) {
  problem.name("peer", "A detector between Peers, on connections whose two ends come and go apart");
  problem.topology("ring");
  problem.limit<Send>(problem.setting("basic", 1, "How many basic messages are sent"));
  problem.limit<Break>(problem.setting("breaks", 0, "How many times one end finds a connection dead"));
  problem.limit<Disconnect>(problem.setting("disconnects", 0, "How many times a peer closes a link"));
  problem.limit<Connect>(problem.setting("connects", 0, "How many times a peer makes a link that is down"));
  problem.limit<Wake>(problem.setting("wakes", 0, "How many times a passive peer asks to work"));
  problem.limit<Leave>(problem.setting("leaves", 0, "How many peers leave"));
  problem.limit<Kill>(problem.setting("kills", 0, "How many peers are killed"));
  problem.inputs(&Process::offer);
  problem.setting("newcomers", 0, "How many of the nodes, the last ones, may join later");
  const bool calls_roll =
      !problem.flag("no-roll-call", "Stop where the detector announces, which leaves far fewer states");
  problem.always("a verdict is true", [](const World<Process>& world) {
    return !world.any(&Process::has_verdict) || all_done(world);
  });
  problem.always("the detector is right unless the network has split", announcement_is_true);
  problem.always("a failure has a cause", failure_has_a_cause);
  problem.eventually("each peer ends", [](const Process& process) {
    return !process.member_ || !process.running() || (!process.calls_roll_ && process.announced());
  });
  problem.sometimes("a verdict", calls_roll ? &Process::has_verdict : &Process::announced);
}

}  // namespace

void add_peer(Problems& all) {
  std::vector<AnyAlgorithm> detectors = algorithms_for(termination::Contract::name);
  std::erase_if(detectors,
                [](const AnyAlgorithm& detector) { return peer::objection_to(detector.info) != nullptr; });
  const auto usual =
      std::ranges::next(detectors.begin(), index_of_name("detector", "echo-dynamic", detectors));
  std::rotate(detectors.begin(), usual, detectors.end());

  AnyProblem outline{
      .examples =
          "  tacet check peer --graph path:3 --newcomers 1 --wakes 1\n"
          "  tacet check peer --graph ring:3 --breaks 1 --no-roll-call\n"
          "  tacet sim peer --nodes 8 --newcomers 2 --basic 20 --breaks 2 --connects 2 --leaves 1\n",
      .algorithms = infos_of(detectors),
      .shows_stamps = false};
  for (Info& info : outline.algorithms) info.needs = {.links = true, .size = true, .fifo = true};
  const auto finish = [detectors, infos = outline.algorithms](Specification& specification,
                                                              const Problem<Process>& /*problem*/,
                                                              const Settings& settings) {
    const std::size_t chosen = index_of_name("algorithm", settings.text("algorithm"), detectors);
    const AnyAlgorithm& detector = detectors[chosen];
    const Process::Options options{settings.count("newcomers", 0, no_node), !settings.flag("no-roll-call")};
    if (options.newcomers > 0 && !detector.info.tolerates.new_links)
      throw UsageError(std::string(detector.info.name) + " does not tolerate newcomers");
    specification.algorithm = {infos[chosen], &detail::Erased<Process>::type_of(),
                               [detector, options](const Site& site) {
                                 if (options.newcomers >= site.size)
                                   throw UsageError("at least one node must be a founder");
                                 return erase(Process(detector, site, options));
                               }};
    specification.finished = [](AnyRef process) { return process.as<Process>().finished(); };
  };
  all.stated.push_back(problem_of<Process>(std::move(outline), finish));
}

}  // namespace tacet::problem
