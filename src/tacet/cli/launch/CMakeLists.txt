tacet_library(cli_launch FOLDERS . PUBLIC tacet::cli tacet::tacet PRIVATE fmt::fmt)
if(TACET_WITH_MPI)
  target_link_libraries(tacet_cli_launch PRIVATE tacet::transport_mpi)
endif()
if(TACET_WITH_TCP)
  target_link_libraries(tacet_cli_launch PRIVATE tacet::tcp)
endif()
target_compile_definitions(tacet_cli_launch PRIVATE
  TACET_WITH_MPI=$<BOOL:${TACET_WITH_MPI}> TACET_WITH_TCP=$<BOOL:${TACET_WITH_TCP}>)
