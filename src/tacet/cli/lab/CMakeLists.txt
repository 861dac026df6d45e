tacet_library(lab FOLDERS . PUBLIC
  tacet::check
  tacet::cli
  tacet::cli_graph
  tacet::faulty
  tacet::problem
  tacet::report
  tacet::sim
  tacet::study
)
tacet_program(tacet-lab SOURCES program/main.cpp LIBRARIES tacet::lab)
