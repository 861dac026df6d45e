# `tacet lock` must start fast, so this program links only the C++ runtime.
add_executable(tacet-front main.cpp)
set_target_properties(tacet-front PROPERTIES OUTPUT_NAME tacet RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_include_directories(tacet-front PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(tacet-front PRIVATE TACET_VERSION="${PROJECT_VERSION}")
add_dependencies(tacet-command tacet-front)
install(TARGETS tacet-front DESTINATION bin)

if(TACET_WITH_LOCK)
  target_sources(tacet-front PRIVATE lock.cpp lock_arguments.cpp)
  target_compile_definitions(tacet-front PRIVATE TACET_WITH_LOCK)
  target_link_libraries(tacet-front PRIVATE tacet::lock_command)
endif()
if(NOT TACET_SANITIZE)
  # Loading the shared C++ runtime takes longer than everything else that `tacet lock` does.
  target_link_options(tacet-front PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections,--as-needed)
endif()
