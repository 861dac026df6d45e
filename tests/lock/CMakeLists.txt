tacet_test(lock FOLDERS . LIBRARIES tacet::lock LABELS threads)
add_dependencies(test_lock tacet-front tacet-agent)
# UBSan opens a pipe to check a virtual call, so it cannot run out of descriptors.
string(REGEX MATCH undefined under_ubsan "${TACET_SANITIZE}")
set_source_files_properties(command_test.cpp service_test.cpp PROPERTIES
  COMPILE_DEFINITIONS UNDER_UBSAN=$<BOOL:${under_ubsan}>)
tacet_script_test(lock_accounts accounts.sh)
