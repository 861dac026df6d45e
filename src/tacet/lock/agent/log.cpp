#include "tacet/lock/agent/log.hpp"

#include "tacet/lock/local/text.hpp"

namespace tacet::lock {

void Log::write(const std::string& line) const {
  if (sink_) sink_(printable(line));
}

void Log::write_sparingly(const std::string& line) {
  constexpr std::size_t most_a_minute = 30;
  const Time time = now();
  std::erase_if(recent_, [&](const auto& entry) { return time - entry.second > 60 * second; });
  if (recent_.size() < most_a_minute && recent_.emplace(line, time).second) write(line);
}

}  // namespace tacet::lock
