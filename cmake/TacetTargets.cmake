# How a part declares its libraries and programs.

# tacet_library(NAME [FOLDERS dir...] [SOURCES file...] [PUBLIC lib...] [PRIVATE lib...])
# The static library tacet::NAME (target tacet_NAME), made of SOURCES and of every .cpp in FOLDERS.
function(tacet_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;SOURCES;PUBLIC;PRIVATE")
  tacet_sources(sources ${arg_FOLDERS})
  add_library(tacet_${name} STATIC ${arg_SOURCES} ${sources})
  target_compile_features(tacet_${name} PUBLIC cxx_std_20)
  target_link_libraries(tacet_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  tacet_publish(${name})
endfunction()

# Offers the target tacet_NAME to programs as tacet::NAME.
function(tacet_publish name)
  add_library(tacet::${name} ALIAS tacet_${name})
  set_target_properties(tacet_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(tacet_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_property(GLOBAL APPEND PROPERTY TACET_LIBRARIES ${name})
endfunction()

# tacet_program(NAME [FOLDERS dir...] [SOURCES file...] [LIBRARIES lib...])
# A program in libexec/tacet, to which the `tacet` command hands over.
function(tacet_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;SOURCES;LIBRARIES")
  tacet_sources(sources ${arg_FOLDERS})
  add_executable(${name} ${arg_SOURCES} ${sources})
  target_link_libraries(${name} PRIVATE tacet::cli ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/tacet)
  add_dependencies(tacet-command ${name})
  set_property(GLOBAL APPEND PROPERTY TACET_PROGRAMS ${name})
  install(TARGETS ${name} DESTINATION libexec/tacet)
endfunction()

function(tacet_sources result)
  set(all "")
  foreach(folder IN LISTS ARGN)
    get_filename_component(folder ${folder} ABSOLUTE)
    file(GLOB found CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(APPEND all ${found})
  endforeach()
  set(${result} ${all} PARENT_SCOPE)
endfunction()

# Adds each folder of the current directory that has a CMakeLists.txt.
macro(tacet_add_folders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endmacro()
