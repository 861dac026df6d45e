cmake_minimum_required(VERSION 3.22)
project(from_c C)

find_package(tacet REQUIRED COMPONENTS mpi lock)
add_executable(collatz ../../detector/collatz.c)
target_link_libraries(collatz PRIVATE tacet::mpi_shared)
add_executable(lock_from_c ../../lock_from_c.c)
target_link_libraries(lock_from_c PRIVATE tacet::lock_shared)
