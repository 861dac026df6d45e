#include "tacet/sim/huge_pages.hpp"

#include <sys/mman.h>

#include <memory>

namespace tacet::sim {

void advise_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  if (std::align(huge_page, huge_page, data, bytes) != nullptr)
    madvise(data, bytes - (bytes % huge_page), MADV_HUGEPAGE);
}

}  // namespace tacet::sim
