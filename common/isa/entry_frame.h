/* The frame of a function at its first instruction, which needs no unwind information. */
#pragma once

/* On x86-64 the call has just pushed its return address. */
enum {
    ENTRY_CFA_OFFSET = 8,     /* from SP */
    ENTRY_RETURN_OFFSET = -8, /* from the CFA to where the return address is kept */
};
