#pragma once

// Keeps a problem's limits, which count inputs over all nodes. Rank 0 hands out a permit for each such input.

#include <optional>
#include <vector>

#include "tacet/machine/detail/any_problem.hpp"
#include "tacet/transport/transport.hpp"

namespace tacet::runtime {

class InputLimits {
 public:
  struct Notice {
    enum class Kind : std::uint32_t { asked, granted, refused, returned, replenished };
    Kind kind{};
    std::uint32_t limit = 0;
  };
  using Send = std::function<void(Rank to, Notice)>;

  InputLimits(const Specification& specification, Send send);

  // The limit on this kind of input, if it has one.
  std::optional<std::uint32_t> limit_on(std::string_view kind) const;
  bool used_up(std::uint32_t limit) const { return limits_[limit].used_up; }

  // A rank asks for one permit at a time, and then uses it or gives it back.
  void ask(std::uint32_t limit);
  bool asking() const { return asking_; }
  std::optional<std::uint32_t> take_permit();
  void give_back(std::uint32_t limit) { send_(0, {Notice::Kind::returned, limit}); }

  void on(Rank from, Notice notice);

 private:
  struct Limit {
    std::string_view kind;
    bool used_up = false;
    // At rank 0.
    std::uint32_t left = 0;
    std::vector<Rank> refused{};
  };

  std::vector<Limit> limits_;
  Send send_;
  bool asking_ = false;
  std::optional<std::uint32_t> permit_;
};

}  // namespace tacet::runtime
