#pragma once

#include <functional>
#include <string>
#include <vector>

namespace tacet::net {

// Asks the system for a host's addresses, on a thread that nothing joins, since getaddrinfo cannot be
// interrupted. Look-ups of one name that overlap share a thread, and no answer is kept.
class Lookup {
 public:
  struct Answer {
    std::vector<std::string> addresses;  // Numeric, in the system's order of preference.
    std::string failure;                 // Why there are none.
  };
  using Done = std::function<void(const Answer&)>;

  // `done` is called once, from any thread and perhaps from here. It must be quick, and make or destroy no
  // Lookup. An IP address is its own answer, and costs no thread.
  Lookup(const std::string& host, Done done);
  Lookup(const Lookup&) = delete;
  Lookup& operator=(const Lookup&) = delete;
  Lookup(Lookup&&) = delete;
  Lookup& operator=(Lookup&&) = delete;
  // Does not wait for the answer. After it, `done` is neither running nor called.
  ~Lookup();

  // Waits for the answer, on this thread.
  static Answer now(const std::string& host);

  static std::string failure(const std::string& host, const std::string& cause);

 private:
  Done done_;
};

}  // namespace tacet::net
