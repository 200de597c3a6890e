/* One ELF image, held open from when it is first mapped. Addresses are its own virtual addresses.
 * What it gives is valid for as long as the Binary. Debug information is read only on demand. */
#pragma once

#include <elfutils/libdw.h>

#include "common/experiment/experiment.h"

typedef struct Binary Binary;

typedef struct {
    uint64_t start, end;
} AddressRange;

Elf *binary_elf(Binary *binary);
/* All that it loads, .bss included. */
AddressRange binary_extent(const Binary *binary);
/* The file's bytes from `address` to the end of their segment, or NULL. */
const uint8_t *binary_bytes(const Binary *binary, uint64_t address, size_t *size);

/* Call frame information from `.eh_frame`, and from `.debug_frame` here or in a separate debug
 * file; NULL if there is none. */
Dwarf_CFI *binary_eh_frame(Binary *binary);
Dwarf_CFI *binary_debug_frame(Binary *binary);

/* The contiguous code around `address`, by its unwind entry or else its symbol. Cheap enough to
 * use while the program runs. */
bool binary_code_range(Binary *binary, uint64_t address, AddressRange *range);
/* The global or static variable that holds `address`, by its symbol. As cheap. */
bool binary_variable_range(Binary *binary, uint64_t address, AddressRange *range);
