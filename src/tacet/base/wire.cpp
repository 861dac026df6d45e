#include "tacet/base/detail/wire.hpp"

#include "tacet/base/error.hpp"

namespace tacet::wire {

void throw_malformed(const char* cause) { throw BadMessage(std::string("malformed message: ") + cause); }

}  // namespace tacet::wire
