/* Turns a process's code address into a Location. */
#pragma once

#include "collector/address_space.h"

/* An address in no executable mapping gives a Location of module 0. */
Id locate(Experiment *experiment, AddressSpace *space, uint64_t address);
