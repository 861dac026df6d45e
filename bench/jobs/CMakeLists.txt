add_executable(bench_sssp sssp.cpp peers.cpp)
target_link_libraries(bench_sssp PRIVATE tacet::job tacet::graph_io tacet::transport_mpi)
