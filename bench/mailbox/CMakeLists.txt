foreach(name rate mutex)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE tacet::tcp tacet::transport_mpi)
endforeach()
