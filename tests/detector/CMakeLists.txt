tacet_test(detector FOLDERS . LIBRARIES tacet::tacet LABELS threads)
