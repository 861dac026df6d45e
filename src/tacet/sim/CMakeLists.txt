tacet_library(sim FOLDERS . mutex PUBLIC tacet::faulty tacet::model Threads::Threads PRIVATE fmt::fmt)
