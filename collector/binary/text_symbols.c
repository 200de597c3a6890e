#include "collector/binary/text_symbols.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collector/binary/image.h"
#include "collector/source/machine.h"
#include "common/clock.h"

constexpr uint64_t FILE_CLOCK_LAG_NS = 20 * MILLISECOND_NS;

/* kallsyms gives no sizes. Beyond this, an address is in code that it does not list. */
enum { LARGEST_KERNEL_FUNCTION_BYTES = 64 << 10 };

static void add_symbol(TextSymbols *symbols, uint64_t start, uint64_t size, const char *name,
                       size_t length) {
    if (!start || !length || symbols->names->len > UINT32_MAX)
        return;
    range_table_add(&symbols->ranges, start, start + size, symbols->names->len);
    g_string_append_c(g_string_append_len(symbols->names, name, (gssize)length), 0);
}

/* "ffffffff81000000 T name\t[module]" */
static void add_kernel_line(TextSymbols *symbols, char *line) {
    uint64_t start = strtoull(line, &line, 16);
    if (strlen(line) > 3 && strchr("tTwW", line[1]))
        add_symbol(symbols, start, LARGEST_KERNEL_FUNCTION_BYTES, line + 3,
                   strcspn(line + 3, "\t\n"));
}

/* "7f3a00001000 1c0 name with spaces" */
static void add_jit_line(TextSymbols *symbols, char *line) {
    uint64_t start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);
    line += strspn(line, " \t");
    add_symbol(symbols, start, size, line, strcspn(line, "\r\n"));
}

/* Takes `file`, which may be null. */
static TextSymbols read_lines(FILE *file, void (*add_line)(TextSymbols *, char *)) {
    TextSymbols symbols = {.names = g_string_new(nullptr)};
    if (!file)
        return symbols;
    g_autofree char *line = nullptr;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;)
        add_line(&symbols, line);
    fclose(file);
    range_table_seal(&symbols.ranges);
    return symbols;
}

TextSymbols text_symbols_of_kernel(void) {
    g_auto(TextSymbols) listed = read_lines(fopen("/proc/kallsyms", "re"), add_kernel_line);
    TextSymbols symbols = {.names = g_steal_pointer(&listed.names)};
    /* Each ends where the next starts. Of aliases, the last is the function proper. */
    for (uint32_t i = 0; i < listed.ranges.count; i++) {
        const RangeEntry *entry = &listed.ranges.at[i];
        uint64_t next = i + 1 < listed.ranges.count ? entry[1].start : entry->end;
        range_table_add(&symbols.ranges, entry->start, MIN(entry->end, next), entry->value);
    }
    range_table_seal(&symbols.ranges);
    return symbols;
}

/* When a process that is still running began; else `otherwise`. */
static uint64_t process_start_unix_ns(pid_t pid, uint64_t otherwise) {
    enum { START_FIELD = 20 }; /* of those that follow the name */
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid), *text = nullptr;
    struct timespec uptime;
    if (!g_file_get_contents(path, &text, nullptr, nullptr) || !strrchr(text, ')') ||
        clock_gettime(CLOCK_BOOTTIME, &uptime))
        return otherwise;
    g_auto(GStrv) fields = g_strsplit(strrchr(text, ')'), " ", START_FIELD + 2);
    if (g_strv_length(fields) <= START_FIELD)
        return otherwise;
    uint64_t boot_ns = g_get_real_time() * MICROSECOND_NS - timespec_ns(uptime);
    return boot_ns +
           strtoull(fields[START_FIELD], nullptr, 10) * (SECOND_NS / sysconf(_SC_CLK_TCK));
}

/* Anyone may put a file into /tmp, so it must be the user's own; root may profile any user. */
TextSymbols text_symbols_of_process(pid_t pid, uint64_t start_unix_ns) {
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;
    bool trusted =
        fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
        (status.st_uid == geteuid() || !geteuid()) &&
        file_modified_ns(&status) + FILE_CLOCK_LAG_NS >= process_start_unix_ns(pid, start_unix_ns);
    if (!trusted && fd >= 0)
        close(fd);
    return read_lines(trusted ? fdopen(fd, "r") : nullptr, add_jit_line);
}

void text_symbols_clear(TextSymbols *symbols) {
    if (symbols->names)
        g_string_free(g_steal_pointer(&symbols->names), true);
    range_table_clear(&symbols->ranges);
}

const char *text_symbols_find(const TextSymbols *symbols, uint64_t address, AddressRange *range) {
    const RangeEntry *entry = range_table_find(&symbols->ranges, address);
    if (!entry)
        return nullptr;
    /* A compiler that reuses memory lists both tenants, and the map tells no times. */
    const char *name = symbols->names->str + entry->value;
    for (const RangeEntry *other = entry; other;
         other = range_table_find(&(RangeTable){symbols->ranges.at, other - symbols->ranges.at, 0},
                                  address))
        if (!g_str_equal(name, symbols->names->str + other->value))
            return nullptr;
    *range = (AddressRange){entry->start, entry->end};
    return name;
}

char *kernel_boot_id(void) {
    g_autofree char *text = kernel_text("/proc/sys/kernel/random/boot_id");
    GString *id = g_string_new(text);
    g_string_replace(id, "-", "", 0);
    return g_string_free(id, false);
}

bool kernel_is_running(const uint8_t *build_id, size_t build_id_size, uint64_t text_address) {
    g_autofree char *notes = nullptr;
    size_t size;
    if (!build_id_size || !g_file_get_contents("/sys/kernel/notes", &notes, &size, nullptr) ||
        !memmem(notes, size, build_id, build_id_size))
        return false;
    g_auto(TextSymbols) listed = read_lines(fopen("/proc/kallsyms", "re"), add_kernel_line);
    for (uint32_t i = 0; i < listed.ranges.count; i++) {
        const char *name = listed.names->str + listed.ranges.at[i].value;
        if (listed.ranges.at[i].start == text_address &&
            (g_str_equal(name, "_text") || g_str_equal(name, "_stext")))
            return true;
    }
    return false;
}
