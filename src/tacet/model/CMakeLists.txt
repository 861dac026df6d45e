tacet_library(model FOLDERS . PUBLIC tacet::protocol)
