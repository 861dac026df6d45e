# `tacet lock` must start fast, so this program links only the C++ runtime.
add_executable(tacet-front main.cpp)
set_target_properties(tacet-front PROPERTIES OUTPUT_NAME tacet RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_include_directories(tacet-front PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(tacet-front PRIVATE TACET_VERSION="${PROJECT_VERSION}")
add_dependencies(tacet-command tacet-front)
install(TARGETS tacet-front DESTINATION bin)
