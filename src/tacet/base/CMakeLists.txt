tacet_library(base FOLDERS .)
