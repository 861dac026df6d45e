tacet_test(lock FOLDERS . LIBRARIES tacet::lock LABELS threads)
add_dependencies(test_lock tacet-front tacet-agent)
tacet_script_test(lock_accounts accounts.sh)
