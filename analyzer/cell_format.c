#include "analyzer/cell_format.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define PRINT(out, ...) snprintf((out)->text, sizeof(out)->text, __VA_ARGS__)

static void print_grouped(Formatted *out, bool negative, uint64_t number) {
    char digits[24], *at = out->text;
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number);
    if (negative)
        *at++ = '-';
    for (int i = 0; i < count; i++) {
        if (i && (count - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    *at = '\0';
}

static void print_bytes(Formatted *out, uint64_t bytes) {
    unsigned power = (g_bit_storage(bytes) - 1) / 10;
    if (bytes < 10 * 1024)
        PRINT(out, "%" PRIu64 " B", bytes);
    else
        PRINT(out, "%.1f %ciB", ldexp(bytes, -10 * (int)power), " KMGTPE"[power]);
}

/* A value that is too small to show must not read as nothing. */
static void print_real(Formatted *out, double value, int decimals, const char *unit) {
    double least = pow(10, -decimals);
    if (value > 0 && value < least / 2)
        PRINT(out, "<%.*f%s", decimals, least, unit);
    else
        PRINT(out, "%.*f%s", decimals, fabs(value) < least / 2 ? 0 : value, unit);
}

static Formatted format_value(Cell cell) {
    Formatted out = {""};
    if (cell.type == CELL_COUNT)
        print_grouped(&out, false, cell.number);
    else if (cell.type == CELL_SIGNED)
        print_grouped(&out, cell.integer < 0, cell.integer < 0 ? -cell.number : cell.number);
    else if (cell.type == CELL_ID)
        PRINT(&out, "%" PRIu64, cell.number);
    else if (cell.type == CELL_BYTES)
        print_bytes(&out, cell.number);
    else if (cell.type == CELL_ADDRESS)
        PRINT(&out, "0x%" PRIx64, cell.number);
    else if (cell.type == CELL_BOOLEAN)
        PRINT(&out, "%s", cell.number ? "yes" : "no");
    else if (cell.type == CELL_SECONDS)
        print_real(&out, cell.real, 3, " s");
    else if (cell.type == CELL_PERCENT)
        print_real(&out, cell.real, 1, "%");
    else if (cell.type == CELL_REAL)
        print_real(&out, cell.real, 2, "");
    return out;
}

Formatted cell_format(Cell cell) {
    Formatted out = format_value(cell);
    if (cell.is_change && cell_value(cell) > 0 && out.text[0] != '<') {
        memmove(out.text + 1, out.text, sizeof out.text - 2);
        out.text[0] = '+';
        out.text[sizeof out.text - 1] = '\0';
    }
    return out;
}
