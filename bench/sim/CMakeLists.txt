add_executable(bench_echo_heap echo_heap.cpp)

pkg_check_modules(simgrid IMPORTED_TARGET simgrid)
if(simgrid_FOUND)
  add_executable(bench_echo_simgrid echo_simgrid.cpp)
  target_link_libraries(bench_echo_simgrid PRIVATE PkgConfig::simgrid)
endif()
