#pragma once

// Runs that are safe as they stand, and that one more fault takes past a stated limit.

#include <gtest/gtest.h>

#include "lease/scripted_cluster.hpp"

namespace tacet::lease {

// A holder on host 3 reaches member 1 alone, and is paused. That member restarts, learns from the others that
// nobody holds the lock, and lets a rival in, of whom member 2 hears nothing. The holder wakes after `then`,
// with a receipt that has not run out.
inline bool is_renewed_after_a_rival(ScriptedCluster& cluster, const std::function<void()>& then) {
  cluster.hosts.disconnect(3, 2);
  cluster.hosts.disconnect(0, 2);
  const ScriptedCluster::Client holder = cluster.ask_and_run(3);
  cluster.hosts.disconnect(3, 0);
  cluster.run(5 * second);
  cluster.freeze(3, 7 * second);
  cluster.run(5100 * millisecond);
  cluster.restart(1);
  const ScriptedCluster::Client rival = cluster.ask(0);
  cluster.run(second);
  EXPECT_TRUE(cluster.holds(rival));
  cluster.release(rival);
  cluster.run();
  then();
  cluster.hosts.disconnect(0, 1);
  const Time promised = cluster.of(holder).ticket.valid_until;
  cluster.run(second);
  cluster.hosts.connect(3, 2);
  cluster.run(2 * second);
  return cluster.of(holder).ticket.valid_until > promised;
}

// Member 2 is cut off. Its clone on host 3 and member 0 grant the lock to host 4, and the clone dies. Member
// 1 knows of no holder and, if `by_hearsay`, never meets the clone.
inline ScriptedCluster::Client grant_through_a_clone(ScriptedCluster& cluster, bool by_hearsay) {
  cluster.replace(3, cluster.hosts.disk(2), 2);
  for (const NodeId other : {0, 1, 3, 4}) cluster.hosts.disconnect(2, other);
  if (by_hearsay) cluster.hosts.disconnect(1, 3);
  cluster.hosts.disconnect(1, 4);
  cluster.run(11 * second);
  const ScriptedCluster::Client holder = cluster.ask_and_run(4);
  cluster.stop(3, false);
  return holder;
}

}  // namespace tacet::lease
