cmake_minimum_required(VERSION 3.22)
project(hello CXX)

find_package(tacet REQUIRED)  # Add COMPONENTS mpi, tcp or lock for tacet::mpi, tacet::tcp or tacet::lock.
add_executable(hello ../../hello_mailbox.cpp)
target_link_libraries(hello PRIVATE tacet::tacet)
