tacet_script_test(compile_errors mistakes ${CMAKE_CXX_COMPILER})
