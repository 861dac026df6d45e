add_executable(detector_delay delay.cpp peers.cpp)
add_executable(detector_overhead overhead.cpp)
target_link_libraries(detector_delay PRIVATE tacet::mpi)
target_link_libraries(detector_overhead PRIVATE tacet::mpi)

# The same sources on SimGrid's MPI. Only the files that include mpi.h are compiled again. With
# eager sends, SimGrid 3.32 leaves some of the synchronous sends that close a transport unfinished; they come
# after all that is timed.
find_program(TACET_SMPICXX smpicxx)
if(TACET_SMPICXX)
  set(tacet ${PROJECT_SOURCE_DIR}/src/tacet)
  set(sources ${CMAKE_CURRENT_SOURCE_DIR}/delay.cpp ${CMAKE_CURRENT_SOURCE_DIR}/peers.cpp
    ${tacet}/transport/mpi.cpp ${tacet}/transport/mpi_frames.cpp ${tacet}/runtime/mpi/detector.cpp ${tacet}/runtime/mpi/c_interface.cpp)
  set(libraries tacet_tacet tacet_transport tacet_protocol tacet_machine tacet_base)
  list(TRANSFORM libraries REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
  add_custom_command(OUTPUT delay_on_smpi DEPENDS ${sources} workload.hpp ${libraries}
    COMMAND ${TACET_SMPICXX} -std=c++20 -O2 -DTACET_SMPI -DMPI_Issend=MPI_Isend
      -I${PROJECT_SOURCE_DIR}/src ${sources} ${archives}
      -o delay_on_smpi)
  add_custom_target(detector_delay_on_smpi DEPENDS delay_on_smpi)
endif()
