# Tests of the project as a whole.
tacet_script_test(layers layers)

file(GLOB_RECURSE pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page README.md ${pages})
  tacet_script_test(${page} page ${PROJECT_SOURCE_DIR}/${page})
endforeach()
