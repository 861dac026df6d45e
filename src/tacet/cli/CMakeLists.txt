tacet_library(cli FOLDERS . PUBLIC tacet::table PRIVATE $<BUILD_INTERFACE:CLI11::CLI11>)
# Parsing a command line takes no time to speak of, and compiling the parser does. At -O0, though, the linker would
# give the whole program this file's slow copies of std::string's functions.
set_source_files_properties(parse.cpp PROPERTIES COMPILE_OPTIONS -O1)

# The command and every program that it hands over to.
add_custom_target(tacet-command)
add_subdirectory(front)
if(TACET_WITH_LAB)
  tacet_library(cli_graph FOLDERS graph PUBLIC tacet::cli tacet::graph_io)
  add_subdirectory(launch)
  add_subdirectory(lab)
  add_subdirectory(job)
endif()
if(TACET_WITH_LOCK)
  add_subdirectory(agent)
endif()
