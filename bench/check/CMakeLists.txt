add_executable(bench_bounds bounds.cpp)
target_link_libraries(bench_bounds PRIVATE tacet::problem tacet::sim fmt::fmt)
