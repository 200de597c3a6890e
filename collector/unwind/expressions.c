#include "collector/unwind/expressions.h"

#include <dwarf.h>
#include <gelf.h>
#include <libunwind.h>

/* Exported for remote unwinders, but declared in no installed header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int,
                        void *);

/* The start of `.eh_frame_hdr` as every linker writes it. Pairs of 4-byte offsets follow. */
typedef struct {
    uint8_t version, frame_encoding, count_encoding, table_encoding;
    int32_t frame_offset;
    uint32_t count;
} TableHeader;

struct Expressions {
    unw_addr_space_t space;
};

/* What libunwind's callbacks answer from. */
typedef struct {
    const Mapping *mapping;
    Memory *memory;
    Registers registers;
    bool found, unreadable;
} Step;

static bool find_table(const Mapping *mapping, unw_dyn_info_t *table) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary_elf(mapping->binary), i, &segment); i++) {
        if (segment.p_type != PT_GNU_EH_FRAME)
            continue;
        TableHeader header;
        size_t size;
        const uint8_t *bytes = binary_bytes(mapping->binary, segment.p_vaddr, &size);
        if (!bytes || size < sizeof header)
            return false;
        memcpy(&header, bytes, sizeof header);
        uint64_t start = segment.p_vaddr + mapping->bias;
        *table = (unw_dyn_info_t){.start_ip = mapping->start,
                                  .end_ip = mapping->end,
                                  .format = UNW_INFO_FORMAT_REMOTE_TABLE,
                                  .u.rti = {.segbase = start,
                                            .table_data = start + sizeof header,
                                            .table_len = header.count}};
        return header.count_encoding == DW_EH_PE_udata4 &&
               header.table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4);
    }
    return false;
}

static int find_procedure(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *procedure,
                          int need_unwind_info, void *context) {
    Step *step = context;
    unw_dyn_info_t table;
    step->found = find_table(step->mapping, &table) &&
                  search_unwind_table(space, pc, &table, procedure, need_unwind_info, step) >= 0;
    /* UNW_ENOINFO would have libunwind guess from the frame pointer. */
    return step->found ? 0 : -UNW_EINVAL;
}

static void release_procedure(unw_addr_space_t, unw_proc_info_t *, void *) {}

static int find_generated_code(unw_addr_space_t, unw_word_t *, void *) {
    return -UNW_ENOINFO;
}

static int read_word(unw_addr_space_t, unw_word_t address, unw_word_t *word, int write,
                     void *context) {
    Step *step = context;
    if (write)
        return -UNW_EINVAL;
    uint64_t own_address = address - step->mapping->bias;
    AddressRange extent = binary_extent(step->mapping->binary);
    size_t size;
    const uint8_t *bytes = binary_bytes(step->mapping->binary, own_address, &size);
    *word = 0;
    if (bytes)
        memcpy(word, bytes, MIN(size, sizeof *word));
    else if (!memory_read(step->memory, address, word) &&
             (own_address < extent.start || own_address >= extent.end))
        return step->unreadable = true, -UNW_EINVAL;
    return 0;
}

/* libunwind numbers registers as DWARF does. */
static int read_register(unw_addr_space_t, unw_regnum_t number, unw_word_t *value, int write,
                         void *context) {
    const Step *step = context;
    if (write || !registers_has(&step->registers, number))
        return -UNW_EBADREG;
    *value = step->registers.value[number];
    return 0;
}

Expressions *expressions_new(void) {
    unw_accessors_t accessors = {.find_proc_info = find_procedure,
                                 .put_unwind_info = release_procedure,
                                 .get_dyn_info_list_addr = find_generated_code,
                                 .access_mem = read_word,
                                 .access_reg = read_register};
    Expressions *expressions = g_new(Expressions, 1);
    expressions->space = unw_create_addr_space(&accessors, 0);
    if (!expressions->space)
        g_error("out of memory for libunwind");
    /* One address means different code in different processes. */
    unw_set_caching_policy(expressions->space, UNW_CACHE_NONE);
    return expressions;
}

void expressions_free(Expressions *expressions) {
    if (!expressions)
        return;
    unw_destroy_addr_space(expressions->space);
    g_free(expressions);
}

StepResult expressions_step(Expressions *expressions, const Mapping *mapping, uint64_t address,
                            Memory *memory, Registers *registers) {
    Step step = {.mapping = mapping, .memory = memory, .registers = *registers};
    registers_set(&step.registers, REGISTER_PC, address + mapping->bias);
    unw_cursor_t cursor;
    if (unw_init_remote(&cursor, expressions->space, &step) < 0 || unw_step(&cursor) < 0 ||
        !step.found)
        return step.unreadable ? STEP_UNREADABLE : STEP_UNKNOWN;
    *registers = (Registers){};
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        unw_word_t value;
        if (!unw_get_reg(&cursor, number, &value))
            registers_set(registers, number, value);
    }
    return STEP_DONE;
}
