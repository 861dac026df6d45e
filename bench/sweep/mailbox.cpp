// Mailbox, with each kind of message and each pattern of traffic.

#include "tacet/runtime/mailbox.hpp"

#include <map>

#include "calls.hpp"
#include "tacet/base/detail/random.hpp"

namespace tacet::bench {
namespace {

struct Pair {
  std::uint64_t key, value;
};
struct Token {
  int left;
};
using Numbers = std::vector<double>;
using Table = std::map<std::uint64_t, std::string>;
using Mail = Mailbox<Pair, Token, std::string, Numbers, Table>;

// Times `send` and the end of the phase, and checks that the ranks handled `each` messages on average.
double exchange(const Trial& trial, double each, const std::function<void(Mail&)>& send,
                const MailboxOptions& options = {}) {
  Mail mail(trial.ranks, options);
  std::uint64_t sum = 0;
  mail.on([&](Pair pair) { sum += pair.value; });
  mail.on([&](const std::string& text) { sum += text.size(); });
  mail.on([&](const Numbers& numbers) { sum += numbers.size(); });
  mail.on([&](const Table& table) { sum += table.size(); });
  mail.on([&](Token token) {
    if (token.left > 1) mail.send(trial.next(), Token{token.left - 1});
  });
  const double seconds = timed(trial.ranks, [&] {
    send(mail);
    mail.wait();
  });
  mail.contribute(Reduce::sum, mail.statistics().messages_handled);
  mail.wait();
  ensure(std::abs(mail.result<double>(Reduce::sum) - (each * mail.size())) < 0.5, "every message is handled");
  return seconds;
}

template <class Message>
double repeat(const Trial& trial, int times, const Message& message) {
  return exchange(trial, times, [&](Mail& mail) {
    for (int i = 0; i < times; ++i) mail.send(trial.next(), message);
  });
}

double scatter(const Trial& trial, Rank max_direct_ranks) {
  const auto send = [&](Mail& mail) {
    Random random(mail.rank());
    for (int i = 0; i < trial.count; ++i) mail.send(static_cast<Rank>(random.below(mail.size())), Pair{0, 1});
  };
  return exchange(trial, trial.count, send, {.max_direct_ranks = max_direct_ranks});
}

double alternate(const Trial& trial) {
  return exchange(trial, trial.count, [&](Mail& mail) {
    for (int i = 0; i < trial.count; ++i) {
      i % 2 == 0 ? mail.send(trial.next(), Pair{0, 1}) : mail.send(trial.next(), Token{1});
    }
  });
}

double broadcast(const Trial& trial) {
  return exchange(trial, 1.0 * trial.count * trial.ranks.size(), [&](Mail& mail) {
    for (int i = 0; i < trial.count; ++i) mail.broadcast(Pair{0, 1});
  });
}

double token(const Trial& trial) {
  return exchange(trial, 1.0 * trial.count / trial.ranks.size(), [&](Mail& mail) {
    if (mail.rank() == 0) mail.send(trial.next(), Token{trial.count});
  });
}

double phases(const Trial& trial) {
  return exchange(trial, trial.count, [&](Mail& mail) {
    for (int i = 0; i < trial.count; ++i) {
      if (i > 0) mail.wait();
      mail.send(trial.next(), Pair{0, 1});
    }
  });
}

double poll(const Trial& trial) {
  return exchange(trial, 0, [&](Mail& mail) {
    for (int i = 0; i < trial.count; ++i) mail.poll();
  });
}

double steps(const Trial& trial) {
  return exchange(trial, 0,
                  [&](Mail& mail) { mail.wait([left = trial.count]() mutable { return --left > 0; }); });
}

double table(const Trial& trial) {
  Table entries;
  for (int i = 0; i < trial.count; ++i) entries[scramble(i)] = "a value";
  return repeat(trial, 1, entries);
}

double create(const Trial& trial) {
  return timed(trial.ranks, [&] {
    for (int i = 0; i < trial.count; ++i) Mail(trial.ranks).wait();
  });
}

constexpr std::size_t kibibyte = 1024 / sizeof(double);

constexpr Call calls[] = {
    {"mailbox-scatter", [](const Trial& trial) { return scatter(trial, MailboxOptions().max_direct_ranks); }},
    {"mailbox-two-hops", [](const Trial& trial) { return scatter(trial, 0); }},
    {"mailbox-two-types", alternate},
    {"mailbox-strings", [](const Trial& trial) { return repeat(trial, trial.count, std::string(40, 'x')); }},
    {"mailbox-100-kib",
     [](const Trial& trial) { return repeat(trial, trial.count, Numbers(100 * kibibyte)); }},
    {"mailbox-one-vector",
     [](const Trial& trial) { return repeat(trial, 1, Numbers(trial.count * kibibyte)); }},
    {"mailbox-one-map", table},
    {"mailbox-broadcast", broadcast},
    {"mailbox-token", token},
    {"mailbox-phases", phases},
    {"mailbox-poll", poll},
    {"mailbox-steps", steps},
    {"mailbox-create", create},
};

}  // namespace

std::span<const Call> mailbox_calls() { return calls; }

}  // namespace tacet::bench
