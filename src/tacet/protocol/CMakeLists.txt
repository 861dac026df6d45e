tacet_library(protocol FOLDERS . termination exclusion quorum lease peer PUBLIC tacet::machine)
if(TACET_WITH_LAB)
  tacet_library(faulty FOLDERS faulty PUBLIC tacet::protocol)
endif()
