# The C interfaces as shared libraries.

# The number in each SONAME. Raise it when a program built against the last release would no longer run.
set(tacet_abi_version 0)

# tacet_shared_library(NAME [lib...])
# libtacet-NAME.so (tacet::NAME_shared), made of tacet::NAME's own objects. Its users also link each lib. The
# hyphen keeps -ltacet_NAME meaning the static library.
function(tacet_shared_library name)
  set(target tacet_${name}_shared)
  set(exports ${PROJECT_SOURCE_DIR}/packaging/exports.map)
  add_library(${target} SHARED $<TARGET_OBJECTS:tacet_${name}>)
  target_link_libraries(${target} PUBLIC ${ARGN} PRIVATE tacet::${name})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME tacet-${name} SOVERSION ${tacet_abi_version} VERSION ${PROJECT_VERSION}
    LINKER_LANGUAGE CXX LINK_DEPENDS ${exports} INSTALL_RPATH_USE_LINK_PATH ON)
  # nodelete: its threads may outlive a dlclose().
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports},--gc-sections,--as-needed,-z,nodelete)
  if(NOT TACET_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  tacet_publish(${name}_shared)
endfunction()

if(TACET_WITH_MPI)
  tacet_shared_library(mpi MPI::MPI_CXX)
endif()
if(TACET_WITH_LOCK)
  tacet_shared_library(lock)
endif()
