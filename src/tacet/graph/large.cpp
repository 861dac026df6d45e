#include "tacet/graph/detail/large.hpp"

#include <sys/mman.h>

#include <memory>

namespace tacet::graph {

void advise_huge_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (std::align(huge_page, huge_page, memory, bytes))
    madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace tacet::graph
