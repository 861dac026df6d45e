tacet_test(exclusion FOLDERS . LIBRARIES tacet::problem)
