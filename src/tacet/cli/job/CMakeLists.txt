tacet_program(tacet-job FOLDERS . LIBRARIES tacet::cli_graph tacet::cli_launch tacet::job)
