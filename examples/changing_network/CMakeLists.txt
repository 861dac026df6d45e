cmake_minimum_required(VERSION 3.21)
project(changing_network C CXX)

if(NOT TARGET tacet::tcp)
  find_package(tacet REQUIRED COMPONENTS tcp)
endif()
add_executable(changing_network changing_network.cpp)
target_link_libraries(changing_network PRIVATE tacet::tcp)
