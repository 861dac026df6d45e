// ZooKeeper's own recipe: make an ephemeral sequential node, and watch the one before it.

#include <semaphore.h>
#include <unistd.h>
#include <zookeeper/zookeeper.h>

#include <array>

#include "lock.hpp"

namespace tacet::bench {
namespace {

class ZooKeeperLock final : public Lock {
 public:
  explicit ZooKeeperLock(const Target& target) : folder_("/" + target.name) {
    sem_init(&woken_, 0, 0);
    zoo_set_debug_level(ZOO_LOG_LEVEL_ERROR);
    const std::string address = "127.0.0.1:" + std::to_string(23101 + target.member);
    session_ = zookeeper_init(address.c_str(), nullptr, 40'000, nullptr, nullptr, 0);
    for (int waited_ms = 0; zoo_state(session_) != ZOO_CONNECTED_STATE; ++waited_ms) {
      require(waited_ms < 60'000, "cannot connect to ZooKeeper");
      ::usleep(1000);
    }
    zoo_create(session_, folder_.c_str(), "", 0, &ZOO_OPEN_ACL_UNSAFE, 0, nullptr, 0);
  }
  ~ZooKeeperLock() override { zookeeper_close(session_); }

  void lock() override {
    std::array<char, 256> buffer{};
    check(zoo_create(session_, (folder_ + "/n").c_str(), "", 0, &ZOO_OPEN_ACL_UNSAFE,
                     ZOO_EPHEMERAL | ZOO_SEQUENCE, buffer.data(), buffer.size()));
    node_ = buffer.data();
    for (std::string ahead = predecessor(); !ahead.empty(); ahead = predecessor()) {
      const auto wake = [](zhandle_t*, int, int, const char*, void* self) {
        sem_post(&static_cast<ZooKeeperLock*>(self)->woken_);
      };
      int size = buffer.size();
      const std::string path = folder_ + "/" + ahead;
      if (zoo_wget(session_, path.c_str(), wake, this, buffer.data(), &size, nullptr) == ZOK)
        sem_wait(&woken_);
    }
  }

  void unlock() override { check(zoo_delete(session_, node_.c_str(), -1)); }

 private:
  static void check(int result) {
    if (result != ZOK) throw std::runtime_error(zerror(result));
  }

  std::string predecessor() {
    const std::string own = node_.substr(folder_.size() + 1);
    String_vector children{};
    check(zoo_get_children(session_, folder_.c_str(), 0, &children));
    std::string found;
    for (int index = 0; index < children.count; ++index) {
      if (children.data[index] < own && children.data[index] > found) found = children.data[index];
    }
    deallocate_String_vector(&children);
    return found;
  }

  std::string folder_;
  std::string node_;
  zhandle_t* session_ = nullptr;
  sem_t woken_{};
};

}  // namespace

std::unique_ptr<Lock> zookeeper_lock(const Target& target) { return std::make_unique<ZooKeeperLock>(target); }

}  // namespace tacet::bench
