tacet_library(lab FOLDERS . PUBLIC
  tacet::cli
  tacet::faulty
)
tacet_program(tacet-lab SOURCES program/main.cpp LIBRARIES tacet::lab)
