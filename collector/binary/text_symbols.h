/* Symbols that come as lines of text: the kernel's, and those of a JIT compiler. */
#pragma once

#include <sys/types.h>

#include "collector/binary/range_table.h"

typedef struct {
    GString *names;    /* each ends in a NUL */
    RangeTable ranges; /* values are offsets into `names` */
} TextSymbols;

/* Each is empty if there is nothing that may be read. */
TextSymbols text_symbols_of_kernel(void);
/* From /tmp/perf-PID.map, unless that is older than the process, or than `start_unix_ns` if the
 * process has ended. */
TextSymbols text_symbols_of_process(pid_t pid, uint64_t start_unix_ns);
void text_symbols_clear(TextSymbols *symbols);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TextSymbols, text_symbols_clear)

/* null if no symbol holds `address`, or if several names were given to it. */
const char *text_symbols_find(const TextSymbols *symbols, uint64_t address, AddressRange *range);

/* What tells this boot of this kernel from any other, in hexadecimal. */
char *kernel_boot_id(void);
/* Whether the running kernel has that build-id, and its code starts at that address. */
bool kernel_is_running(const uint8_t *build_id, size_t build_id_size, uint64_t text_address);
