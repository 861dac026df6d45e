# Framing needs only the C++ runtime, so that `tacet lock` can use it and still start fast.
tacet_library(frame SOURCES frame.cpp PUBLIC tacet::base)

find_path(TACET_ASIO_INCLUDE_DIR asio/io_context.hpp REQUIRED)
tacet_library(net
  SOURCES address.cpp key.cpp lookup.cpp loop.cpp mesh.cpp session.cpp socket.cpp tls.cpp
  PUBLIC tacet::frame
  PRIVATE OpenSSL::SSL Threads::Threads)
target_include_directories(tacet_net SYSTEM PRIVATE ${TACET_ASIO_INCLUDE_DIR})
target_compile_definitions(tacet_net PRIVATE ASIO_NO_DEPRECATED)
if(TACET_SANITIZE MATCHES thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_compile_options(tacet_net PRIVATE -Wno-tsan)  # Asio uses fences, of which it warns.
endif()
