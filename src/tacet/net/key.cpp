#include "tacet/net/key.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <cctype>
#include <filesystem>
#include <span>

#include "tacet/base/error.hpp"
#include "tacet/net/descriptor.hpp"

namespace tacet::net {
namespace {

constexpr std::string_view format_word = "tacet-key-1";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::size_t longest_file = 4096;

std::string hexadecimal(std::span<const unsigned char> bytes) {
  std::string digits(2 * bytes.size(), '\0');
  OPENSSL_buf2hexstr_ex(digits.data(), digits.size() + 1, nullptr, bytes.data(), bytes.size(), '\0');
  return digits;
}

// Keys get pasted through editors and secret stores, which add marks and change line ends.
std::string compact(std::string_view text) {
  std::string kept;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isspace(byte) == 0) kept += static_cast<char>(std::tolower(byte));
    if (kept.ends_with(byte_order_mark)) kept.resize(kept.size() - byte_order_mark.size());
  }
  return kept;
}

bool read_secret(const std::string& entry, Secret& secret) {
  std::size_t size = 0;
  return entry.starts_with(format_word) &&
         OPENSSL_hexstr2buf_ex(secret.bytes.data(), secret.bytes.size(), &size, &entry[format_word.size()],
                               '\0') == 1 &&
         size == secret.bytes.size();
}

// These two leave the cause of a failure in `errno`.
bool write_key(const Key& key, const Descriptor& file) {
  std::string text;
  for (const Secret& secret : key.secrets)
    text.append(format_word).append(" ").append(hexadecimal(secret.bytes)).append("\n");
  errno = ENOSPC;  // What a short write means.
  return ::write(file.get(), text.data(), text.size()) == std::ssize(text) && ::fsync(file.get()) == 0;
}

bool copy_access(const char* from, const Descriptor& to) {
  constexpr const char* acl_name = "system.posix_acl_access";
  std::vector<char> acl(XATTR_SIZE_MAX);
  const ssize_t acl_size = ::getxattr(from, acl_name, acl.data(), acl.size());
  ::fremovexattr(to.get(), acl_name);  // One that the directory handed down.
  struct stat status{};
  return ::stat(from, &status) == 0 && ::fchown(to.get(), status.st_uid, status.st_gid) == 0 &&
         (acl_size <= 0 || ::fsetxattr(to.get(), acl_name, acl.data(), acl_size, 0) == 0) &&
         ::fchmod(to.get(), status.st_mode & ALLPERMS) == 0;
}

[[noreturn]] void abandon(const std::string& unfinished, const std::string& path) {
  const std::string why = error_text();
  ::unlink(unfinished.c_str());
  throw UsageError("cannot write " + path + ": " + why);
}

}  // namespace

Secret Secret::generate() {
  Secret secret;
  ensure(RAND_priv_bytes(secret.bytes.data(), static_cast<int>(secret.bytes.size())) == 1,
         "the system supplies random bytes");
  return secret;
}

std::string Secret::id() const {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(bytes.data(), bytes.size(), digest.data());
  return hexadecimal(std::span(digest).first(8));
}

Key Key::parse(std::string_view text, const std::string& origin) {
  constexpr std::size_t entry_size = format_word.size() + (2 * sizeof(Secret::bytes));
  const std::string entries = compact(text);
  Key key;
  for (std::size_t at = 0; at == 0 || at < entries.size(); at += entry_size) {
    Secret secret;
    if (!read_secret(entries.substr(at, entry_size), secret)) {
      throw BadInput(origin + " is not a key file: expected '" + std::string(format_word) +
                     "' and 64 hexadecimal digits" +
                     (at == 0 ? "" : " after key " + std::to_string(at / entry_size)) +
                     ", as 'tacet keygen' writes them");
    }
    std::erase(key.secrets, secret);
    key.secrets.push_back(secret);
  }
  if (key.secrets.size() > most_secrets) {
    throw BadInput(origin + " holds " + std::to_string(key.secrets.size()) + " keys, and the most is " +
                   std::to_string(most_secrets));
  }
  return key;
}

Key Key::load(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  std::string text(longest_file + 1, '\0');
  std::size_t size = 0;
  ssize_t got = file && ::fstat(file.get(), &status) == 0 ? 1 : -1;
  // A pipe may bring one key at a time.
  while (got > 0 && (got = ::read(file.get(), &text[size], text.size() - size)) > 0) size += got;
  if (got < 0) throw UsageError("cannot read the key file " + path + ": " + error_text());
  if (size > longest_file)
    throw BadInput(path + " is not a key file: it is longer than " + std::to_string(longest_file) + " bytes");
  text.resize(size);

  Key key = parse(text, path);
  if ((status.st_mode & (S_IROTH | S_IWOTH)) != 0) {
    throw UsageError("the key file " + path + " is open to every user; run: chmod o-rw " + path);
  }
  return key;
}

void Key::save(const std::string& path) const {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) {
    throw UsageError(errno == EEXIST ? path +
                                           " already exists, and a cluster may depend on it; give it a new "
                                           "key with --add, or remove it first"
                                     : "cannot create " + path + ": " + error_text());
  }
  if (!write_key(*this, file)) abandon(path, path);
}

void Key::replace(const std::string& path) const {
  std::error_code error;
  const std::filesystem::path target = std::filesystem::canonical(path, error);  // A link stays a link.
  if (error) throw UsageError("cannot write " + path + ": " + error.message());
  std::string draft = target.string() + ".XXXXXX";
  const Descriptor file(::mkostemp(draft.data(), O_CLOEXEC));
  if (!file) throw UsageError("cannot create a file beside " + path + ": " + error_text());
  if (!copy_access(target.c_str(), file) || !write_key(*this, file) ||
      ::rename(draft.c_str(), target.c_str()) != 0) {
    abandon(draft, path);
  }
  const Descriptor directory(::open(target.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory || ::fsync(directory.get()) != 0)
    throw UsageError(path + " was replaced, but may not be on the disk yet: " + error_text());
}

std::string Key::ids() const {
  std::string text;
  for (const Secret& secret : secrets) text.append(text.empty() ? "" : " ").append(secret.id());
  return text;
}

}  // namespace tacet::net
