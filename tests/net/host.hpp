#pragma once

#include <gtest/gtest.h>

#include <map>

#include "tacet/net/mesh.hpp"

namespace tacet::net {

struct Host : MeshEvents {
  Host(Loop& loop, MeshOptions options) : mesh(loop, std::move(options), *this) {}
  void on_up(PeerId peer) override {
    ++ups;
    if (after_up) after_up(peer);
  }
  void on_frame(PeerId peer, View payload) override {
    frames[peer].emplace_back(payload.begin(), payload.end());
  }
  void on_down(PeerId /*peer*/, const std::string& reason) override {
    downs.push_back(reason);
    if (after_down) after_down();
  }
  void on_refused(const std::string& /*who*/, const std::string& reason) override {
    refusals.push_back(reason);
  }

  int ups = 0;
  std::map<PeerId, std::vector<Buffer>> frames;
  std::vector<std::string> downs;
  std::vector<std::string> refusals;
  std::function<void(PeerId)> after_up;
  std::function<void()> after_down;
  Mesh mesh;
};

class LoopTest : public testing::Test {
 protected:
  using Clock = std::chrono::steady_clock;

  bool run_until(const std::function<bool()>& condition, Clock::duration limit = std::chrono::minutes(1)) {
    const auto deadline = Clock::now() + limit;
    while (!condition() && Clock::now() < deadline) loop.run_one(std::chrono::milliseconds(10));
    return condition();
  }

  void run_for(Clock::duration time) {
    run_until([] { return false; }, time);
  }

  Loop loop;
};

}  // namespace tacet::net
