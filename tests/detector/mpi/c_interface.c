/* The C interface, as a C program meets it under mpirun.
 * usage: c_interface [phases COUNT ALGORITHM... | threads | fatal] */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tacet/mpi.h>
#include <time.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

static int rank, ranks;

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "rank %d, line %d: %s (last error: %s)\n", rank, line, condition, tacet_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

/* tacet_wait spins inside MPI, which is slow with more ranks than cores. With a deadline it yields. */
static int wait_gently(tacet_detector* detector, MPI_Request* request, MPI_Status* status) {
  return tacet_wait_until(detector, request, status, MPI_Wtime() + 500);
}

static void nap(void) { nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL); }

static uint64_t mix(uint64_t x) {
  x = (x ^ (x >> 31)) * 0x9e3779b97f4a7c15U + 1;
  return x ^ (x >> 29);
}

/* A task's seed fixes the tree of tasks below it, so every rank can work out how many a phase has. */
typedef struct {
  uint64_t seed, depth, phase;
} Task;

static Task first_task(long phase, int owner) { return (Task){mix(mix(phase) + owner), 3, phase}; }
static int children(Task task) { return task.depth > 0 ? (int)(mix(task.seed) % 3) : 0; }
static Task child(Task task, int index) {
  return (Task){mix(task.seed + index + 1), task.depth - 1, task.phase};
}

static int64_t tasks_below(Task task) {
  int64_t count = 1;
  for (int i = 0; i < children(task); ++i) count += tasks_below(child(task, i));
  return count;
}

static void run_task(tacet_detector* detector, Task task) {
  CHECK(task.phase == (uint64_t)tacet_phase(detector));
  if (task.seed % 256 == 0) nap();
  for (const double end = MPI_Wtime() + (double)(task.seed % 16) * 2e-7; MPI_Wtime() < end;) continue;
  for (int i = 0; i < children(task); ++i) {
    const Task next = child(task, i);
    const int to = (int)((next.seed >> 8) % ranks);
    CHECK(tacet_sent(detector, to) == 0);
    MPI_Bsend(&next, sizeof next, MPI_BYTE, to, (int)(task.phase % 2), MPI_COMM_WORLD);
  }
  CHECK(tacet_contribute_int(detector, MPI_SUM, 0, 1) == 0);
}

static void phases_lose_nothing(const char* algorithm, long phases) {
  tacet_detector* detector;
  CHECK(tacet_detector_create(MPI_COMM_WORLD, algorithm, &detector) == 0);
  for (long phase = 0; phase < phases; ++phase) {
    run_task(detector, first_task(phase, rank));
    for (int done = 0, misses = 0; !done;) {
      int found;
      MPI_Status status;
      MPI_Iprobe(MPI_ANY_SOURCE, (int)(phase % 2), MPI_COMM_WORLD, &found, &status);
      if (found) {
        Task task;
        MPI_Recv(&task, sizeof task, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD, &status);
        CHECK(tacet_received(detector, status.MPI_SOURCE) == 0);
        run_task(detector, task);
      } else {
        done = tacet_idle(detector);
        if (!done && ++misses % 200 == 0) nap();
      }
    }
    int64_t expected = 0, counted;
    for (int owner = 0; owner < ranks; ++owner) expected += tasks_below(first_task(phase, owner));
    CHECK(tacet_result_int(detector, MPI_SUM, 0, &counted) == 0 && counted == expected);
  }
  CHECK(tacet_phase(detector) == phases);
  tacet_detector_free(detector);
}

static void its_traffic_never_meets_the_programs(void) {
  int number, arrived;
  MPI_Request anything;
  tacet_detector* detector;
  MPI_Irecv(&number, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &anything);
  tacet_detector_create(MPI_COMM_WORLD, NULL, &detector);
  CHECK(tacet_wait(detector, &anything, MPI_STATUS_IGNORE) == TACET_DONE);
  MPI_Test(&anything, &arrived, MPI_STATUS_IGNORE);
  CHECK(!arrived);
  MPI_Cancel(&anything);
  MPI_Wait(&anything, MPI_STATUS_IGNORE);
  tacet_detector_free(detector);
}

