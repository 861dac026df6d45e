/* Works under a lock that spans hosts, from C. */

#include <inttypes.h>
#include <stdio.h>
#include <tacet/lock.h>

int main(void) {
  tacet_lock_client* client = NULL;
  tacet_lock* lock = NULL;
  int result = tacet_lock_connect(NULL, &client);
  if (result == TACET_LOCK_OK) result = tacet_lock_try(client, "migration", 30, NULL, &lock);
  if (result != TACET_LOCK_OK) fprintf(stderr, "%s\n", tacet_lock_error());
  for (int step = 1; step <= 3 && tacet_lock_held(lock); ++step) {
    printf("step %d with token %" PRIu64 "\n", step, tacet_lock_token(lock));
  }
  tacet_lock_release(lock);
  tacet_lock_client_free(client);
  return result != TACET_LOCK_OK;
}
