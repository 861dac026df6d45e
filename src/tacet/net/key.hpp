#pragma once

#include <array>
#include <string>
#include <string_view>

namespace tacet::net {

// The secret that all hosts of a cluster share. Whoever has it is trusted.
struct Key {
  std::array<unsigned char, 32> bytes{};

  static Key generate();

  // Reads the 64 hexadecimal digits of a key file; `origin` names it in errors. Throws UsageError.
  static Key parse(std::string_view text, const std::string& origin);

  // Throws UsageError if the file is missing, is no key, or can be read by every user.
  static Key load(const std::string& path);

  // Writes a new file that only its owner can read. Throws UsageError rather than replace a file.
  void save(const std::string& path) const;
};

}  // namespace tacet::net
