tacet_test(detector FOLDERS . LIBRARIES tacet::tacet LABELS threads)
tacet_script_test(detector_search search.sh)
add_subdirectory(mpi)
