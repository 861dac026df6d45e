#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tacet::net {

// Whoever has a secret is trusted by every host whose key file holds it.
struct Secret {
  std::array<unsigned char, 32> bytes{};

  static Secret generate();

  // A digest of 16 hexadecimal digits, which may be shown to anyone.
  std::string id() const;

  friend bool operator==(const Secret&, const Secret&) = default;
};

// What a key file holds: one secret, or several while a new one is rolled out.
struct Key {
  static constexpr std::size_t most_secrets = 8;

  std::vector<Secret> secrets;  // Oldest first, and at least one.

  static Key generate() { return {{Secret::generate()}}; }

  // Reads the text of a key file; `origin` names it in errors. Throws UsageError.
  static Key parse(std::string_view text, const std::string& origin);

  // Throws UsageError if the file is missing, is no key, or can be read by every user.
  static Key load(const std::string& path);

  // Writes a new file that only its owner can read. Throws UsageError rather than replace a file.
  void save(const std::string& path) const;

  // Replaces a file in one step, and keeps its owner and permissions. Throws UsageError.
  void replace(const std::string& path) const;

  // Each secret's id, apart by spaces.
  std::string ids() const;
};

}  // namespace tacet::net
