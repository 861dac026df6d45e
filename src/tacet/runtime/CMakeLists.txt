tacet_library(tacet FOLDERS . PUBLIC tacet::transport tacet::protocol)
