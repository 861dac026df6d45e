# Tests of the project as a whole.
tacet_test(errors SOURCES errors_test.cpp LIBRARIES tacet::cli tacet::graph_io tacet::net)
tacet_script_test(layers layers)
tacet_script_test(bad_pages bad_pages)

# The pages build programs against an installation, and a sanitized library cannot be linked from those.
if(NOT TACET_SANITIZE)
  file(GLOB_RECURSE pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/docs/*.md)
  foreach(page README.md CHANGELOG.md ${pages})
    tacet_script_test(${page} ../install/installed ${CMAKE_CURRENT_SOURCE_DIR}/page ${PROJECT_SOURCE_DIR}/${page})
  endforeach()
endif()
