cmake_minimum_required(VERSION 3.22)
project(hello CXX)
set(TACET_URL "" CACHE STRING "Where tacet's git repository is")

include(FetchContent)  # First set(TACET_WITH_MPI ON), or _TCP or _LOCK, for more than the core.
FetchContent_Declare(tacet GIT_REPOSITORY ${TACET_URL} GIT_TAG main)
FetchContent_MakeAvailable(tacet)
add_executable(hello ../../hello_mailbox.cpp)
target_link_libraries(hello PRIVATE tacet::tacet)
