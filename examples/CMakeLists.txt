# tacet_example(FILE LIBRARY...) builds build/examples/<FILE without its extension>.
function(tacet_example file)
  get_filename_component(name ${file} NAME_WE)
  add_executable(${name} ${file})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

tacet_add_folders()
