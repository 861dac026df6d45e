tacet_test(study FOLDERS . LIBRARIES tacet::study)
tacet_script_test(study_command command.sh)
