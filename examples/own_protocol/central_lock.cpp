// A protocol of your own, with tacet's simulator, checker and replay: node 0 hands out a lock.
//
//     central_lock sim mutex --nodes 10 --load 5
//     central_lock check mutex --nodes 3 --forever
//     central_lock check mutex --algorithm central-newest --nodes 3 --forever

#include <tacet/cli/lab/own_protocol.hpp>

using tacet::NodeId;
using tacet::exclusion::Algorithm;
using tacet::exclusion::Site;

class CentralLock {
 public:
  // A message is a struct with a `kind`. If it has members, list them with TACET_FIELDS.
  struct Request {
    static constexpr std::string_view kind = "request";
  };
  struct Grant {
    static constexpr std::string_view kind = "grant";
  };
  struct Release {
    static constexpr std::string_view kind = "release";
  };
  using Message = std::variant<Request, Grant, Release>;
  using Out = tacet::exclusion::Out<Message>;

  explicit CentralLock(bool newest_first) : newest_first_(newest_first) {}

  // For each: its name, its summary, what it needs of the network, and how to make a node.
  static std::span<const Algorithm<CentralLock>> variants() {
    static constexpr Algorithm<CentralLock> all[] = {
        {{"central", "node 0 serves the oldest request", {}}, [](const Site&) { return CentralLock(false); }},
        {{"central-newest", "node 0 serves the newest", {}}, [](const Site&) { return CentralLock(true); }},
    };
    return all;
  }

  void acquire(const Site& /*site*/, Out& out) { out.send(0, Request{}); }
  void release(const Site& /*site*/, Out& out) { out.send(0, Release{}); }
  void on(const Site& /*site*/, NodeId /*from*/, Grant /*grant*/, Out& out) { out.grant(); }

  void on(const Site& /*site*/, NodeId from, Request /*request*/, Out& out) {
    queue_.insert(newest_first_ ? queue_.begin() : queue_.end(), from);
    serve(out);
  }
  void on(const Site& /*site*/, NodeId /*from*/, Release /*release*/, Out& out) {
    taken_ = false;
    serve(out);
  }

 private:
  void serve(Out& out) {
    if (taken_ || queue_.empty()) return;
    taken_ = true;
    out.send(queue_.front(), Grant{});
    queue_.erase(queue_.begin());
  }

  bool newest_first_;
  bool taken_ = false;
  std::vector<NodeId> queue_;

 public:
  // Every member that changes. The checker knows a node by these alone.
  TACET_FIELDS(taken_, queue_);
};

int main(int argc, char** argv) { return tacet::lab_main<CentralLock>(argc, argv); }
