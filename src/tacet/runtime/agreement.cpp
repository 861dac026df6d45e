#include "tacet/runtime/agreement.hpp"

#include <utility>

#include "tacet/base/error.hpp"
#include "tacet/base/wire.hpp"

namespace tacet::runtime {

Agreement::Agreement(Transport& transport, std::string settings)
    : channel_(transport), settings_(std::move(settings)) {
  channel_.send((transport.rank() + 1) % transport.size(), wire::to_bytes(settings_));
}

bool Agreement::compare() {
  Packet packet;
  if (!channel_.receive(packet)) return false;
  const auto theirs = wire::from_bytes<std::string>(packet.data.bytes());
  if (theirs == settings_) return compared_ = true;
  const std::string reason =
      "this rank made " + settings_ + ", but rank " + std::to_string(packet.from) + " made " + theirs;
  channel_.transport().fail(reason);
  throw UsageError(reason);
}

}  // namespace tacet::runtime
