/* One ELF image, held open from when it is first mapped. Addresses are its own virtual addresses.
 * What it gives is valid for as long as the Binary. Debug information is read only on demand. */
#pragma once

#include <elfutils/libdw.h>

#include "collector/binary/image.h"
#include "collector/binary/range_table.h"
#include "common/experiment/experiment.h"
#include "common/flow/graph.h"

typedef struct Binary Binary;
typedef struct Symbols Symbols;

/* Takes `image`. */
Binary *binary_new(Image *image);
void binary_free(Binary *binary);

Elf *binary_elf(Binary *binary);
const Image *binary_image(const Binary *binary);
/* An executable, rather than a library. */
bool binary_is_program(Binary *binary);

/* Whether its dynamic section has `tag`, with all these bits set in the value. */
bool binary_has_dynamic(Binary *binary, int64_t tag, uint64_t bits);

/* All that it loads, .bss included. */
AddressRange binary_extent(const Binary *binary);
/* The address that offset 0 of the file would have, going by the segment that an executable
 * mapping of these `offsets` is made for. False if they hold none. */
bool binary_file_base(const Binary *binary, AddressRange offsets, uint64_t *base);
/* The file's bytes from `address` to the end of their segment, or null. */
const uint8_t *binary_bytes(const Binary *binary, uint64_t address, size_t *size);
/* The same, as a FlowInput's `read`. */
const uint8_t *binary_read(void *binary, uint64_t address, size_t *size);
bool binary_has_code_at(const Binary *binary, uint64_t address);

/* Call frame information from `.eh_frame`, and from `.debug_frame` here or in a separate debug
 * file; null if there is none. */
Dwarf_CFI *binary_eh_frame(Binary *binary);
Dwarf_CFI *binary_debug_frame(Binary *binary);

/* The one operation that gives the CFA at `address` by `.eh_frame`; its atom is 0 if there are
 * more. False if nothing covers the address. */
bool binary_cfa_at(Binary *binary, uint64_t address, Dwarf_Op *cfa);

/* The code of the entry in `.eh_frame` that covers `address`. */
bool binary_unwind_range(Binary *binary, uint64_t address, AddressRange *range);
/* The contiguous code around `address`, by its unwind entry or else its symbol. Cheap enough to
 * use while the program runs. */
bool binary_code_range(Binary *binary, uint64_t address, AddressRange *range);
/* The same with its bytes; false if the file does not hold them all. */
bool binary_code_part(Binary *binary, uint64_t address, CodePart *part);
/* The global or static variable that holds `address`, by its symbol. As cheap. */
bool binary_variable_range(Binary *binary, uint64_t address, AddressRange *range);
Symbols *binary_symbols(Binary *binary);

/* The image with the debug information: its own, a separate one, or null. */
const Image *binary_debug_image(Binary *binary);
/* null if there is none. The first call decompresses all of it. */
Dwarf *binary_dwarf(Binary *binary);
