/* Tells a program's own code from the language runtimes that allocate on its behalf. */
#pragma once

#include "collector/address_space.h"

/* False if it is a runtime's, or if nothing is known of `address`. */
bool is_own_code(AddressSpace *space, uint64_t address);
