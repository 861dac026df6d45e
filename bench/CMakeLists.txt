include_directories(.)
tacet_add_folders()
