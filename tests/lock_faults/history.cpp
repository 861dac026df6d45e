#include "lock_faults/history.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "tacet/base/error.hpp"

namespace tacet::lock_faults {
namespace {

constexpr unsigned value_bits = 24;
constexpr std::uint64_t value_mask = (std::uint64_t{1} << value_bits) - 1;

std::string name_of(const Grant& grant) {
  return "token " + std::to_string(grant.token) + " (process " + std::to_string(grant.process) + ")";
}

void audit_order(const std::vector<Grant>& by_entry, Audit& result) {
  std::uint64_t highest = 0;
  std::uint64_t highest_exclusive = 0;
  std::vector<Grant> inside;
  for (const Grant& grant : by_entry) {
    // One that was frozen before it could note its entry has no place in the order.
    if (grant.promised == grant.entered) continue;
    if (grant.token <= (grant.shared ? highest_exclusive : highest)) {
      result.faults.push_back(name_of(grant) + " is out of order");
    }
    highest = std::max(highest, grant.token);
    if (!grant.shared) highest_exclusive = std::max(highest_exclusive, grant.token);

    std::erase_if(inside, [&](const Grant& earlier) { return earlier.last_seen < grant.entered; });
    for (const Grant& earlier : inside) {
      if (earlier.shared && grant.shared) continue;
      if (earlier.frozen && earlier.promised <= grant.entered) {
        ++result.frozen_overlaps;
      } else {
        result.faults.push_back(name_of(grant) + " overlaps " + name_of(earlier));
      }
    }
    inside.push_back(grant);
  }
}

void audit_updates(const std::vector<Grant>& grants, std::uint64_t final_value, Audit& result) {
  std::vector<bool> written(final_value + 1);
  for (const Grant& grant : grants) {
    if (grant.wrote == 0) continue;
    ++result.updates;
    if (grant.wrote > final_value || written[grant.wrote]) {
      result.faults.push_back("the update to " + std::to_string(grant.wrote) + " was lost");
    } else {
      written[grant.wrote] = true;
    }
  }
  // A holder can be killed between its update and its note of it.
  if (final_value > result.updates + result.killed) result.faults.emplace_back("the counter is too high");
}

}  // namespace

std::optional<std::uint64_t> Resource::read(std::uint64_t token) {
  ensure(token >> (64 - value_bits) == 0, "tokens fit beside the value");
  std::uint64_t seen = token_and_value_;
  do {
    if (seen >> value_bits > token) return std::nullopt;
  } while (!token_and_value_.compare_exchange_weak(seen, token << value_bits | (seen & value_mask)));
  return seen & value_mask;
}

bool Resource::write(std::uint64_t token, std::uint64_t value) {
  std::uint64_t seen = token_and_value_;
  do {
    if (seen >> value_bits > token) return false;
  } while (!token_and_value_.compare_exchange_weak(seen, token << value_bits | value));
  return true;
}

std::uint64_t Resource::value() const { return token_and_value_ & value_mask; }

History& History::open(const std::string& path) {
  const int file = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  void* memory = MAP_FAILED;
  if (file >= 0 && ::ftruncate(file, sizeof(History)) == 0) {
    memory = ::mmap(nullptr, sizeof(History), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  }
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), path);
  ::close(file);
  return *static_cast<History*>(memory);
}

Grant& History::append() {
  const std::size_t index = size_++;
  ensure(index < capacity, "the history has room");
  return grants_[index];
}

Audit audit(std::span<const Grant> history, std::uint64_t final_value) {
  Audit result;
  std::vector<Grant> grants;
  for (const Grant& grant : history) {
    if (grant.entered == 0) continue;
    grants.push_back(grant);
    ++result.grants;
    result.lost += grant.lost ? 1 : 0;
    result.killed += grant.finished ? 0 : 1;
    result.fenced_off += grant.fenced_off ? 1 : 0;
  }
  std::ranges::sort(grants, {}, &Grant::entered);
  audit_order(grants, result);
  audit_updates(grants, final_value, result);
  return result;
}

}  // namespace tacet::lock_faults
