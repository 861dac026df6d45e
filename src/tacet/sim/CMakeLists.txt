tacet_library(sim FOLDERS . lease mutex termination PUBLIC tacet::faulty tacet::graph tacet::model Threads::Threads PRIVATE fmt::fmt)
