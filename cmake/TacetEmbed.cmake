# tacet_embed(TARGET NAME FILE...)
# Lets TARGET's sources #include "embedded/NAME.hpp", which defines tacet::embedded::NAME: the text of the
# files, one after another, as a std::string_view.
function(tacet_embed target name)
  set(text "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} content)
    string(APPEND text "${content}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  file(CONFIGURE OUTPUT embedded/${name}.hpp @ONLY CONTENT [[
#pragma once
#pragma GCC system_header
#include <string_view>
namespace tacet::embedded {
using namespace std::string_view_literals;
inline constexpr auto @name@ = R"embedded(@text@)embedded"sv;
}
]])
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
