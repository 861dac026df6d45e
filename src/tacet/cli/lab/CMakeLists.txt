# `run` needs the transports, which `tacet sim` and `tacet check` would be slow to load. So it is a layer apart.
file(GLOB for_own_protocols CONFIGURE_DEPENDS own_protocol.cpp run*.cpp)
tacet_sources(commands .)
list(REMOVE_ITEM commands ${for_own_protocols})

tacet_library(lab_core SOURCES ${commands} PUBLIC
  tacet::check
  tacet::cli
  tacet::cli_graph
  tacet::faulty
  tacet::problem
  tacet::report
  tacet::sim
  tacet::study
)
tacet_library(lab SOURCES ${for_own_protocols} PUBLIC tacet::lab_core tacet::tacet PRIVATE tacet::cli_launch)
# So that a slip in a user's handler, such as front() of an empty vector, stops at once and is reported.
target_compile_definitions(tacet_lab INTERFACE _GLIBCXX_ASSERTIONS)
tacet_program(tacet-lab SOURCES program/main.cpp LIBRARIES tacet::lab_core)
