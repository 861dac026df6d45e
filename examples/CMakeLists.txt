# tacet_example(FILE LIBRARY...) builds build/examples/<FILE without its extension>.
function(tacet_example file)
  get_filename_component(name ${file} NAME_WE)
  add_executable(${name} ${file})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

tacet_example(hello_mailbox.cpp tacet::tacet)
tacet_example(hello_mutex.cpp tacet::tacet)
tacet_example(hello_runner.cpp tacet::tacet)
tacet_example(hello_hosts.cpp tacet::tcp)
tacet_example(hello_lock.cpp tacet::lock)
tacet_example(lock_member.cpp tacet::lock)
tacet_example(lock_from_c.c tacet::lock)

tacet_add_folders()
