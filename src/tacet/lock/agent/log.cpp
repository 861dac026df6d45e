#include "tacet/lock/agent/log.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>

#include "tacet/lock/local/text.hpp"
#include "tacet/lock/local/thread.hpp"

namespace tacet::lock {

class Log::Queue {
 public:
  explicit Queue(std::function<void(const std::string&)> sink) : sink_(std::move(sink)) {}

  void push(std::string text) {
    const std::scoped_lock guard(mutex_);
    if (bytes_ >= most_bytes) {
      ++lines_.back().dropped_after;
      return;
    }
    bytes_ += sizeof(Line) + text.size();
    lines_.push_back({.text = std::move(text), .at = now()});
    changed_.notify_all();
  }

  void drain() {
    std::unique_lock guard(mutex_);
    for (;;) {
      changed_.wait(guard, [this] { return closed_ || !lines_.empty(); });
      if (lines_.empty()) break;
      const Line line = std::move(lines_.front());
      lines_.pop_front();
      bytes_ -= sizeof(Line) + line.text.size();
      const Span delay = now() - line.at;
      deliver(guard, delay < second ? line.text : line.text + " (" + seconds_text(delay) + " ago)");
      if (line.dropped_after == 0 || abandoned_) continue;
      deliver(guard, "dropped " + std::to_string(line.dropped_after) + " lines: the log was not being read");
    }
    drained_ = true;
    changed_.notify_all();
  }

  // Whether drain() has finished.
  bool close() {
    std::unique_lock guard(mutex_);
    closed_ = true;
    changed_.notify_all();
    abandoned_ = !changed_.wait_for(guard, std::chrono::seconds(1), [this] { return drained_; });
    lines_.clear();
    return !abandoned_;
  }

 private:
  struct Line {
    std::string text;
    Time at = 0;
    std::uint64_t dropped_after = 0;
  };

  static constexpr std::size_t most_bytes = std::size_t{256} << 10U;

  void deliver(std::unique_lock<std::mutex>& guard, const std::string& text) {
    guard.unlock();
    try {
      sink_(text);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is nowhere left to say so.
    }
    guard.lock();
  }

  std::function<void(const std::string&)> sink_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Line> lines_;
  std::size_t bytes_ = 0;
  bool closed_ = false;
  bool drained_ = false;
  bool abandoned_ = false;
};

Log::Log(std::function<void(const std::string&)> sink) {
  if (!sink) return;
  queue_ = std::make_shared<Queue>(std::move(sink));
  thread_ = background_thread([queue = queue_] { queue->drain(); });
}

Log::~Log() {
  if (!queue_) return;
  end_minute();
  if (queue_->close()) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

void Log::write(const std::string& line) const {
  if (queue_) queue_->push(printable(line));
}

void Log::write_sparingly(const std::string& line) {
  constexpr int most_of_one = 10;
  constexpr int most_in_all = 100;
  if (now() >= minute_ends_) end_minute();
  if (line == last_shown_ || shown_in_all_ == most_in_all || shown_[line] == most_of_one) {
    ++left_out_;
    return;
  }
  ++shown_[line];
  ++shown_in_all_;
  last_shown_ = line;
  write(line);
}

void Log::end_minute() {
  if (left_out_ != 0)
    write("left out " + std::to_string(left_out_) + " lines that repeated or came too fast");
  minute_ends_ = now() + (60 * second);
  shown_.clear();
  last_shown_.clear();
  shown_in_all_ = 0;
  left_out_ = 0;
}

}  // namespace tacet::lock
