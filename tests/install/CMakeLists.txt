# A sanitized library cannot be linked from an ordinary project.
if(NOT TACET_SANITIZE)
  tacet_script_test(install installed ${CMAKE_CURRENT_SOURCE_DIR}/use)
  foreach(script examples headers shared)
    tacet_script_test(install_${script} installed ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  endforeach()
endif()
if(TACET_WITH_LOCK)
  tacet_script_test(install_deb deb)
endif()

# The scripts build these against the installation. Here the linter learns how to compile them.
add_subdirectory(programs EXCLUDE_FROM_ALL)
add_library(dlopen_program OBJECT EXCLUDE_FROM_ALL dlopen.c)
target_include_directories(dlopen_program PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dlopen_program PRIVATE MPI::MPI_C)
target_compile_options(dlopen_program PRIVATE -Wno-pedantic)  # POSIX lets dlsym() return a function; ISO C does not.
