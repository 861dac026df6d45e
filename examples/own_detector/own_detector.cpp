// A termination detector of your own: node 0 polls every node for its counts of basic messages. All is done
// when one poll finds as many sent as the poll before it found received.
//
//     own_detector sim termination --graph complete:8
//     own_detector check termination --graph complete:3 --starts 3 --basic 2
//     own_detector run termination --nodes 4 --transport tcp

#include <tacet/cli/lab/own_protocol.hpp>

using tacet::NodeId;
using tacet::Site;
using tacet::termination::Done;
using tacet::termination::NoTag;

class Polling {
 public:
  struct Poll {
    static constexpr std::string_view kind = "poll";
  };
  struct Counts {
    static constexpr std::string_view kind = "counts";
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    TACET_FIELDS(sent, received);
  };
  using Message = std::variant<Poll, Counts, Done>;
  using Out = tacet::termination::Out<Message>;
  using Tag = NoTag;

  static std::span<const tacet::Algorithm<Polling>> variants() {
    static constexpr tacet::Algorithm<Polling> all[] = {
        {{"polling", "node 0 polls until two polls agree", {.size = true, .single_initiator = true}},
         [](const Site&) { return Polling(); }},
    };
    return all;
  }

  // The computation.
  Tag sent(const Site& /*site*/, NodeId /*to*/, Out& /*out*/) {
    ++own_.sent;
    return {};
  }
  void received(const Site& /*site*/, NodeId /*from*/, Tag /*tag*/, Out& /*out*/) { ++own_.received; }
  void idle(const Site& /*site*/, Out& /*out*/) {}

  // The detector. These run only while the node is passive.
  bool may_start(const Site& site) const { return site.self == 0 && awaited_ == 0 && !done_; }
  void start(const Site& site, Out& out) {
    out.begin_wave();
    awaited_ = site.size;
    for (NodeId node = 0; node < site.size; ++node) out.send(node, Poll{});
  }
  void on(const Site& /*site*/, NodeId from, Poll /*poll*/, Out& out) { out.send(from, own_); }
  void on(const Site& site, NodeId /*from*/, Counts counts, Out& out) {
    total_.sent += counts.sent;
    total_.received += counts.received;
    if (--awaited_ > 0) return;
    if (received_before_ == total_.sent) {
      for (NodeId node = 0; node < site.size; ++node) out.send(node, Done{});
    }
    received_before_ = total_.received;
    total_ = {};
  }
  void on(const Site& /*site*/, NodeId /*from*/, Done /*done*/, Out& out) {
    done_ = true;
    out.announce();
  }

 private:
  Counts own_;
  bool done_ = false;
  // At node 0.
  NodeId awaited_ = 0;
  Counts total_;
  std::optional<std::uint64_t> received_before_;

 public:
  TACET_FIELDS(own_, done_, awaited_, total_, received_before_);
};

int main(int argc, char** argv) { return tacet::lab_main<Polling>(argc, argv); }
