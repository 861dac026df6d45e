add_executable(bench_bounds bounds.cpp)
target_link_libraries(bench_bounds PRIVATE tacet::check tacet::sim fmt::fmt)
