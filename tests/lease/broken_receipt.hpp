#pragma once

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

}  // namespace tacet::lease
