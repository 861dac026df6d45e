add_library(lock_history STATIC history.cpp)
target_include_directories(lock_history PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(lock_history PUBLIC tacet::base)

# It is preloaded into shells too, which have no sanitizer's runtime.
add_library(host_clock MODULE host_clock_preload.cpp)
target_include_directories(host_clock PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_features(host_clock PRIVATE cxx_std_20)
target_compile_options(host_clock PRIVATE -fno-sanitize=all)
target_link_options(host_clock PRIVATE -fno-sanitize=all)
set_target_properties(host_clock PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests CXX_VISIBILITY_PRESET default)

add_executable(lock_fault_client client.cpp)
target_link_libraries(lock_fault_client PRIVATE lock_history tacet::lock)
set_target_properties(lock_fault_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(lock_fault_client host_clock)

tacet_test(lock_history SOURCES history_test.cpp LIBRARIES lock_history)
tacet_script_test(lock_faults run)
