/* Usage: dlopen LOCK_LIBRARY MPI_LIBRARY STATE_DIR
 * Uses both C interfaces as another language's bindings would, linked with neither. */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <tacet/lock.h>
#include <tacet/mpi.h>

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "expected: %s\n", what);
  exit(1);
}

static void* found(void* address) {
  require(address != NULL, dlerror());
  return address;
}

#define REQUIRE(condition) require(condition, #condition)
#define LOADED(function) ((__typeof__(function)*)found(dlsym(library, #function)))

static void use_the_lock(void* library, const char* state_dir) {
  const tacet_lock_config config = {.standalone = 1, .state_dir = state_dir};
  tacet_lock_client* client = NULL;
  tacet_lock* lock = NULL;
  tacet_lock* rival = NULL;
  REQUIRE(LOADED(tacet_lock_embed)(&config, &client) == TACET_LOCK_OK);
  REQUIRE(LOADED(tacet_lock_try)(client, "name", 30, NULL, &lock) == TACET_LOCK_OK);
  REQUIRE(LOADED(tacet_lock_held)(lock));
  REQUIRE(LOADED(tacet_lock_try)(client, "name", 0, NULL, &rival) == TACET_LOCK_BUSY);
  /* This is an exception inside the library. */
  REQUIRE(LOADED(tacet_lock_try)(client, "", 0, NULL, &rival) == TACET_LOCK_USAGE);
  LOADED(tacet_lock_release)(lock);
  LOADED(tacet_lock_client_free)(client);
  REQUIRE(dlclose(library) == 0);
}

static void use_the_detector(void* library) {
  tacet_detector* detector = NULL;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  REQUIRE(LOADED(tacet_detector_create)(MPI_COMM_WORLD, NULL, &detector) == 0);
  REQUIRE(LOADED(tacet_sent)(detector, -1) == TACET_ERR_USAGE);
  REQUIRE(LOADED(tacet_wait)(detector, NULL, MPI_STATUS_IGNORE) == TACET_DONE);
  REQUIRE(LOADED(tacet_phase)(detector) == 1);
  LOADED(tacet_detector_free)(detector);
  REQUIRE(dlclose(library) == 0);
}

int main(int argc, char** argv) {
  REQUIRE(argc == 4);
  use_the_lock(found(dlopen(argv[1], RTLD_NOW | RTLD_LOCAL)), argv[3]);
  MPI_Init(&argc, &argv);
  use_the_detector(found(dlopen(argv[2], RTLD_NOW | RTLD_LOCAL)));
  MPI_Finalize();
  puts("both work");
  return 0;
}
