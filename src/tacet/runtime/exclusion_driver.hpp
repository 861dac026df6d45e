#pragma once

#include <cstdint>
#include <memory>

#include "tacet/runtime/mutex.hpp"

namespace tacet::runtime {

// One rank's state machine of an exclusion algorithm, run over a channel. Not thread-safe.
class ExclusionDriver {
 public:
  // Throws UsageError for an unknown name, or an algorithm whose needs the options do not meet.
  static std::unique_ptr<ExclusionDriver> make(Channel& channel, const MutexOptions& options);

  virtual ~ExclusionDriver() = default;

  virtual void acquire() = 0;
  virtual void release() = 0;
  // Handles one message or, if there is none, the timer if it is due. False if there was nothing to do.
  virtual bool step() = 0;

  // Whether `step` will have something to do later, even if no message comes.
  virtual bool has_timer() const = 0;

  // From the grant until `release`.
  bool granted() const { return granted_; }
  std::uint64_t messages_sent() const { return messages_sent_; }

 protected:
  bool granted_ = false;
  std::uint64_t messages_sent_ = 0;
};

}  // namespace tacet::runtime
