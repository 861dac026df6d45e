/* A lock that spans hosts, through this host's agent or with the program itself as a member.
 *
 * A call returns TACET_LOCK_OK or one of the other results below, and sets its last argument to NULL unless
 * it succeeds. Any number of threads may share a client. */
#ifndef TACET_LOCK_H
#define TACET_LOCK_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tacet_lock_client tacet_lock_client;
typedef struct tacet_lock tacet_lock;

enum {
  TACET_LOCK_OK = 0,
  TACET_LOCK_BUSY = 1,         /* Somebody else has the lock. */
  TACET_LOCK_USAGE = -1,       /* A bad argument or configuration. */
  TACET_LOCK_NO_AGENT = -2,    /* This host's agent cannot be reached. */
  TACET_LOCK_NO_MAJORITY = -3, /* Too few members answered, so nothing is known of who has the lock. */
  TACET_LOCK_FAILED = -4       /* Out of memory or threads. */
};

/* Zero in any field is the default. */
typedef struct tacet_lock_options {
  int shared;
  double lease_seconds;         /* How long others wait if this host dies. */
  double hold_at_least_seconds; /* Others stay out for this long from entry, even after a release. */
} tacet_lock_options;

/* Each field is the option of `tacet agent` with the same name. Zero or NULL leaves it unset. */
typedef struct tacet_lock_config {
  int standalone;
  const char* peers; /* Apart by commas. */
  const char* listen;
  const char* advertise;
  const char* state_dir;
  const char* key_file;
  const char* socket;
  const char* socket_group;
  double max_lease_seconds;
  double max_round_trip_seconds;
  uint64_t token_floor;
  void (*log)(const char* line, void* context); /* Called on any thread. */
  void* log_context;
} tacet_lock_config;

/* Connects to an agent. NULL means $TACET_SOCKET, or the default path. */
int tacet_lock_connect(const char* socket, tacet_lock_client** out);
/* Runs an agent inside this program, on a thread of its own. */
int tacet_lock_embed(const tacet_lock_config* config, tacet_lock_client** out);
/* Release its locks first. NULL is ignored. */
void tacet_lock_client_free(tacet_lock_client* client);

/* Waits as long as it takes. `options` may be NULL. */
int tacet_lock_acquire(tacet_lock_client* client, const char* name, const tacet_lock_options* options,
                       tacet_lock** out);
/* Waits for another holder at most `timeout_seconds`, which may be 0. */
int tacet_lock_try(tacet_lock_client* client, const char* name, double timeout_seconds,
                   const tacet_lock_options* options, tacet_lock** out);
/* Releases and frees the lock, also a lost one. NULL is ignored. */
void tacet_lock_release(tacet_lock* lock);

/* The fencing token. */
uint64_t tacet_lock_token(const tacet_lock* lock);
/* 0 for good once the lock is lost, which is at least a sixth of the lease before anyone else can enter. */
int tacet_lock_held(const tacet_lock* lock);
/* How long it is certain that nobody else can enter. */
double tacet_lock_seconds_left(const tacet_lock* lock);
/* Calls `callback` once, on a background thread, when the lock is lost or if it has been. */
int tacet_lock_on_loss(tacet_lock* lock, void (*callback)(void* context), void* context);

/* Why this thread's latest call did not succeed. Valid until its next call. */
const char* tacet_lock_error(void);
/* 1 if that call failed on the contents of a key or state file, or on bytes that do not decode. */
int tacet_lock_error_is_data(void);

#ifdef __cplusplus
}
#endif

#endif
