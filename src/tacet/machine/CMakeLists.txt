tacet_library(machine FOLDERS . PUBLIC tacet::base)
