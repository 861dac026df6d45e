#include "tacet/net/key.hpp"

#include <fcntl.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <sys/stat.h>

#include <cctype>

#include "tacet/base/error.hpp"
#include "tacet/net/descriptor.hpp"

namespace tacet::net {
namespace {

constexpr std::string_view format_line = "tacet-key-1";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::size_t longest_file = 4096;

}  // namespace

Key Key::generate() {
  Key key;
  ensure(RAND_priv_bytes(key.bytes.data(), static_cast<int>(key.bytes.size())) == 1,
         "the system supplies random bytes");
  return key;
}

Key Key::parse(std::string_view text, const std::string& origin) {
  // Keys get pasted through editors and secret stores, which add marks and change line ends.
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::string compact;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isspace(byte) == 0) compact += static_cast<char>(std::tolower(byte));
  }

  Key key;
  std::size_t size = 0;
  if (!compact.starts_with(format_line) || compact.size() != format_line.size() + (2 * key.bytes.size()) ||
      OPENSSL_hexstr2buf_ex(key.bytes.data(), key.bytes.size(), &size, &compact[format_line.size()], '\0') !=
          1 ||
      size != key.bytes.size()) {
    throw BadInput(origin + " is not a key file: expected '" + std::string(format_line) +
                   "' and 64 hexadecimal digits, as 'tacet keygen' writes them");
  }
  return key;
}

Key Key::load(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  std::string text(longest_file, '\0');
  const ssize_t size =
      file && ::fstat(file.get(), &status) == 0 ? ::read(file.get(), text.data(), text.size()) : -1;
  if (size < 0) throw UsageError("cannot read the key file " + path + ": " + error_text());
  text.resize(static_cast<std::size_t>(size));

  const Key key = parse(text, path);
  if ((status.st_mode & (S_IROTH | S_IWOTH)) != 0) {
    throw UsageError("the key file " + path + " is open to every user; run: chmod o-rw " + path);
  }
  return key;
}

void Key::save(const std::string& path) const {
  std::array<char, (2 * sizeof bytes) + 1> digits{};
  OPENSSL_buf2hexstr_ex(digits.data(), digits.size(), nullptr, bytes.data(), bytes.size(), '\0');
  const std::string text = std::string(format_line) + " " + digits.data() + "\n";

  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) {
    throw UsageError(errno == EEXIST
                         ? path + " already exists, and a cluster may depend on it; remove it first"
                         : "cannot create " + path + ": " + error_text());
  }
  errno = ENOSPC;  // What a short write means.
  if (::write(file.get(), text.data(), text.size()) != std::ssize(text) || ::fsync(file.get()) != 0) {
    const std::string why = error_text();
    ::unlink(path.c_str());
    throw UsageError("cannot write " + path + ": " + why);
  }
}

}  // namespace tacet::net
