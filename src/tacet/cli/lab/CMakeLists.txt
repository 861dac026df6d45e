tacet_library(lab FOLDERS . PUBLIC
  tacet::check
  tacet::cli
  tacet::faulty
  tacet::report
  tacet::sim
)
tacet_program(tacet-lab SOURCES program/main.cpp LIBRARIES tacet::lab)
