// SET NX PX to lock, and a script that compares and deletes to unlock. Redlock writes to all its servers
// before it reads from any.

#include <hiredis/hiredis.h>
#include <unistd.h>

#include <vector>

#include "lock.hpp"
#include "tacet/base/detail/random.hpp"

namespace tacet::bench {
namespace {

using Reply = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

class Server {
 public:
  explicit Server(int port) : context_(redisConnect("127.0.0.1", port), redisFree) {
    require(context_ != nullptr && context_->err == 0, "cannot connect to Redis");
  }

  template <class... Strings>
  void send(const char* format, const Strings&... arguments) {
    redisAppendCommand(context_.get(), format, arguments.c_str()...);
    for (int done = 0; done == 0;) {
      if (redisBufferWrite(context_.get(), &done) != REDIS_OK) throw std::runtime_error(context_->errstr);
    }
  }

  Reply receive() {
    void* raw = nullptr;
    if (redisGetReply(context_.get(), &raw) != REDIS_OK) throw std::runtime_error(context_->errstr);
    Reply reply(static_cast<redisReply*>(raw), freeReplyObject);
    if (reply->type == REDIS_REPLY_ERROR) throw std::runtime_error(reply->str);
    return reply;
  }

 private:
  std::unique_ptr<redisContext, decltype(&redisFree)> context_;
};

class RedisLock final : public Lock {
 public:
  RedisLock(const Target& target, int servers, RedisWait wait)
      : key_(target.name),
        wake_key_(key_ + ":wake"),
        owner_(std::to_string(target.client)),
        wait_(wait),
        random_(target.client) {
    std::string script = "if redis.call('get',KEYS[1])~=ARGV[1] then return 0 end redis.call('del',KEYS[1]) ";
    if (wait == RedisWait::blpop) script += "redis.call('del',KEYS[2]) redis.call('rpush',KEYS[2],1) ";
    for (int index = 0; index < servers; ++index) {
      Server& server = servers_.emplace_back(23001 + index);
      server.send("SCRIPT LOAD %s", script + "return 1");
      script_hash_ = server.receive()->str;
    }
  }

  void lock() override {
    while (!attempt()) {
      if (wait_ == RedisWait::jitter) ::usleep(random_.below(1000));
      if (wait_ == RedisWait::blpop) {
        servers_[0].send("BLPOP %s 1", wake_key_);
        servers_[0].receive();
      }
    }
  }

  void unlock() override {
    for (Server& server : servers_)
      server.send("EVALSHA %s 2 %s %s %s", script_hash_, key_, wake_key_, owner_);
    for (Server& server : servers_) server.receive();
  }

 private:
  bool attempt() {
    for (Server& server : servers_) server.send("SET %s %s NX PX 30000", key_, owner_);
    std::size_t votes = 0;
    for (Server& server : servers_) votes += server.receive()->type == REDIS_REPLY_STATUS ? 1 : 0;
    if (votes > servers_.size() / 2) return true;
    if (votes > 0) unlock();
    return false;
  }

  std::string key_;
  std::string wake_key_;
  std::string owner_;
  RedisWait wait_;
  Random random_;
  std::vector<Server> servers_;
  std::string script_hash_;
};

}  // namespace

std::unique_ptr<Lock> redis_lock(const Target& target, int servers, RedisWait wait) {
  return std::make_unique<RedisLock>(target, servers, wait);
}

}  // namespace tacet::bench
