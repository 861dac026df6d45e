cmake_minimum_required(VERSION 3.21)
project(own_detector C CXX)

if(NOT TARGET tacet::lab)
  find_package(tacet REQUIRED COMPONENTS lab)
endif()
add_executable(own_detector own_detector.cpp)
target_link_libraries(own_detector PRIVATE tacet::lab)
