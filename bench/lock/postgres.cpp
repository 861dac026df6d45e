// A session's advisory lock, by prepared statements over TCP.

#include <libpq-fe.h>

#include "lock.hpp"

namespace tacet::bench {
namespace {

class PostgresLock final : public Lock {
 public:
  PostgresLock() {
    require(PQstatus(connection_) == CONNECTION_OK, PQerrorMessage(connection_));
    PQclear(PQprepare(connection_, "lock", "select pg_advisory_lock(1)", 0, nullptr));
    PQclear(PQprepare(connection_, "unlock", "select pg_advisory_unlock(1)", 0, nullptr));
  }
  ~PostgresLock() override { PQfinish(connection_); }

  void lock() override { execute("lock"); }
  void unlock() override { execute("unlock"); }

 private:
  void execute(const char* statement) {
    PGresult* result = PQexecPrepared(connection_, statement, 0, nullptr, nullptr, nullptr, 0);
    if (PQresultStatus(result) != PGRES_TUPLES_OK) throw std::runtime_error(PQerrorMessage(connection_));
    PQclear(result);
  }

  PGconn* connection_ = PQconnectdb(
      "host=127.0.0.1 port=23010 user=postgres dbname=postgres sslmode=disable gssencmode=disable");
};

}  // namespace

std::unique_ptr<Lock> postgres_lock() { return std::make_unique<PostgresLock>(); }

}  // namespace tacet::bench