static void errors_return_when_asked(int thread_level) {
  MPI_Comm comm;
  tacet_detector *detector, *worker;
  tacet_hold* hold;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  CHECK(tacet_detector_create(comm, "safara", &detector) == TACET_ERR_USAGE && detector == NULL);
  CHECK(strstr(tacet_last_error(), "safra") != NULL);
  CHECK(tacet_detector_create(comm, NULL, &detector) == 0);
  CHECK(tacet_sent(detector, ranks) == TACET_ERR_USAGE);
  CHECK(tacet_sent(detector, MPI_PROC_NULL) == 0);
  CHECK(tacet_contribute_int(detector, MPI_MAXLOC, 0, 1) == TACET_ERR_USAGE);
  CHECK(tacet_contribute_double(detector, MPI_BOR, 0, 1) == TACET_ERR_USAGE);
  if (thread_level != MPI_THREAD_MULTIPLE) CHECK(tacet_worker_create(detector, &worker) == TACET_ERR_USAGE);
  tacet_sent(detector, rank);
  CHECK(tacet_idle(detector) == 0);
  CHECK(tacet_sent(detector, 0) == TACET_ERR_USAGE);
  CHECK(tacet_hold_take(detector, NULL, &hold) == TACET_ERR_USAGE);
  tacet_received(detector, rank);
  CHECK(wait_gently(detector, NULL, NULL) == TACET_DONE);
  MPI_Barrier(comm);
  /* Rank 0 leaves a phase early, which the others must hear of. */
  if (rank != 0) CHECK(wait_gently(detector, NULL, NULL) == TACET_ERR_FAILED);
  tacet_detector_free(detector);
  MPI_Comm_free(&comm);
}

static char handled[MPI_MAX_ERROR_STRING];

static void keep_error_text(MPI_Comm* comm, int* code, ...) {
  int length;
  (void)comm;
  MPI_Error_string(*code, handled, &length);
}

static void the_error_handler_learns_the_cause(void) {
  MPI_Comm comm;
  MPI_Errhandler handler;
  tacet_detector* detector;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_create_errhandler(keep_error_text, &handler);
  MPI_Comm_set_errhandler(comm, handler);
  tacet_detector_create(comm, NULL, &detector);
  CHECK(tacet_sent(detector, ranks) == TACET_ERR_USAGE);
  CHECK(strstr(handled, "tacet: there is no rank") != NULL);
  tacet_detector_free(detector);
  MPI_Errhandler_free(&handler);
  MPI_Comm_free(&comm);
}

/* Each communicator makes a path of the ranks, so the last is no neighbour of the first. */
static void a_topology_declares_the_neighbours(void) {
  const int open = 0, weight = 1, next = rank + 1, degree = next < ranks;
  int ends[64], targets[64];
  for (int i = 0; i < ranks; ++i) ends[i] = targets[i] = i + 1;
  ends[ranks - 1] = ranks - 1;
  MPI_Comm paths[3];
  MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &open, 0, &paths[0]);
  MPI_Graph_create(MPI_COMM_WORLD, ranks, ends, targets, 0, &paths[1]);
  MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &rank, &degree, &next, &weight, MPI_INFO_NULL, 0, &paths[2]);
  for (int i = 0; i < 4; ++i) {
    tacet_detector* detector;
    MPI_Comm comm = paths[i % 3];
    const int listed[] = {rank > 0 ? rank - 1 : rank, degree ? next : rank};
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK((i < 3 ? tacet_detector_create(comm, "echo-time", &detector)
                 : tacet_detector_create_neighbours(comm, "echo-priority", 2, listed, &detector)) == 0);
    if (rank == 0 && ranks > 2) CHECK(tacet_sent(detector, ranks - 1) == TACET_ERR_USAGE);
    int number = rank, received = 0;
    if (rank > 0) {
      CHECK(tacet_sent(detector, rank - 1) == 0);
      MPI_Bsend(&number, 1, MPI_INT, rank - 1, 0, comm);
    }
    while (tacet_recv(detector, &number, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE) == 0)
      ++received;
    CHECK(tacet_phase(detector) == 1 && received == degree);
    tacet_detector_free(detector);
  }
  for (int i = 0; i < 3; ++i) MPI_Comm_free(&paths[i]);
}

