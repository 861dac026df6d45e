/* Termination detection for MPI programs that send their own messages.
 *
 * An error goes to the communicator's error handler, so it is fatal by default. Under MPI_ERRORS_RETURN a
 * call returns a negative number instead. The communicator must outlive the detector. */
#ifndef TACET_MPI_H
#define TACET_MPI_H

#include <mpi.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One thread at a time may use a detector. tacet_worker_create makes one for another thread. */
typedef struct tacet_detector tacet_detector;
typedef struct tacet_hold tacet_hold;

enum {
  TACET_NOT_YET = 0,
  TACET_DONE = 1,
  TACET_STALLED = 2,
  TACET_ERR_USAGE = -1, /* The call was wrong, and changed nothing. */
  TACET_ERR_FAILED = -2 /* Another rank or MPI failed. The detector can only be freed. */
};

/* Collective. A NULL algorithm means "auto". A rank starts active. If `comm` has a topology, that gives the
 * neighbours. */
int tacet_detector_create(MPI_Comm comm, const char* algorithm, tacet_detector** out);
/* The same, with the only other ranks that this one talks to. Each must list this one too. */
int tacet_detector_create_neighbours(MPI_Comm comm, const char* algorithm, int count, const int* neighbours,
                                     tacet_detector** out);
/* Collective. An independent scope, each phase of which holds `parent` on this rank. */
int tacet_detector_create_nested(tacet_detector* parent, const char* algorithm, tacet_detector** out);
/* Another thread's view of the same scope, which starts active. Needs MPI_THREAD_MULTIPLE. */
int tacet_worker_create(tacet_detector* detector, tacet_detector** out);
/* Collective, except for a worker, and before MPI_Finalize. NULL is ignored. */
void tacet_detector_free(tacet_detector* detector);

/* Before each send. Sending while idle is an error, unless the rank has a hold. */
int tacet_sent(tacet_detector* detector, int to);
/* After each receive. The rank is active again. */
int tacet_received(tacet_detector* detector, int from);
/* The rank is out of work. Never blocks. Returns 1 if all the work everywhere is done, and the rank is then
 * active in the next phase; otherwise 0. */
int tacet_idle(tacet_detector* detector);
/* How many times this detector has returned TACET_DONE. Put tacet_phase() % 2 in tags. */
long tacet_phase(const tacet_detector* detector);

/* MPI_Recv and tacet_received in one, idle meanwhile. Returns 0 with a message, or 1 when the phase ends.
 * `comm` must number the ranks as the detector's communicator does. */
int tacet_recv(tacet_detector* detector, void* buffer, int count, MPI_Datatype type, int source, int tag,
               MPI_Comm comm, MPI_Status* status);
/* MPI_Wait for a receive, idle meanwhile. Returns 0 when it completes; call tacet_received then. Returns 1
 * when the phase ends, and leaves the request pending. With a NULL `request` it waits only for that. */
int tacet_wait(tacet_detector* detector, MPI_Request* request, MPI_Status* status);

/* As tacet_idle and tacet_wait, but once MPI_Wtime() passes `deadline` they survey the ranks, which takes
 * up to 0.4 s, and then return TACET_STALLED. The phase goes on. */
int tacet_idle_until(tacet_detector* detector, double deadline);
int tacet_wait_until(tacet_detector* detector, MPI_Request* request, MPI_Status* status, double deadline);

/* The report behind the last TACET_STALLED, valid until the next. */
enum { TACET_BUSY = 0, TACET_HELD = 1, TACET_SHORT = 2, TACET_UNCOUNTED = 3 };
const char* tacet_report_text(const tacet_detector* detector);
/* Returns how many ranks are of one of the kinds above, and points `ranks` at them. */
int tacet_report_ranks(tacet_detector* detector, int kind, const int** ranks);

/* Keeps the phase from ending until the hold is released, which any thread may do at any thread level. The
 * rank must be active or held already. `label` appears in reports, and may be NULL. */
int tacet_hold_take(tacet_detector* detector, const char* label, tacet_hold** out);
void tacet_hold_release(tacet_hold* hold);

/* Reductions that arrive with the verdict. `op` is MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX or, for integers,
 * MPI_BAND, MPI_BOR or MPI_BXOR. `slot` tells apart several with the same `op`. The results are those of the
 * last phase that ended. */
int tacet_contribute_int(tacet_detector* detector, MPI_Op op, int slot, int64_t value);
int tacet_contribute_double(tacet_detector* detector, MPI_Op op, int slot, double value);
int tacet_result_int(tacet_detector* detector, MPI_Op op, int slot, int64_t* out);
int tacet_result_double(tacet_detector* detector, MPI_Op op, int slot, double* out);

/* The message of this thread's last error. */
const char* tacet_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
