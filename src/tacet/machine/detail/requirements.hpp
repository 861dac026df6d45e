#pragma once

// What a class must have to be a machine. Each lack is one line from the compiler.

#include "tacet/machine/detail/step.hpp"

namespace tacet::detail {

// If this is false, the compiler has been told why, and the caller must instantiate nothing more.
template <class M>
consteval bool is_machine() {
  static_assert(HasFields<M>, "tacet: a machine lists the members that change with TACET_FIELDS, in public");
  return HasFields<M>;
}

}  // namespace tacet::detail
