find_package(GTest REQUIRED)
add_custom_target(threaded-tests)

# tacet_test(NAME [FOLDERS dir...] [SOURCES file...] [LIBRARIES lib...] [LABELS label...] [SUITES suite...])
# The GoogleTest program build/tests/test_NAME, run by ctest as one test. The label "threads" puts it in the
# ThreadSanitizer run. Tests are not optimised, which halves the time to build them. Each of SUITES becomes
# the test NAME.SUITE, and NAME runs the rest.
function(tacet_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;SOURCES;LIBRARIES;LABELS;SUITES")
  tacet_sources(sources ${arg_FOLDERS})
  add_executable(test_${name} ${arg_SOURCES} ${sources})
  target_link_libraries(test_${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_compile_options(test_${name} PRIVATE -O0)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(test_${name} PRIVATE
    TACET_COMMAND="${PROJECT_BINARY_DIR}/bin/tacet"
    TACET_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    TACET_SHARED_GRAPHS="${PROJECT_SOURCE_DIR}/../shared/graphs")
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  set(tests ${name})
  set(rest "*-")
  foreach(suite IN LISTS arg_SUITES)
    add_test(NAME ${name}.${suite} COMMAND test_${name} --gtest_brief=1 --gtest_filter=${suite}.*)
    list(APPEND tests ${name}.${suite})
    string(APPEND rest "${suite}.*:")
  endforeach()
  add_test(NAME ${name} COMMAND test_${name} --gtest_brief=1 --gtest_filter=${rest})
  set_tests_properties(${tests} PROPERTIES TIMEOUT 600 LABELS "${arg_LABELS}")
  if(threads IN_LIST arg_LABELS)
    add_dependencies(threaded-tests test_${name})
  endif()
endfunction()

# tacet_script_test(NAME SCRIPT [ARGUMENT...])
# A script that runs with `tacet` on its PATH and TACET_BUILD_DIR, TACET_SOURCE_DIR and TACET_SHARED_GRAPHS
# set. Exit status 77 means skipped.
function(tacet_script_test name script)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77 LABELS script
    ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin"
    ENVIRONMENT "TACET_BUILD_DIR=${PROJECT_BINARY_DIR};TACET_SOURCE_DIR=${PROJECT_SOURCE_DIR};TACET_SHARED_GRAPHS=${PROJECT_SOURCE_DIR}/../shared/graphs")
endfunction()

tacet_add_folders()
