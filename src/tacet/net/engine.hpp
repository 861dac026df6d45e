#pragma once

// Asio is slow to compile, so only loop.cpp and socket.cpp include this.
#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>

#include "tacet/net/loop.hpp"

namespace tacet::net {

struct Loop::Engine {
  using Executor = asio::io_context::executor_type;

  asio::io_context context;
  asio::executor_work_guard<Executor> keep_running{context.get_executor()};
};

}  // namespace tacet::net
