tacet_test(net SOURCES key_test.cpp mesh_test.cpp session_test.cpp
  LIBRARIES tacet::net Threads::Threads LABELS threads)
# A program of its own, since it moves into new namespaces.
tacet_test(net_names SOURCES names_test.cpp LIBRARIES tacet::net Threads::Threads LABELS threads)
set_tests_properties(net_names PROPERTIES SKIP_RETURN_CODE 77)
tacet_script_test(net_options options)
