#include "tacet/base/error.hpp"

namespace tacet {

void throw_broken_invariant(const char* expectation) {
  throw BrokenInvariant(std::string("broken invariant: ") + expectation);
}

void throw_unknown_name(std::string_view what, std::string_view name, const std::vector<std::string>& known) {
  std::string message = "unknown ";
  message.append(what).append(" '").append(name).append("'; choose from ");
  for (const std::string& choice : known) {
    message.append(&choice == known.data() ? "" : ", ").append(choice);
  }
  throw UsageError(message);
}

}  // namespace tacet
