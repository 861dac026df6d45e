# These two need only the C++ runtime: `tacet lock` is made of them, and must start fast.
tacet_library(lock_local FOLDERS local PUBLIC tacet::frame tacet::protocol)
tacet_library(lock_command FOLDERS command PUBLIC tacet::lock_local)

tacet_library(lock FOLDERS . agent
  PUBLIC tacet::lock_local tacet::net tacet::protocol Threads::Threads
  PRIVATE OpenSSL::Crypto)
