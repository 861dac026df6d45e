tacet_program(tacet-job FOLDERS . LIBRARIES tacet::cli_graph tacet::job
  $<$<BOOL:${TACET_WITH_MPI}>:tacet::transport_mpi> $<$<BOOL:${TACET_WITH_TCP}>:tacet::tcp>)
target_compile_definitions(tacet-job PRIVATE
  TACET_WITH_MPI=$<BOOL:${TACET_WITH_MPI}> TACET_WITH_TCP=$<BOOL:${TACET_WITH_TCP}>)
