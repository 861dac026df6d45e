#include "tacet/lock.h"
#include "tacet/lock/local/text.hpp"
#include "tacet/lock/member.hpp"

struct tacet_lock_client {
  std::unique_ptr<tacet::LockMember> member;
  tacet::LockClient client;
};

struct tacet_lock {
  tacet::Hold hold;
};

namespace {

using tacet::UsageError;

thread_local std::string last_error;
thread_local bool last_error_is_data = false;

int fail(int result, const char* why) {
  last_error = why;
  last_error_is_data = false;
  return result;
}

int fail(int result, const std::exception& error) {
  last_error = error.what();
  last_error_is_data = dynamic_cast<const tacet::DataError*>(&error) != nullptr;
  return result;
}

// No exception may pass into C.
int guarded(auto call) {
  try {
    return call();
  } catch (const tacet::NoAgent& error) {
    return fail(TACET_LOCK_NO_AGENT, error);
  } catch (const tacet::NoMajority& error) {
    return fail(TACET_LOCK_NO_MAJORITY, error);
  } catch (const UsageError& error) {
    return fail(TACET_LOCK_USAGE, error);
  } catch (const std::exception& error) {
    return fail(TACET_LOCK_FAILED, error);
  }
}

template <class T>
T& required(T* pointer) {
  if (pointer == nullptr) throw UsageError("a required argument is NULL");
  return *pointer;
}

std::string text(const char* optional) { return optional != nullptr ? optional : ""; }

std::chrono::nanoseconds duration(double seconds) {
  return std::chrono::nanoseconds(tacet::lock::to_span(seconds));
}

tacet::AgentConfig agent_config(const tacet_lock_config& given) {
  tacet::AgentConfig config{.standalone = given.standalone != 0,
                            .listen = text(given.listen),
                            .advertise = text(given.advertise),
                            .state_dir = text(given.state_dir),
                            .key_file = text(given.key_file),
                            .socket = text(given.socket),
                            .socket_group = text(given.socket_group),
                            .token_floor = given.token_floor};
  if (given.peers != nullptr) config.peers = {given.peers};
  if (given.max_lease_seconds != 0) config.max_lease = duration(given.max_lease_seconds);
  if (given.max_round_trip_seconds != 0) config.max_round_trip = duration(given.max_round_trip_seconds);
  if (given.log != nullptr) {
    config.log = [log = given.log, context = given.log_context](const std::string& line) {
      log(line.c_str(), context);
    };
  }
  return config;
}

tacet::LockOptions lock_options(const tacet_lock_options* given) {
  if (given == nullptr) return {};
  return {.shared = given->shared != 0,
          .lease = duration(given->lease_seconds),
          .hold_at_least = duration(given->hold_at_least_seconds)};
}

}  // namespace

int tacet_lock_connect(const char* socket, tacet_lock_client** out) {
  return guarded([&] {
    required(out) = nullptr;
    *out = new tacet_lock_client{.client = tacet::LockClient(text(socket))};
    return TACET_LOCK_OK;
  });
}

int tacet_lock_embed(const tacet_lock_config* config, tacet_lock_client** out) {
  return guarded([&] {
    required(out) = nullptr;
    auto member = std::make_unique<tacet::LockMember>(agent_config(required(config)));
    tacet::LockClient client = member->client();
    *out = new tacet_lock_client{.member = std::move(member), .client = std::move(client)};
    return TACET_LOCK_OK;
  });
}

void tacet_lock_client_free(tacet_lock_client* client) { delete client; }

int tacet_lock_acquire(tacet_lock_client* client, const char* name, const tacet_lock_options* options,
                       tacet_lock** out) {
  return guarded([&] {
    required(out) = nullptr;
    *out = new tacet_lock{required(client).client.acquire(text(name), lock_options(options))};
    return TACET_LOCK_OK;
  });
}

int tacet_lock_try(tacet_lock_client* client, const char* name, double timeout_seconds,
                   const tacet_lock_options* options, tacet_lock** out) {
  return guarded([&]() -> int {
    required(out) = nullptr;
    auto hold =
        required(client).client.try_acquire_for(text(name), duration(timeout_seconds), lock_options(options));
    if (!hold) return fail(TACET_LOCK_BUSY, "somebody else has the lock");
    *out = new tacet_lock{std::move(*hold)};
    return TACET_LOCK_OK;
  });
}

void tacet_lock_release(tacet_lock* lock) { delete lock; }

uint64_t tacet_lock_token(const tacet_lock* lock) { return lock != nullptr ? lock->hold.token() : 0; }

int tacet_lock_held(const tacet_lock* lock) { return lock != nullptr && lock->hold.held() ? 1 : 0; }

double tacet_lock_seconds_left(const tacet_lock* lock) {
  return lock != nullptr ? std::chrono::duration<double>(lock->hold.time_left()).count() : 0;
}

int tacet_lock_on_loss(tacet_lock* lock, void (*callback)(void*), void* context) {
  return guarded([&] {
    required(lock).hold.on_loss([call = &required(callback), context] { call(context); });
    return TACET_LOCK_OK;
  });
}

const char* tacet_lock_error() { return last_error.c_str(); }

int tacet_lock_error_is_data() { return last_error_is_data ? 1 : 0; }
