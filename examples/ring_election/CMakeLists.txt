cmake_minimum_required(VERSION 3.21)
project(ring_election C CXX)

if(NOT TARGET tacet::lab)
  find_package(tacet REQUIRED COMPONENTS lab)
endif()
add_executable(ring_election ring_election.cpp)
target_link_libraries(ring_election PRIVATE tacet::lab)
