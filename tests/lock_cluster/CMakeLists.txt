# These tests mostly wait, so each suite is a test of its own, and ctest runs them side by side.
tacet_test(lock_cluster FOLDERS . SOURCES ../lock/harness.cpp LIBRARIES tacet::lock
  SUITES Changes Clocks Forming Holds Seats SlowNetwork Tokens Upgrade)
target_compile_definitions(test_lock_cluster PRIVATE HOST_CLOCK_LIBRARY="$<TARGET_FILE:host_clock>")
add_dependencies(test_lock_cluster tacet-front tacet-agent host_clock)
