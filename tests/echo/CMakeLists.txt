tacet_test(echo FOLDERS . LIBRARIES tacet::problem)