static int reports_only(tacet_detector* detector, int kind, int culprit) {
  const int* listed;
  return tacet_report_ranks(detector, kind, &listed) == 1 && listed[0] == culprit;
}

static void a_deadline_gives_a_report(void) {
  tacet_detector *detector, *inner;
  tacet_hold* hold = NULL;
  MPI_Request request;
  MPI_Status status;
  const int last = ranks - 1;
  double latest;
  tacet_detector_create(MPI_COMM_WORLD, NULL, &detector);
  CHECK(tacet_detector_create_nested(detector, "safra", &inner) == 0);
  tacet_contribute_double(inner, MPI_MAX, 3, rank / 2.0);
  CHECK(wait_gently(inner, NULL, NULL) == TACET_DONE);
  CHECK(tacet_result_double(inner, MPI_MAX, 3, &latest) == 0 && latest == last / 2.0);
  tacet_detector_free(inner);

  if (rank == last) {
    CHECK(tacet_hold_take(detector, "disk", &hold) == 0);
    MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
  }
  if (rank == 0) {
    tacet_sent(detector, last);
    do { /* On a loaded machine, a rank may miss a survey. */
      CHECK(tacet_wait_until(detector, NULL, NULL, MPI_Wtime()) == TACET_STALLED);
    } while (tacet_report_ranks(detector, TACET_BUSY, NULL) > 0 ||
             !reports_only(detector, TACET_SHORT, last));
    CHECK(reports_only(detector, TACET_HELD, last));
    CHECK(strstr(tacet_report_text(detector), "held by disk") != NULL);
    MPI_Bsend(NULL, 0, MPI_INT, last, 0, MPI_COMM_WORLD);
  }
  if (rank == last) {
    CHECK(wait_gently(detector, &request, &status) == 0);
    tacet_received(detector, status.MPI_SOURCE);
    tacet_hold_release(hold);
  }
  CHECK(wait_gently(detector, NULL, NULL) == TACET_DONE);
  tacet_detector_free(detector);
}

static void* work(void* detector) {
  for (int phase = 0; phase < 20; ++phase) {
    int64_t workers;
    tacet_contribute_int(detector, MPI_SUM, 0, 1);
    CHECK(tacet_wait(detector, NULL, NULL) == TACET_DONE);
    CHECK(tacet_result_int(detector, MPI_SUM, 0, &workers) == 0 && workers == 2 * ranks);
  }
  return NULL;
}

static void threads_share_a_detector(void) {
  tacet_detector *detector, *worker;
  pthread_t thread;
  tacet_detector_create(MPI_COMM_WORLD, NULL, &detector);
  CHECK(tacet_worker_create(detector, &worker) == 0);
  pthread_create(&thread, NULL, work, worker);
  work(detector);
  pthread_join(thread, NULL);
  tacet_detector_free(worker);
  tacet_detector_free(detector);
}

static void send_while_idle(void) {
  tacet_detector* detector;
  tacet_detector_create(MPI_COMM_WORLD, NULL, &detector);
  tacet_sent(detector, 0);
  tacet_idle(detector);
  fputs("idle\n", stderr);
  tacet_sent(detector, 0);
  fputs("survived\n", stderr);
}

int main(int argc, char** argv) {
  static char buffer[1 << 20];
  const char* mode = argc > 1 ? argv[1] : "";
  int level = MPI_THREAD_SINGLE;
  MPI_Init_thread(NULL, NULL, strcmp(mode, "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  MPI_Buffer_attach(buffer, sizeof buffer);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (strcmp(mode, "phases") == 0) {
    for (int i = 3; i < argc; ++i) phases_lose_nothing(argv[i], atol(argv[2]));
  } else if (strcmp(mode, "threads") == 0) {
    threads_share_a_detector();
  } else if (strcmp(mode, "fatal") == 0) {
    send_while_idle();
  } else {
    its_traffic_never_meets_the_programs();
    errors_return_when_asked(level);
    the_error_handler_learns_the_cause();
    a_topology_declares_the_neighbours();
    a_deadline_gives_a_report();
  }
  MPI_Finalize();
  return 0;
}
