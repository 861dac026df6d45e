tacet_test(net FOLDERS . LIBRARIES tacet::net Threads::Threads LABELS threads)
