tacet_test(jobs FOLDERS . LIBRARIES tacet::job LABELS threads)
tacet_script_test(jobs_command command.sh)
tacet_script_test(jobs_real_graphs real_graphs.sh)
