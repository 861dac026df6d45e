# Programs that the manual describes but does not show. The script `examples` builds them against the installation.
cmake_minimum_required(VERSION 3.22)
project(programs CXX)

if(NOT TARGET tacet::lab)
  find_package(tacet REQUIRED COMPONENTS lab)
endif()
add_executable(own_transport own_transport.cpp)
target_link_libraries(own_transport PRIVATE tacet::tacet)
add_executable(simulate simulate.cpp)
target_link_libraries(simulate PRIVATE tacet::lab)
