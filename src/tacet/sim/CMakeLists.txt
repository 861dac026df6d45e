tacet_library(sim FOLDERS . PUBLIC tacet::model Threads::Threads PRIVATE fmt::fmt)
