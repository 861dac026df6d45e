#include "tacet/runtime/detail/mailbox_core.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "tacet/base/error.hpp"

namespace tacet::runtime {
namespace {

// How many batches one poll takes from each source, so that a flood cannot keep a rank from its own work.
constexpr int batches_per_poll = 8;
// A busy rank sends its part-filled batches this often, times their number. That caps what they cost it.
constexpr double linger_seconds = 30e-6;
constexpr std::size_t min_batch_bytes = 64;
constexpr std::size_t largest_default_batch_bytes = 64'000;

MailboxOptions checked(const MailboxOptions& options) {
  const std::size_t batch_bytes = options.batch_bytes.value_or(min_batch_bytes);
  if (batch_bytes < min_batch_bytes || batch_bytes > options.send_bound_bytes ||
      options.send_bound_bytes > options.max_backlog_bytes) {
    throw UsageError("mailbox options need 64 <= batch_bytes <= send_bound_bytes <= max_backlog_bytes");
  }
  return options;
}

Batcher::Sizes batch_sizes(const Transport& transport, const MailboxOptions& options) {
  if (options.batch_bytes) return {.least = *options.batch_bytes, .most = *options.batch_bytes};
  const std::size_t most = std::min(largest_default_batch_bytes, options.send_bound_bytes);
  return {.least = std::min(transport.best_batch_bytes(), most), .most = most};
}

// Ranks that differed in these would misread each other's messages, or wait for ever.
std::string describe(const MailboxOptions& options, const Routes& routes,
                     std::initializer_list<std::size_t> type_sizes) {
  std::string text = "a Mailbox for types of";
  for (const std::size_t size : type_sizes) text += " " + std::to_string(size) + ",";
  text.back() = ' ';
  return text + "bytes, with " + (routes.relays() ? "two hops" : "one hop") + " and a send bound of " +
         std::to_string(options.send_bound_bytes);
}

// Each hop of a batch is one basic message to the detector. Echo needs those to stay on its graph, so its
// graph is the one that the routes use.
Detector make_detector(Transport& transport, Detector* parent, const MailboxOptions& options,
                       const Routes& routes, std::initializer_list<std::size_t> type_sizes) {
  transport.declare(describe(options, routes, type_sizes));  // Before the detector declares itself.
  DetectorOptions chosen{.algorithm = options.detector};
  if (routes.relays() && options.detector != "auto") chosen.neighbours = routes.neighbours();
  return parent != nullptr ? parent->nested(chosen) : Detector(transport, chosen);
}

// How many handlers, of any mailbox, this thread is inside. Their sends must not wait.
thread_local int handlers_running = 0;

// Adds one to a count until the end of the scope.
class Inside {
 public:
  explicit Inside(int& depth) : depth_(depth) { ++depth_; }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
  ~Inside() { --depth_; }

