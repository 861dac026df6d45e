#include <array>
#include <cstdio>
#include <limits>
#include <memory>
#include <mutex>
#include <string>

#include "tacet/base/error.hpp"
#include "tacet/mpi.h"
#include "tacet/protocol/termination/runnable.hpp"
#include "tacet/runtime/mpi/detector.hpp"
#include "tacet/transport/mpi_frames.hpp"

using tacet::Detector;
using tacet::MpiTransport;
using tacet::UsageError;
using tacet::transport::check_mpi;

struct tacet_detector {
  MPI_Comm comm;
  std::optional<std::vector<int>> neighbours;
  std::shared_ptr<MpiTransport> transport;  // Shared with workers and nested scopes.
  Detector detector;

  std::optional<std::uint64_t> probed_phase{};  // Set while a stall probe is under way.
  std::string report_text{};
  std::array<std::vector<int>, TACET_UNCOUNTED + 1> report_ranks{};
};

struct tacet_hold {
  Detector::Hold hold;
};

namespace {

constexpr double never = std::numeric_limits<double>::infinity();

thread_local std::array<char, 1024> last_error{};

// MPI has a limited number of codes, so all errors share one, whose text is the latest message.
int error_code() {
  static std::mutex mutex;
  static int code = MPI_SUCCESS;
  const std::scoped_lock lock(mutex);
  if (int error_class = 0; code == MPI_SUCCESS) {
    MPI_Add_error_class(&error_class);
    MPI_Add_error_code(error_class, &code);
  }
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  std::snprintf(text.data(), text.size(), "tacet: %.*s", MPI_MAX_ERROR_STRING - 16, last_error.data());
  MPI_Add_error_string(code, text.data());
  return code;
}

bool mpi_is_running() {
  int initialised = 0;
  int finalised = 0;
  MPI_Initialized(&initialised);
  MPI_Finalized(&finalised);
  return initialised != 0 && finalised == 0;
}

int raise(MPI_Comm comm, const std::exception& error) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s", error.what());
  if (mpi_is_running()) MPI_Comm_call_errhandler(comm == MPI_COMM_NULL ? MPI_COMM_WORLD : comm, error_code());
  return dynamic_cast<const UsageError*>(&error) != nullptr ? TACET_ERR_USAGE : TACET_ERR_FAILED;
}

template <class T>
T& given(T* pointer, const char* name) {
  if (pointer == nullptr) throw UsageError(std::string(name) + " is NULL");
  return *pointer;
}

// Calls body(detector), and turns an exception into an MPI error.
template <class Body>
int guard(tacet_detector* handle, Body body) noexcept {
  try {
    Detector& detector = given(handle, "the detector").detector;
    if constexpr (std::is_void_v<decltype(body(detector))>) {
      body(detector);
      return 0;
    } else {
      return body(detector);
    }
  } catch (const std::exception& error) {
    return raise(handle != nullptr ? handle->comm : MPI_COMM_NULL, error);
  }
}

tacet::DetectorOptions options_for(MPI_Comm comm, const char* algorithm,
                                   const std::optional<std::vector<int>>& neighbours) {
  tacet::DetectorOptions options{.algorithm = algorithm != nullptr ? algorithm : "auto",
                                 .neighbours = neighbours};
  if (!neighbours && options.algorithm != "auto" &&
      tacet::termination::find_runnable(options.algorithm).info.needs.links) {
    options.neighbours = tacet::topology_neighbours(comm);
  }
  return options;
}

void check_communicator(MPI_Comm comm) {
  if (!mpi_is_running()) throw UsageError("a detector needs MPI_Init first");
  if (comm == MPI_COMM_NULL) throw UsageError("the communicator is MPI_COMM_NULL");
  int joins_two_groups = 0;
  check_mpi(MPI_Comm_test_inter(comm, &joins_two_groups));
  if (joins_two_groups != 0) throw UsageError("a detector cannot watch an intercommunicator");
}

int create(MPI_Comm comm, const char* algorithm, const auto& list_neighbours, tacet_detector** out) noexcept {
  // Made first and closed last, since both are collective: an error on one rank must not hang the others.
  std::shared_ptr<MpiTransport> transport;
  try {
    if (out != nullptr) *out = nullptr;
    check_communicator(comm);
    transport = std::make_shared<MpiTransport>(comm);
    tacet_detector*& handle = given(out, "the place for the detector");
    const std::optional<std::vector<int>> neighbours = list_neighbours();
    handle = new tacet_detector{comm, neighbours, transport,
                                Detector(*transport, options_for(comm, algorithm, neighbours))};
    return 0;
  } catch (const std::exception& error) {
    if (transport) transport->fail(error.what());
    return raise(comm, error);
  }
}

