/* The stubs and slots through which a binary calls into others. */
#pragma once

#include "collector/binary/binary.h"

typedef struct Plt Plt;

/* The names of the sections that hold stubs; ends with null. */
extern const char *const plt_sections[];

Plt *plt_new(Binary *binary);
void plt_free(Plt *plt);

/* The stub that holds `address`. `*target` is the symbol that it calls, or null for the code that
 * stubs share. */
bool plt_find_stub(Plt *plt, uint64_t address, AddressRange *range, const char **target);
/* The symbol whose address the loader puts at `slot` of the global offset table, or null. */
const char *plt_slot_target(Plt *plt, uint64_t slot);
