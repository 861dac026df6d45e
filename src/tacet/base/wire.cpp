#include "tacet/base/detail/wire.hpp"

#include "tacet/base/error.hpp"

namespace tacet::wire {

void throw_malformed(const char* cause) { throw BadMessage(std::string("malformed message: ") + cause); }

void detail::put_sorted(Bytes& out, std::vector<Bytes> items) {
  std::sort(items.begin(), items.end());
  for (const Bytes& item : items) out.insert(out.end(), item.begin(), item.end());
}

}  // namespace tacet::wire
