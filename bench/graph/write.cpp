// usage: bench_write FORMAT EDGES FILE

#include "samples.hpp"
#include "tacet/base/error.hpp"

int main(int argc, char** argv) {
  tacet::ensure(argc == 4, "the arguments are FORMAT EDGES FILE");
  tacet::bench::write_sample(argv[1], std::stoull(argv[2]), argv[3]);
}
