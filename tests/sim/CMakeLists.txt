tacet_test(sim FOLDERS . LIBRARIES tacet::sim tacet::report LABELS threads)
