tacet_test(sim FOLDERS . LIBRARIES tacet::problem tacet::report LABELS threads)
