tacet_library(sim FOLDERS . PUBLIC tacet::faulty tacet::graph tacet::model Threads::Threads PRIVATE fmt::fmt)
