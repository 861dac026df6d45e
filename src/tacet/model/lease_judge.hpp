#pragma once

// What counts as a fault of one leased lock, from true time. The simulator and the checker both ask here.

#include <cstdint>
#include <string_view>
#include <vector>

#include "tacet/base/fields.hpp"
#include "tacet/protocol/lease/types.hpp"

namespace tacet::model {

enum class LeaseFault : std::uint8_t { none, second_holder, token_out_of_order, lease_already_over };

std::string_view to_text(LeaseFault fault);

// A client holds the lock from its grant until it leaves, or until the last time that it was promised.
class LeaseJudge {
 public:
  LeaseFault enter(lease::Time now, std::uint32_t client, lease::Mode mode, lease::Token token,
                   lease::Time until);
  LeaseFault extend(lease::Time now, std::uint32_t client, lease::Time until);
  void leave(std::uint32_t client);

  std::size_t holders(lease::Time now) const;

 private:
  struct Holder {
    std::uint32_t client = 0;
    lease::Mode mode = lease::Mode::exclusive;
    lease::Time until = 0;
    TACET_FIELDS(client, mode, until);
  };

  std::vector<Holder> holders_;
  lease::Token highest_ = 0;
  lease::Token highest_exclusive_ = 0;

 public:
  TACET_FIELDS(holders_, highest_, highest_exclusive_);
};

}  // namespace tacet::model
