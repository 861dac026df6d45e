# The headers that a program may include. docs/install.md says what each is for.
set(interface
  mpi.h
  lock.h
  base/error.hpp
  base/fields.hpp
  runtime/detector.hpp
  runtime/mailbox.hpp
  runtime/mutex.hpp
  runtime/mpi/detector.hpp
  runtime/peer.hpp
  runtime/runner.hpp
  transport/transport.hpp
  transport/program.hpp
  transport/inbox.hpp
  transport/threads.hpp
  transport/mpi.hpp
  transport/tcp.hpp
  lock/client.hpp
  lock/member.hpp
  machine/machine.hpp
  machine/problem.hpp
  protocol/catalogue.hpp
  protocol/exclusion/contract.hpp
  protocol/termination/contract.hpp
  cli/lab/own_protocol.hpp
  sim/termination/simulate.hpp
  graph/graph.hpp
  graph/generators.hpp
  graph/load.hpp)

# What those need is in folders called detail.
file(GLOB_RECURSE details CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src/tacet src/tacet/*.hpp)
list(FILTER details INCLUDE REGEX "/detail/")

foreach(header IN LISTS interface details)
  get_filename_component(folder tacet/${header} DIRECTORY)
  install(FILES src/tacet/${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/${folder})
endforeach()
