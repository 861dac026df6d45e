// A request from its entry on: the record of its minimum hold, its renewals, and its loss.

#include <algorithm>
#include <bit>

#include "tacet/protocol/lease/requester.hpp"

namespace tacet::lease {

void Requester::enter(const Context& context, Pending& request, const Guards::Entry& entry) {
  const Config& config = context.config;
  const Span hold = request.waiter()->hold_at_least;
  const bool tells_voters = request.waiter()->watched || hold > 0;
  Ticket& ticket = request.ticket;
  ticket.token = entry.token;
  ticket.valid_until = lease_end(context, request, entry.voters);
  ticket.hold_until = hold > 0 ? context.now + hold : 0;
  Holder& holder = request.stage.emplace<Holder>(Holder{.entered_in = request.waiter()->epoch});
  ticket.receipts.reserve(config.members);
  for (MemberSet left = request.votes.from; left != 0; left = rest_of(left)) {
    const Votes::Latest& vote = request.votes.latest.at(first_of(left));
    take_receipt(context, request, {vote.voter, vote.until, vote.sent}, vote.above < entry.token);
  }
  request.votes = {};
  request.round.answered = entry.voters;
  observe(0, entry.token);
  if (hold > 0 && config.guards->records_holds()) {
    holder.recording = context.now + config.patience + request.window;
  } else {
    tell_granted(context, ticket);
  }
  if (tells_voters) begin_round(context, request);
}

void Requester::tell_granted(const Context& context, const Ticket& ticket) {
  context.out.notices.push_back({Outcome::granted, ticket.place.id, ticket.token, ticket.valid_until});
}

void Requester::take_receipt(const Context& context, Pending& request, const Receipt& receipt, bool sure) {
  if (receipt.voter == 0) return;
  std::vector<Receipt>& receipts = request.ticket.receipts;
  std::vector<Holder::Unproven>& unproven = request.holder()->unproven;
  const auto same_voter = [&](const Holder::Unproven& one) { return one.receipt.voter == receipt.voter; };
  const auto known = std::ranges::find(receipts, receipt.voter, &Receipt::voter);
  if (!sure) {
    if (known == receipts.end() && std::ranges::none_of(unproven, same_voter))
      unproven.push_back({receipt, context.now});
  } else if (known == receipts.end()) {
    receipts.push_back(receipt);
    std::erase_if(unproven, same_voter);
  } else if (receipt.until > known->until) {
    *known = receipt;
  }
}

// True if the vote counts towards a renewal.
bool Requester::hear_standing(const Context& context, Pending& request, Peer from, const Vote& vote) {
  const Config& config = context.config;
  Ticket& ticket = request.ticket;
  Holder& holder = *request.holder();
  const Receipt receipt{vote.voter, vote.until, vote.sent};
  if (vote.epoch != held_epoch) {
    if (vote.epoch == holder.entered_in) take_receipt(context, request, receipt, vote.above < ticket.token);
    return false;
  }
  const auto known = std::ranges::find(ticket.receipts, vote.voter, &Receipt::voter);
  // The voter's clock has passed the end of a receipt, and this one has not.
  const bool clock_stopped = vote.standing == Standing::lapsed && known != ticket.receipts.end() &&
                             known->sent <= vote.sent &&
                             context.now < known->sent + config.shortened(ticket.lease);
  holder.doubters &= ~only(from);
  if (vote.standing == Standing::doubtful && known == ticket.receipts.end()) holder.doubters |= only(from);
  if (clock_stopped || vote.standing == Standing::followed ||
      std::popcount(holder.doubters) >= config.blocking()) {
    ticket.valid_until = std::min(ticket.valid_until, context.now);
    lose(context, ticket, holder);
    return false;
  }
  const bool sure = vote.standing == Standing::sure;
  take_receipt(context, request, receipt, sure);
  if (sure && vote.kept) holder.recorded |= only(from);
  if (holder.recording && is_majority(config, holder.recorded) && context.now < ticket.valid_until) {
    holder.recording.reset();
    holder.recorded = 0;
    tell_granted(context, ticket);
  }
  return sure;
}

void Requester::extend(const Context& context, Pending& request, Holder& holder) {
  Ticket& ticket = request.ticket;
  // The client counts on a lapse being final.
  if (context.now >= ticket.valid_until) return lose(context, ticket, holder);
  const MemberSet votes = fresh_votes(context, request);
  if (!is_majority(context.config, votes)) return;
  const Time end = lease_end(context, request, votes);
  const Time sent = end - context.config.shortened(ticket.lease);
  if (sent >= request.round.began) request.round.answered = votes;
  std::erase_if(holder.unproven, [&](const Holder::Unproven& one) {
    if (one.heard >= sent) return false;
    ticket.receipts.push_back(one.receipt);
    holder.doubters = 0;
    return true;
  });
  if (end <= ticket.valid_until) return;
  ticket.valid_until = end;
  if (!holder.released && !holder.recording)
    context.out.notices.push_back({Outcome::extended, ticket.place.id, ticket.token, end});
}

void Requester::lose(const Context& context, const Ticket& ticket, Holder& holder) {
  holder.lost = true;
  if (holder.recording) holder.recording = context.now;
  if (holder.released || holder.recording) return;
  context.out.notices.push_back({Outcome::lost, ticket.place.id, ticket.token, ticket.valid_until});
}

void Requester::on_timer(const Context& context, Pending& request, Holder& holder) {
  if (!holder.lost && context.now >= request.ticket.valid_until) lose(context, request.ticket, holder);
  const bool unrecorded = holder.recording && context.now >= *holder.recording;
  if (unrecorded) context.out.notices.push_back({Outcome::no_majority, request.ticket.place.id});
  if (unrecorded || (holder.released && context.now >= request.ticket.hold_until))
    return finish(context, request);
  if (!holder.lost) {
    is_majority(context.config, request.round.answered) ? begin_round(context, request)
                                                        : send(context, request);
  }
  schedule(context, request);
}

Time Requester::next_duty(const Pending& request, const Holder& holder, Time send_at) {
  const Time ends = holder.released ? request.ticket.hold_until : holder.recording.value_or(never);
  return holder.lost ? ends : std::min({send_at, request.ticket.valid_until, ends});
}

}  // namespace tacet::lease
