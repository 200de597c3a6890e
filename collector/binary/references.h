/* Finds the code that refers to a function, for when its own symbol says too little. */
#pragma once

#include "collector/binary/binary.h"

/* The nearest instruction outside `function` that calls it or takes its address. */
bool find_reference(Binary *binary, AddressRange function, uint64_t *address);
/* The symbol whose whole code is a jump to `start`, or null. The vDSO's entry points are such. */
const char *find_jumping_symbol(Binary *binary, uint64_t start);
