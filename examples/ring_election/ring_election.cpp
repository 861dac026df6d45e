// Chang and Roberts's election on a ring: each candidate sends its id round, and only the highest comes back.
//
//     ring_election sim --nodes 100
//     ring_election check --nodes 4
//     ring_election check --nodes 4 --algorithm polite
//     ring_election run --nodes 6

#include <tacet/cli/lab/own_protocol.hpp>

using tacet::NodeId, tacet::Site;

struct Candidate {
  static constexpr std::string_view kind = "candidate";
  NodeId id = 0;
  TACET_FIELDS(id);
};
struct Elected {
  static constexpr std::string_view kind = "elected";
  NodeId id = 0;
  TACET_FIELDS(id);
};
// An input: this node wants a leader.
struct Stand {
  static constexpr std::string_view kind = "stand";
};

struct RingElection {
  using Message = std::variant<Candidate, Elected>;
  using Input = std::variant<Stand>;
  using Out = tacet::Out<Message>;

  bool drops_lower_ids = true;
  bool taking_part = false;
  bool leads = false;
  std::optional<NodeId> leader;
  TACET_FIELDS(taking_part, leads, leader);

  static std::span<const tacet::Algorithm<RingElection>> variants() {
    static constexpr tacet::Algorithm<RingElection> all[] = {
        {{"chang-roberts", "drops each id below its own"}, [](const Site&) { return RingElection{}; }},
        {{"polite", "passes on every id, which is wrong"}, [](const Site&) { return RingElection{false}; }},
    };
    return all;
  }

  static NodeId successor(const Site& site) { return (site.self + 1) % site.size; }

  void on(const Site& site, Stand /*input*/, Out& out) {
    taking_part = true;
    out.send(successor(site), Candidate{site.self});
  }
  void on(const Site& site, NodeId /*from*/, Candidate candidate, Out& out) {
    if (candidate.id == site.self) {
      leads = true;
      out.send(successor(site), Elected{site.self});
    } else if (candidate.id > site.self || !drops_lower_ids) {
      taking_part = true;
      out.send(successor(site), candidate);
    } else if (!taking_part) {
      on(site, Stand{}, out);
    }
  }
  void on(const Site& site, NodeId /*from*/, Elected elected, Out& out) {
    leader = elected.id;
    if (elected.id != site.self) out.send(successor(site), elected);
  }

  static void define(tacet::Problem<RingElection>& problem) {
    problem.name("election", "The nodes of a ring agree on one leader");
    problem.inputs([](const RingElection& node, const Site& site, tacet::Inputs<RingElection>& next) {
      if (node.taking_part) return;
      site.self == 0 ? next.must(Stand{}) : next.may(Stand{});
    });
    problem.always("at most one node leads", [](const tacet::World<RingElection>& world) {
      return world.count(&RingElection::leads) <= 1;
    });
    problem.eventually("every node knows the leader", [](const tacet::World<RingElection>& world) {
      return world.all([&](const RingElection& node) { return node.leader && world[*node.leader].leads; });
    });
    problem.sometimes("a node leads", &RingElection::leads);
  }
};

int main(int argc, char** argv) { return tacet::lab_main<RingElection>(argc, argv); }