int create_from(tacet_detector* from, tacet_detector** out, const auto& make) {
  return guard(from, [&](Detector& detector) {
    given(out, "the place for the detector") = nullptr;
    *out = new tacet_detector{from->comm, from->neighbours, from->transport, make(detector)};
  });
}

void keep_report(tacet_detector& handle, const tacet::StallReport& report) {
  const auto ranks_of = [](const auto& entries) {
    std::vector<int> ranks;
    ranks.reserve(entries.size());
    for (const auto& entry : entries) ranks.push_back(entry.rank);
    return ranks;
  };
  handle.report_text = to_text(report);
  handle.report_ranks = {report.busy, ranks_of(report.held), ranks_of(report.short_of_messages),
                         ranks_of(report.uncounted)};
}

// A stall probe goes on across calls, since the program returns to its own messages meanwhile.
bool stalled(tacet_detector& handle, double deadline) {
  Detector& detector = handle.detector;
  if (deadline == never || MPI_Wtime() < deadline) return false;
  if (handle.probed_phase != detector.phase()) {
    handle.probed_phase = detector.phase();
    detector.begin_survey();
  }
  if (!detector.is_idle()) detector.poll();
  const auto report = detector.survey();
  if (!report) return false;
  handle.probed_phase.reset();
  keep_report(handle, *report);
  return true;
}

int wait(tacet_detector& handle, MPI_Request& request, MPI_Status* status, double deadline) {
  Detector& detector = handle.detector;
  // Another thread may be using a nested scope on the same transport.
  const bool may_block = handle.transport.use_count() == 1 || !handle.transport->allows_threads();
  if (deadline == never && may_block)
    return tacet::wait_or_receive(detector, request, status) ? TACET_DONE : 0;
  for (tacet::Idler idler(*handle.transport);; detector.pause(idler)) {
    if (stalled(handle, deadline)) return TACET_STALLED;
    if (tacet::runtime::has_arrived(request, status)) return 0;
    if (detector.idle()) return TACET_DONE;
  }
}

// Returns whether the receive had matched no message.
bool withdraw(MPI_Request& request) {
  if (request == MPI_REQUEST_NULL) return true;
  MPI_Status status;
  int cancelled = 0;
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  return cancelled != 0;
}

tacet::Reduce reduce_of(MPI_Op op) {
  using enum tacet::Reduce;
  const std::pair<MPI_Op, tacet::Reduce> known[] = {
      {MPI_SUM, sum},      {MPI_PROD, product}, {MPI_MIN, min},     {MPI_MAX, max},
      {MPI_BAND, bit_and}, {MPI_BOR, bit_or},   {MPI_BXOR, bit_xor}};
  for (const auto& [mpi, reduce] : known) {
    if (mpi == op) return reduce;
  }
  throw UsageError(
      "the operation must be MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_BAND, MPI_BOR or MPI_BXOR");
}

template <class T>
int contribute(tacet_detector* handle, MPI_Op op, int slot, T value) noexcept {
  return guard(handle, [&](Detector& detector) { detector.contribute(reduce_of(op), value, slot); });
}

template <class T>
int result(tacet_detector* handle, MPI_Op op, int slot, T* out) noexcept {
  return guard(handle, [&](Detector& detector) {
    given(out, "the place for the result") = detector.result<T>(reduce_of(op), slot);
  });
}

}  // namespace

