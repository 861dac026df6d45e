#include "tacet/runtime/run_limits.hpp"

#include <utility>

namespace tacet::runtime {

InputLimits::InputLimits(const Specification& specification, Send send) : send_(std::move(send)) {
  for (const auto& [kind, count] : specification.limits) limits_.push_back({.kind = kind, .left = count});
}

std::optional<std::uint32_t> InputLimits::limit_on(std::string_view kind) const {
  for (std::uint32_t limit = 0; limit < limits_.size(); ++limit) {
    if (limits_[limit].kind == kind) return limit;
  }
  return std::nullopt;
}

void InputLimits::ask(std::uint32_t limit) {
  asking_ = true;
  send_(0, {Notice::Kind::asked, limit});
}

std::optional<std::uint32_t> InputLimits::take_permit() { return std::exchange(permit_, std::nullopt); }

void InputLimits::on(Rank from, Notice notice) {
  using enum Notice::Kind;
  Limit& limit = limits_.at(notice.limit);
  switch (notice.kind) {
    case asked:
      if (limit.left == 0) {
        limit.refused.push_back(from);
        return send_(from, {refused, notice.limit});
      }
      --limit.left;
      return send_(from, {granted, notice.limit});
    case granted:
      asking_ = false;
      permit_ = notice.limit;
      return;
    case refused:
      asking_ = false;
      limit.used_up = true;
      return;
    case returned:
      ++limit.left;
      for (const Rank rank : std::exchange(limit.refused, {})) send_(rank, {replenished, notice.limit});
      return;
    case replenished:
      limit.used_up = false;
      return;
  }
}

}  // namespace tacet::runtime
