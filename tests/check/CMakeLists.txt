tacet_test(search SOURCES search_test.cpp LIBRARIES tacet::check LABELS threads)
tacet_test(check SOURCES algorithms_test.cpp judges_test.cpp scenario_test.cpp stated_test.cpp LIBRARIES tacet::problem)
tacet_script_test(check_commands commands.sh)

foreach(name mistakes corners)
  add_executable(check_${name} ${name}.cpp)
  target_link_libraries(check_${name} PRIVATE tacet::lab)
  target_compile_options(check_${name} PRIVATE -O0)
endforeach()
tacet_script_test(check_own_protocols own_protocols.sh)

# The checker with one protocol file replaced, for the script seeded_faults. The linker prefers the
# replacement to the library's copy.
set(mutant ${CMAKE_CURRENT_BINARY_DIR}/mutant.cpp)
if(NOT EXISTS ${mutant})
  file(TOUCH ${mutant})
endif()
add_executable(check_mutant EXCLUDE_FROM_ALL mutant_main.cpp ${mutant})
target_link_libraries(check_mutant PRIVATE tacet::lab)
target_compile_options(check_mutant PRIVATE -O0 -w)
