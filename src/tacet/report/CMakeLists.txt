tacet_library(table SOURCES value.cpp table.cpp json.cpp PUBLIC tacet::base fmt::fmt
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
