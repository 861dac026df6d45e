find_package(ZLIB REQUIRED)
tacet_test(graph FOLDERS . LIBRARIES tacet::graph_io ZLIB::ZLIB)
