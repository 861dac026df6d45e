tacet_library(protocol FOLDERS . termination exclusion quorum lease peer PUBLIC tacet::machine)
if(TACET_WITH_LAB)
  tacet_library(faulty FOLDERS faulty PUBLIC tacet::protocol)
endif()
# An echo handler is many small functions, so that it reads like its paper. This lets them be inlined.
file(GLOB echoes termination/echo_*.cpp)
set_source_files_properties(${echoes} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
