find_package(OpenSSL 3 REQUIRED)
tacet_library(job FOLDERS . PUBLIC tacet::tacet tacet::graph PRIVATE OpenSSL::Crypto)
