#pragma once

namespace tacet {

// How many cores this process may run on, which under taskset or a batch system is not all of the machine's.
// At least 1.
unsigned usable_cores();

}  // namespace tacet
