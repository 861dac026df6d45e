# A sanitized library cannot be linked from an ordinary project.
if(NOT TACET_SANITIZE)
  tacet_script_test(install installed ${CMAKE_CURRENT_SOURCE_DIR}/use)
  tacet_script_test(install_shared installed ${CMAKE_CURRENT_SOURCE_DIR}/shared)
endif()

# The script `shared` builds this against the installation. Here it gets the project's warnings and lint.
add_library(dlopen_program OBJECT dlopen.c)
target_include_directories(dlopen_program PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dlopen_program PRIVATE MPI::MPI_C)
target_compile_options(dlopen_program PRIVATE -Wno-pedantic)  # POSIX lets dlsym() return a function; ISO C does not.
