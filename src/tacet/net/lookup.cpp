#include "tacet/net/lookup.hpp"

#include <netdb.h>

#include <array>
#include <csignal>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "tacet/net/address.hpp"
#include "tacet/net/descriptor.hpp"

namespace tacet::net {
namespace {

constexpr std::size_t most_threads = 256;

// The names that threads are looking up, and who waits for each.
struct Questions {
  using Question = std::pair<pid_t, std::string>;  // A forked child has none of its parent's threads.

  std::mutex mutex;
  std::map<Question, std::vector<const Lookup::Done*>> open;
};

Questions& questions() {
  static auto* const all = new Questions;  // Never destroyed, since a thread may outlive main().
  return *all;
}

Lookup::Answer ask(const std::string& host, int flags) {
  addrinfo hints{};
  hints.ai_flags = flags;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* list = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), nullptr, &hints, &list); error != 0)
    return {.failure = Lookup::failure(host, error == EAI_SYSTEM ? error_text() : ::gai_strerror(error))};

  // `localhost` needs no key, so it must lead nowhere else, whatever a name server says.
  const bool loopback_only = Address{.host = host}.is_loopback();
  Lookup::Answer answer;
  for (const addrinfo* entry = list; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    const bool written = ::getnameinfo(entry->ai_addr, entry->ai_addrlen, text.data(), text.size(), nullptr,
                                       0, NI_NUMERICHOST) == 0;
    if (written && (!loopback_only || Address{.host = text.data()}.is_loopback()))
      answer.addresses.emplace_back(text.data());
  }
  ::freeaddrinfo(list);
  if (answer.addresses.empty()) answer.failure = Lookup::failure(host, "it has no address on loopback");
  return answer;
}

void answer_all(const Questions::Question& question, const Lookup::Answer& answer) {
  const std::scoped_lock lock(questions().mutex);
  const auto asked = questions().open.extract(question);
  for (const Lookup::Done* done : asked.mapped()) (*done)(answer);
}

// The thread starts with all signals blocked, so that it takes none that the program waits for.
void start_thread(const Questions::Question& question) {
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    std::thread([question] { answer_all(question, Lookup::now(question.second)); }).detach();
  } catch (const std::system_error& error) {
    answer_all(question, {.failure = Lookup::failure(question.second, error.what())});
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

Lookup::Lookup(const std::string& host, Done done) : done_(std::move(done)) {
  if (const Answer numeric = ask(host, AI_NUMERICHOST); numeric.failure.empty()) {
    done_(numeric);
    return;
  }
  const Questions::Question question(::getpid(), host);
  std::unique_lock lock(questions().mutex);
  const auto [entry, first] = questions().open.try_emplace(question);
  entry->second.push_back(&done_);
  const bool has_room = questions().open.size() <= most_threads;
  lock.unlock();
  if (!first) return;
  if (has_room) {
    start_thread(question);
  } else {
    answer_all(question, {.failure = failure(host, "too many other names are being looked up")});
  }
}

Lookup::~Lookup() {
  const std::scoped_lock lock(questions().mutex);
  for (auto& [question, waiting] : questions().open) std::erase(waiting, &done_);
}

Lookup::Answer Lookup::now(const std::string& host) { return ask(host, 0); }

std::string Lookup::failure(const std::string& host, const std::string& cause) {
  return "the name " + host + " could not be resolved: " + cause;
}

}  // namespace tacet::net