 private:
  int& depth_;
};

}  // namespace

MailboxCore::MailboxCore(Transport& transport, Detector* parent, const MailboxOptions& options,
                         std::initializer_list<std::size_t> type_sizes)
    : transport_(transport),
      options_(checked(options)),
      routes_(transport.rank(), transport.size(), transport.size() > options.max_direct_ranks),
      detector_(make_detector(transport, parent, options, routes_, type_sizes)),
      lanes_{Lanes(transport), Lanes(transport)},
      batcher_(transport.rank(), transport.size(), routes_, batch_sizes(transport, options), *this),
      handlers_(type_sizes.size()) {
  // Bytes taken but not yet receipted then come to under half the bound, so a sender never waits on those
  // alone.
  const std::size_t receipt_bytes = options.send_bound_bytes / (4 * (routes_.neighbours().size() + 1));
  for (Lanes& pair : lanes_) {
    pair.direct.set_receipt_bytes(receipt_bytes);
    pair.relayed.set_receipt_bytes(receipt_bytes);
    pair.direct.limit_unread_bytes(options.max_backlog_bytes);
    pair.relayed.limit_unread_bytes(options.max_backlog_bytes);
  }
}

MailboxCore::~MailboxCore() {
  if (std::uncaught_exceptions() > exceptions_at_start_) {
    transport_.fail_after_unwinding("an exception destroyed a Mailbox");
  } else if (last_sending_phase_ == phase()) {
    transport_.fail("a Mailbox was destroyed in the middle of a phase; call wait() first");
  }
}

// Whatever is thrown from the middle of a batch leaves messages unhandled, so no verdict could be true after
// it.
auto MailboxCore::ending_run_on_error(const auto& action) {
  try {
    return action();
  } catch (...) {
    transport_.fail(describe_current_exception());
    throw;
  }
}

void MailboxCore::set_handler(std::uint32_t type, Handler handler) {
  if (in_handler_ > 0) throw UsageError("a handler cannot set a handler of its own mailbox");
  handlers_[type] = std::move(handler);
}

std::byte* MailboxCore::begin_run(Rank to, std::uint32_t type, std::size_t bytes) {
  return batcher_.begin({.bytes = bytes, .type = type, .from = rank(), .to = to});
}

void MailboxCore::commit_run(Rank to) {
  batcher_.commit(to);
  if (shipped_ && handlers_running == 0) keep_within_bound();
}

void MailboxCore::broadcast_bytes(std::uint32_t type, std::span<const std::byte> message) {
  for (Rank offset = 1; offset <= size(); ++offset) {
    const Rank to = (rank() + offset) % size();
    if (std::byte* room = batcher_.extend(to, type, message.size())) {
      std::memcpy(room, message.data(), message.size());
    } else {
      std::memcpy(begin_run(to, type, message.size()), message.data(), message.size());
      commit_run(to);
    }
  }
}

// A batch is in flight from its first message, not from when it leaves.
void MailboxCore::opened(Leg leg) {
  detector_.sent(leg.hop);
  last_sending_phase_ = phase();
}

void MailboxCore::ship(Leg leg, Buffer batch) {
  shipped_ = true;
  if (leg.hop == rank()) {
    local_bytes_ += batch.size();
    local_.push_back(std::move(batch));
  } else {
    ++statistics_.batches_sent;
    statistics_.bytes_sent += batch.size();
    (leg.relayed ? lanes().relayed : lanes().direct).send_batch(leg.hop, std::move(batch));
  }
  statistics_.peak_backlog_bytes = std::max(statistics_.peak_backlog_bytes, backlog());
  if (handlers_running > 0 && backlog() > options_.max_backlog_bytes) {
    const std::string reason =
        "handlers are sending faster than messages are taken: the backlog passed max_backlog_bytes (" +
        std::to_string(options_.max_backlog_bytes) + ")";
    transport_.fail(reason);  // Even if the handler swallows the exception.
    throw Error(reason);
  }
}

// Receiving goes on meanwhile, or ranks that flood each other in a cycle would all wait for ever.
void MailboxCore::keep_within_bound() {
  receive();
  for (Idler idler(transport_); backlog() > options_.send_bound_bytes;) {
    if (receive()) {
      idler.reset();
    } else if (backlog() > options_.send_bound_bytes) {
      detector_.poll();  // Answers surveys.
      idler.pause();
    }
  }
  shipped_ = false;
}

bool MailboxCore::receive() {
  return ending_run_on_error([this] {
    bool any = receive_from(lanes().direct);
    if (routes_.relays()) any = receive_from(lanes().relayed) || any;
    for (int taken = 0; taken < batches_per_poll && !local_.empty(); ++taken) {
      const Buffer batch = std::move(local_.front());
      local_.pop_front();
      local_bytes_ -= batch.size();
      detector_.received(rank());
      unpack(batch);
      any = true;
    }
    return any;
  });
}

bool MailboxCore::receive_from(Channel& channel) {
  Packet packet;
  int taken = 0;
  for (; taken < batches_per_poll; ++taken) {
    // A relay that cannot pass batches on stops taking them, which slows their first senders. The last hop is
    // always read, so this cannot deadlock.
    if (&channel == &lanes().relayed && lanes().direct.backlog() > options_.send_bound_bytes) {
      channel.hold_back();
      break;
    }
    if (!channel.receive(packet)) break;
    detector_.received(packet.from);
    unpack(packet.data);
  }
  return taken > 0;
}

void MailboxCore::unpack(const Buffer& batch) {
  const Inside own_handler(in_handler_);
  const Inside any_handler(handlers_running);
  for (wire::Reader in(batch.bytes()); !in.rest().empty();) {
    const Run run = Run::read(in);
    const auto messages = in.take(run.bytes);
    if (run.to != rank()) {
      std::memcpy(batcher_.begin(run), messages.data(), messages.size());
      batcher_.commit(run.to);
    } else if (run.type < handlers_.size() && handlers_[run.type]) {
      statistics_.messages_handled += handlers_[run.type](run.from, messages);
    } else {
      throw UsageError(
          "rank " + std::to_string(run.from) + " sent message type " + std::to_string(run.type + 1) +
          " of a mailbox, which has no handler for it here; call on() before sending or waiting");
    }
  }
}

void MailboxCore::flush_if_stale() {
  if (batcher_.open_batches() == 0) return;
  const double now = transport_.now();
  if (now - flushed_at_ < linger_seconds * static_cast<double>(batcher_.open_batches())) return;
  flushed_at_ = now;
  flush();
}

void MailboxCore::refuse_in_handler() const {
  if (in_handler_ > 0) throw UsageError("a handler cannot poll or wait on its own mailbox");
}

bool MailboxCore::poll() {
  refuse_in_handler();
  const bool any = receive();
  flush_if_stale();
  return any;
}

// False only if this rank is idle: it has no work, no open batch and nothing for itself.
bool MailboxCore::serve(const Step& step) {
  refuse_in_handler();
  if (in_step_ > 0) throw UsageError("a step cannot wait on its own mailbox");
  const bool received = receive();
  if ((step && take_step(step)) || received) {
    flush_if_stale();
    return true;
  }
  flush();
  return !local_.empty();
}

bool MailboxCore::take_step(const Step& step) {
  return ending_run_on_error([&] {
    const Inside stepping(in_step_);
    const std::uint64_t handled = statistics_.messages_handled;
    const bool more = step();
    if (more && detector_.is_idle()) {
      // Work that no message brought is like a message to this rank: the detector allows it only under a
      // hold.
      detector_.sent(rank());
      detector_.received(rank());
    }
    // A send in the step may have run a handler, whose work the step did not see before it answered.
    return more || handled != statistics_.messages_handled;
  });
}

bool MailboxCore::done() { return !serve({}) && detector_.idle(); }

void MailboxCore::wait(const Step& step) {
  detector_.wait([&] { return serve(step); });
}

std::optional<StallReport> MailboxCore::wait_for(std::chrono::duration<double> timeout, const Step& step) {
  return detector_.wait_for(timeout, [&] { return serve(step); });
}

}  // namespace tacet::runtime
