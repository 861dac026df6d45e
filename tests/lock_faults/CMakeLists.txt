add_library(lock_history STATIC history.cpp)
target_include_directories(lock_history PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(lock_history PUBLIC tacet::base)

add_executable(lock_fault_client client.cpp)
target_link_libraries(lock_fault_client PRIVATE lock_history tacet::lock)
set_target_properties(lock_fault_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

tacet_test(lock_history SOURCES history_test.cpp LIBRARIES lock_history)
tacet_script_test(lock_faults run)
