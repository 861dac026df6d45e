cmake_minimum_required(VERSION 3.21)
project(own_protocol C CXX)

if(NOT TARGET tacet::lab)
  find_package(tacet REQUIRED COMPONENTS lab)
endif()
add_executable(central_lock central_lock.cpp)
target_link_libraries(central_lock PRIVATE tacet::lab)
