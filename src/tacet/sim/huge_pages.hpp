#pragma once

#include <cstddef>

namespace tacet::sim {

// Asks for huge pages under a large array that has not been touched yet. With a million nodes, faults and
// misses on small pages cost as much as the simulation. It is only advice: the system may ignore it.
void advise_huge_pages(void* data, std::size_t bytes);

}  // namespace tacet::sim
