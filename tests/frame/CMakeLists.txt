tacet_test(frame FOLDERS . LIBRARIES tacet::cli)
