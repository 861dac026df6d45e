tacet_test(runner SOURCES runner_test.cpp LIBRARIES tacet::tacet LABELS threads)

add_executable(run_protocols protocols.cpp)
target_include_directories(run_protocols PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(run_protocols PRIVATE -O0)
target_link_libraries(run_protocols PRIVATE tacet::lab)
foreach(transport threads tcp mpi)
  tacet_script_test(run_on_${transport} command.sh $<TARGET_FILE:run_protocols> ${transport} ${MPIEXEC_EXECUTABLE})
endforeach()
