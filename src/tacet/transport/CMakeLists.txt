tacet_library(transport
  SOURCES buffer.cpp inbox.cpp multiplexer.cpp program.cpp progress_thread.cpp threads.cpp transport.cpp
  PUBLIC tacet::base Threads::Threads)

if(TACET_WITH_MPI)
  tacet_library(transport_mpi SOURCES mpi.cpp mpi_frames.cpp PUBLIC tacet::transport MPI::MPI_CXX)
endif()

if(TACET_WITH_TCP)
  tacet_library(tcp SOURCES shared_loop.cpp tcp.cpp PUBLIC tacet::tacet PRIVATE tacet::net)
endif()
