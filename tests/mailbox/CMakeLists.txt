# One set of tests, linked with each way of starting ranks.
add_library(mailbox_tests OBJECT ranks.cpp transport_test.cpp mailbox_test.cpp phases_test.cpp mutex_test.cpp)
target_link_libraries(mailbox_tests PUBLIC tacet::tacet GTest::gmock)
target_include_directories(mailbox_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(mailbox_tests PRIVATE -O0)

tacet_test(mailbox SOURCES ranks_in_process.cpp LIBRARIES mailbox_tests tacet::tcp LABELS threads)
add_test(NAME mailbox_tcp COMMAND test_mailbox --gtest_brief=1)
set_tests_properties(mailbox_tcp PROPERTIES ENVIRONMENT TACET_TEST_TCP=1 TIMEOUT 600 LABELS threads)

function(mailbox_mpi_test name launcher)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ranks_on_mpi.cpp ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE mailbox_tests GTest::gtest_main ${arg_LIBRARIES})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(test_${name} PRIVATE -O0)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  tacet_script_test(${name} under_mpirun.sh ${launcher} $<TARGET_FILE:test_${name}>)
endfunction()

mailbox_mpi_test(mailbox_mpi ${MPIEXEC_EXECUTABLE} LIBRARIES tacet::transport_mpi)

# Debian installs MPICH beside Open MPI.
find_program(TACET_MPICH_LAUNCHER mpirun.mpich)
pkg_check_modules(MPICH QUIET IMPORTED_TARGET mpich)
if(TACET_MPICH_LAUNCHER AND MPICH_FOUND)
  mailbox_mpi_test(mailbox_mpich ${TACET_MPICH_LAUNCHER}
    SOURCES ${PROJECT_SOURCE_DIR}/src/tacet/transport/mpi.cpp ${PROJECT_SOURCE_DIR}/src/tacet/transport/mpi_frames.cpp
    LIBRARIES PkgConfig::MPICH)
  target_compile_definitions(test_mailbox_mpich PRIVATE MPICH_SKIP_MPICXX)
endif()

add_executable(tcp_rank tcp_rank.cpp)
target_link_libraries(tcp_rank PRIVATE tacet::tcp)
tacet_script_test(mailbox_hosts across_hosts.sh $<TARGET_FILE:tcp_rank>)
