// Mattern's four-counter method as MPI programs write it by hand: sum the messages sent and received again
// and again while idle, until two sums in a row are equal and balanced.

#include <map>
#include <utility>

#include "workload.hpp"

namespace bench {
namespace {

using Sums = std::array<std::uint64_t, 2>;

constexpr auto uncounted = [](int /*to*/) {};

class Verdict {
 public:
  bool follows_from(const Sums& sums) { return std::exchange(previous_, sums) == sums && sums[0] == sums[1]; }

 private:
  Sums previous_{1, 2};
};

// An all-reduce in log(size) / log(radix) steps. With radix 2 it is recursive doubling.
class Butterfly {
 public:
  Butterfly(Work& work, int radix) : work_(work), radix_(radix) {}

  std::uint64_t run() {
    work_.begin(uncounted);
    while (!done_) {
      if (work_.inbox.arrived()) {
        take();
        continue;
      }
      if (!open_) begin_wave();
      if (open_) {
        MPI_Wait(&work_.inbox.request, MPI_STATUS_IGNORE);
        take();
      }
    }
    return control_;
  }

 private:
  struct Step {
    int heard = 0;
    Sums sums{};
  };

  void take() {
    const Message message = work_.inbox.take();
    if (message.run != work_.run) return;
    if (message.hops > 0) {
      work_.handle(message, uncounted);
      return;
    }
    Step& step = steps_[{message.wave, message.stride}];
    ++step.heard;
    step.sums = {step.sums[0] + message.values[0], step.sums[1] + message.values[1]};
    advance();
  }

  void begin_wave() {
    open_ = true;
    ++wave_;
    stride_ = 1;
    sums_ = {work_.sent, work_.handled};
    send_step();
    advance();
  }

  void send_step() {
    const int digit = work_.self / stride_ % radix_;
    for (int offset = 1; offset < radix_; ++offset, ++control_) {
      work_.inbox.send(work_.self + ((digit + offset) % radix_ - digit) * stride_,
                       {.run = work_.run, .wave = wave_, .stride = stride_, .values = sums_});
    }
  }

  void advance() {
    while (open_) {
      const auto step = steps_.find({wave_, stride_});
      if (step == steps_.end() || step->second.heard < radix_ - 1) return;
      sums_ = {sums_[0] + step->second.sums[0], sums_[1] + step->second.sums[1]};
      steps_.erase(step);
      stride_ *= radix_;
      open_ = stride_ < work_.size;
      if (open_) {
        send_step();
      } else {
        done_ = verdict_.follows_from(sums_);
      }
    }
  }

  Work& work_;
  int radix_;
  int wave_ = 0;
  int stride_ = 1;
  bool open_ = false;
  bool done_ = false;
  Sums sums_{};
  Verdict verdict_;
  std::map<std::pair<int, int>, Step> steps_;
  std::uint64_t control_ = 0;
};

}  // namespace

std::uint64_t four_counter_on_iallreduce(Work& work) {
  Verdict verdict;
  Sums own{};
  Sums total{};
  MPI_Request wave = MPI_REQUEST_NULL;
  std::uint64_t waves = 0;
  work.begin(uncounted);
  for (;;) {
    if (work.inbox.arrived()) {
      const Message message = work.inbox.take();
      if (message.run == work.run) work.handle(message, uncounted);
      continue;
    }
    if (wave == MPI_REQUEST_NULL) {
      own = {work.sent, work.handled};
      MPI_Iallreduce(own.data(), total.data(), 2, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD, &wave);
      ++waves;
    }
    int finished = 0;
    MPI_Test(&wave, &finished, MPI_STATUS_IGNORE);
    if (finished != 0 && verdict.follows_from(total)) return waves;  // One message a wave, at the least.
  }
}

std::uint64_t four_counter_on_butterfly(Work& work, int radix) { return Butterfly(work, radix).run(); }

}  // namespace bench
