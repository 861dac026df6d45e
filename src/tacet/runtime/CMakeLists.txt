tacet_library(tacet FOLDERS . PUBLIC tacet::transport tacet::protocol)

if(TACET_WITH_TCP)
  tacet_sources(peer peer)
  target_sources(tacet_tcp PRIVATE ${peer})
endif()

if(TACET_WITH_MPI)
  tacet_library(mpi FOLDERS mpi PUBLIC tacet::tacet tacet::transport_mpi)
endif()

if(TACET_WITH_MPI AND TACET_WITH_FORTRAN)
  tacet_library(fortran
    SOURCES fortran/handles.c fortran/tacet_bindings.f90 fortran/tacet.f90 fortran/tacet_f08.f90
    PUBLIC tacet::mpi MPI::MPI_Fortran)
  set(modules ${PROJECT_BINARY_DIR}/fortran)
  set_target_properties(tacet_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${modules})
  target_include_directories(tacet_fortran PUBLIC
    $<BUILD_INTERFACE:${modules}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/tacet/fortran>)
  target_compile_options(tacet_fortran PRIVATE
    "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-Wextra;-pedantic>")
  install(FILES ${modules}/tacet.mod ${modules}/tacet_f08.mod DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tacet/fortran)
endif()
