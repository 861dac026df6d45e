# A sanitized library cannot be linked from an ordinary project.
if(NOT TACET_SANITIZE)
  tacet_script_test(install installed ${CMAKE_CURRENT_SOURCE_DIR}/use)
endif()
