tacet_program(tacet-agent FOLDERS . LIBRARIES tacet::lock)
