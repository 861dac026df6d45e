cmake_minimum_required(VERSION 3.21)
project(two_phase_commit C CXX)

if(NOT TARGET tacet::lab)
  find_package(tacet REQUIRED COMPONENTS lab)
endif()
add_executable(two_phase_commit two_phase_commit.cpp)
target_link_libraries(two_phase_commit PRIVATE tacet::lab)
