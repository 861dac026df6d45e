find_path(TACET_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
tacet_library(check FOLDERS . PUBLIC tacet::faulty tacet::graph tacet::model PRIVATE fmt::fmt Threads::Threads)
target_include_directories(tacet_check SYSTEM PRIVATE ${TACET_XXHASH_INCLUDE_DIR})
