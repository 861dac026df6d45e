tacet_library(graph FOLDERS . PUBLIC tacet::base)

find_package(ZLIB REQUIRED)
find_package(pugixml REQUIRED)
pkg_check_modules(cgraph REQUIRED IMPORTED_TARGET libcgraph)
tacet_library(graph_io FOLDERS read PUBLIC tacet::graph
  PRIVATE ZLIB::ZLIB pugixml::pugixml PkgConfig::cgraph)