extern "C" {

int tacet_detector_create(MPI_Comm comm, const char* algorithm, tacet_detector** out) {
  return create(comm, algorithm, [] { return std::nullopt; }, out);
}

int tacet_detector_create_neighbours(MPI_Comm comm, const char* algorithm, int count, const int* neighbours,
                                     tacet_detector** out) {
  const auto list = [&] {
    if (count < 0 || (count > 0 && neighbours == nullptr))
      throw UsageError("the list of neighbours is not valid");
    return std::vector<int>(neighbours, neighbours + count);
  };
  return create(comm, algorithm, list, out);
}

int tacet_detector_create_nested(tacet_detector* parent, const char* algorithm, tacet_detector** out) {
  return create_from(parent, out, [&](Detector& outer) {
    return outer.nested(options_for(parent->comm, algorithm, parent->neighbours));
  });
}

int tacet_worker_create(tacet_detector* detector, tacet_detector** out) {
  return create_from(detector, out, [](Detector& shared) { return shared.worker(); });
}

void tacet_detector_free(tacet_detector* detector) { delete detector; }

// A send to MPI_PROC_NULL, as at the edge of a Cartesian grid, is no message.
int tacet_sent(tacet_detector* detector, int to) {
  return guard(detector, [to](Detector& counter) {
    if (to != MPI_PROC_NULL) counter.sent(to);
  });
}

int tacet_received(tacet_detector* detector, int from) {
  return guard(detector, [from](Detector& counter) {
    if (from != MPI_PROC_NULL) counter.received(from);
  });
}

int tacet_idle(tacet_detector* detector) { return tacet_idle_until(detector, never); }

long tacet_phase(const tacet_detector* detector) {
  if (detector == nullptr) return raise(MPI_COMM_NULL, UsageError("the detector is NULL"));
  return static_cast<long>(detector->detector.phase());
}

int tacet_recv(tacet_detector* detector, void* buffer, int count, MPI_Datatype type, int source, int tag,
               MPI_Comm comm, MPI_Status* status) {
  MPI_Request request = MPI_REQUEST_NULL;
  const int outcome = guard(detector, [&](Detector& /*detector*/) {
    MPI_Status own;
    if (status == MPI_STATUS_IGNORE) status = &own;
    check_mpi(MPI_Irecv(buffer, count, type, source, tag, comm, &request));
    if (wait(*detector, request, status, never) == 0) return tacet_received(detector, status->MPI_SOURCE);
    if (withdraw(request)) return int{TACET_DONE};
    throw tacet::Error(
        "tacet_recv matched a message sent after the phase ended: put tacet_phase() % 2 in tags");
  });
  withdraw(request);
  return outcome;
}

int tacet_wait(tacet_detector* detector, MPI_Request* request, MPI_Status* status) {
  return tacet_wait_until(detector, request, status, never);
}

int tacet_idle_until(tacet_detector* detector, double deadline) {
  return guard(detector, [&](Detector& idler) {
    if (idler.idle()) return TACET_DONE;
    return stalled(*detector, deadline) ? TACET_STALLED : TACET_NOT_YET;
  });
}

int tacet_wait_until(tacet_detector* detector, MPI_Request* request, MPI_Status* status, double deadline) {
  MPI_Request none = MPI_REQUEST_NULL;
  return guard(detector, [&](Detector& /*detector*/) {
    return wait(*detector, request != nullptr ? *request : none, status, deadline);
  });
}

const char* tacet_report_text(const tacet_detector* detector) {
  return detector != nullptr ? detector->report_text.c_str() : "";
}

int tacet_report_ranks(tacet_detector* detector, int kind, const int** ranks) {
  return guard(detector, [&](Detector& /*detector*/) {
    if (kind < TACET_BUSY || kind > TACET_UNCOUNTED) throw UsageError("a report has no such kind of rank");
    if (ranks != nullptr) *ranks = detector->report_ranks[kind].data();
    return static_cast<int>(detector->report_ranks[kind].size());
  });
}

int tacet_hold_take(tacet_detector* detector, const char* label, tacet_hold** out) {
  return guard(detector, [&](Detector& holder) {
    given(out, "the place for the hold") = nullptr;
    *out = new tacet_hold{label != nullptr ? holder.hold(label) : holder.hold()};
  });
}

void tacet_hold_release(tacet_hold* hold) { delete hold; }

int tacet_contribute_int(tacet_detector* detector, MPI_Op op, int slot, int64_t value) {
  return contribute(detector, op, slot, value);
}

int tacet_contribute_double(tacet_detector* detector, MPI_Op op, int slot, double value) {
  return contribute(detector, op, slot, value);
}

int tacet_result_int(tacet_detector* detector, MPI_Op op, int slot, int64_t* out) {
  return result(detector, op, slot, out);
}

int tacet_result_double(tacet_detector* detector, MPI_Op op, int slot, double* out) {
  return result(detector, op, slot, out);
}

const char* tacet_last_error(void) { return last_error.data(); }

}  // extern "C"
