tacet_add_folders()
