#include "collector/binary/symbols.h"

#include <string.h>

/* The value of every entry is a symbol's index. */
struct Symbols {
    Binary *binary;
    Elf *elf;
    Elf_Data *data;
    size_t names_section;
    bool complete; /* local symbols are there too */
    RangeTable functions;
    RangeTable labels; /* code symbols without a size, each up to the end of its section */
    RangeTable variables;
    bool has_functions, has_variables;
    GHashTable *by_name; /* of functions: to a GSList of indexes */
    RangeTable files;    /* runs of indexes that come from one source file */
};

static bool use_table(Symbols *symbols, const Image *image, const char *name) {
    GElf_Shdr header;
    Elf_Scn *section = image ? image_section(image, name, &header) : nullptr;
    if (!section)
        return false;
    symbols->elf = image->elf;
    symbols->names_section = header.sh_link;
    return (symbols->data = elf_getdata(section, nullptr));
}

Symbols *symbols_new(Binary *binary) {
    Symbols *symbols = g_new0(Symbols, 1);
    symbols->binary = binary;
    symbols->complete = use_table(symbols, binary_image(binary), ".symtab") ||
                        use_table(symbols, binary_debug_image(binary), ".symtab");
    if (!symbols->complete)
        use_table(symbols, binary_image(binary), ".dynsym");
    return symbols;
}

void symbols_free(Symbols *symbols) {
    if (!symbols)
        return;
    range_table_clear(&symbols->functions);
    range_table_clear(&symbols->labels);
    range_table_clear(&symbols->variables);
    range_table_clear(&symbols->files);
    g_clear_pointer(&symbols->by_name, g_hash_table_unref);
    g_free(symbols);
}

static GElf_Sym entry_at(const Symbols *symbols, uint32_t index) {
    GElf_Sym entry = {};
    gelf_getsym(symbols->data, (int)index, &entry);
    return entry;
}

static const char *name_at(const Symbols *symbols, uint32_t index) {
    return elf_strptr(symbols->elf, symbols->names_section, entry_at(symbols, index).st_name) ?: "";
}

static bool is_defined(const GElf_Sym *entry) {
    return entry->st_name && entry->st_shndx != SHN_UNDEF && entry->st_shndx != SHN_ABS;
}

static void add_label(Symbols *symbols, const GElf_Sym *entry, uint32_t index) {
    GElf_Shdr section;
    if (gelf_getshdr(elf_getscn(symbols->elf, entry->st_shndx), &section) &&
        section.sh_flags & SHF_EXECINSTR && entry->st_value >= section.sh_addr)
        range_table_add(&symbols->labels, entry->st_value, section.sh_addr + section.sh_size,
                        index);
}

const RangeTable *symbols_functions(Symbols *symbols) {
    if (symbols->has_functions)
        return &symbols->functions;
    symbols->has_functions = true;
    GElf_Sym entry;
    for (int index = 1; gelf_getsym(symbols->data, index, &entry); index++) {
        int type = GELF_ST_TYPE(entry.st_info);
        bool local_label = type == STT_NOTYPE && GELF_ST_BIND(entry.st_info) == STB_LOCAL;
        if (!is_defined(&entry) ||
            (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
            continue;
        if (entry.st_size)
            range_table_add(&symbols->functions, entry.st_value, entry.st_value + entry.st_size,
                            index);
        else if (!local_label || !strchr(name_at(symbols, index), '.'))
            add_label(symbols, &entry, index);
    }
    range_table_seal(&symbols->functions);
    range_table_seal(&symbols->labels);
    return &symbols->functions;
}

static const RangeTable *variables(Symbols *symbols) {
    if (symbols->has_variables)
        return &symbols->variables;
    symbols->has_variables = true;
    GElf_Sym entry;
    for (int index = 1; gelf_getsym(symbols->data, index, &entry); index++)
        if (is_defined(&entry) && GELF_ST_TYPE(entry.st_info) == STT_OBJECT)
            range_table_add(&symbols->variables, entry.st_value, entry.st_value + entry.st_size,
                            index);
    range_table_seal(&symbols->variables);
    return &symbols->variables;
}

/* Lower for a name that is more likely the public one. */
static uint64_t obscurity(const Symbols *symbols, uint32_t index) {
    const char *name = name_at(symbols, index), *version = strchr(name, '@');
    size_t length = strcspn(name, "@");
    uint64_t underscores = MIN(strspn(name, "_"), 3);
    uint64_t local = GELF_ST_BIND(entry_at(symbols, index).st_info) == STB_LOCAL;
    uint64_t superseded = version && version[1] != '@';
    return underscores << 34 | local << 33 | superseded << 32 | MIN(length, UINT32_MAX);
}

static Symbol symbol_at(const Symbols *symbols, const RangeEntry *entry) {
    GElf_Sym listed = entry_at(symbols, entry->value);
    return (Symbol){{entry->start, entry->end},
                    name_at(symbols, entry->value),
                    entry->value,
                    .global = GELF_ST_BIND(listed.st_info) != STB_LOCAL,
                    .resolver = GELF_ST_TYPE(listed.st_info) == STT_GNU_IFUNC};
}

/* `entry` is the last of its aliases. */
static Symbol best_alias(const Symbols *symbols, const RangeTable *table, const RangeEntry *entry) {
    const RangeEntry *best = entry;
    for (size_t i = entry - table->at; i-- && table->at[i].start == entry->start;)
        if (table->at[i].end == entry->end &&
            obscurity(symbols, table->at[i].value) <= obscurity(symbols, best->value))
            best = &table->at[i];
    return symbol_at(symbols, best);
}

/* Ends `range` where the next entry of `table` starts. */
static void end_at_next(const RangeTable *table, AddressRange *range) {
    uint32_t next = range_table_rank(table, range->start);
    if (next < table->count)
        range->end = MIN(range->end, table->at[next].start);
}

/* Assembly often leaves sizes out. Such a symbol reaches to the end of its unwind entry, or to the
 * next symbol provided that none has been stripped. */
static bool find_label(Symbols *symbols, uint64_t address, Symbol *symbol) {
    const RangeEntry *label = range_table_find(&symbols->labels, address);
    if (!label || range_table_find(&symbols->functions, label->start))
        return false;
    *symbol = best_alias(symbols, &symbols->labels, label);
    end_at_next(&symbols->labels, &symbol->range);
    end_at_next(&symbols->functions, &symbol->range);
    AddressRange unwound;
    if (binary_unwind_range(symbols->binary, label->start, &unwound))
        symbol->range.end = MIN(symbol->range.end, unwound.end);
    else if (!symbols->complete || binary_unwind_range(symbols->binary, address, &unwound))
        return false;
    return range_holds(symbol->range, address);
}

bool symbols_find_code(Symbols *symbols, uint64_t address, Symbol *symbol) {
    const RangeEntry *entry = range_table_find(symbols_functions(symbols), address);
    if (entry)
        *symbol = best_alias(symbols, &symbols->functions, entry);
    return entry || find_label(symbols, address, symbol);
}

bool symbols_find_data(Symbols *symbols, uint64_t address, Symbol *symbol) {
    const RangeEntry *entry = range_table_find(variables(symbols), address);
    if (entry)
        *symbol = best_alias(symbols, &symbols->variables, entry);
    return entry;
}

GArray *symbols_aliases(Symbols *symbols, const Symbol *function) {
    const RangeTable *table = symbols_functions(symbols);
    GArray *aliases = g_array_new(false, false, sizeof(Symbol));
    for (uint32_t i = range_table_rank(table, function->range.start);
         i-- && table->at[i].start == function->range.start;) {
        Symbol alias = symbol_at(symbols, &table->at[i]);
        g_array_append_val(aliases, alias);
    }
    return aliases;
}

void symbols_prefer(Symbols *symbols, Symbol *function, const char *name) {
    if (strspn(name, "_") > strspn(function->name, "_"))
        return;
    g_autoptr(GArray) aliases = symbols_aliases(symbols, function);
    for (unsigned i = 0; i < aliases->len; i++)
        if (g_str_equal(g_array_index(aliases, Symbol, i).name, name))
            function->name = g_array_index(aliases, Symbol, i).name;
}

static void index_names(Symbols *symbols) {
    symbols->by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, (GDestroyNotify)g_slist_free);
    GElf_Sym entry;
    for (int index = 1; gelf_getsym(symbols->data, index, &entry); index++) {
        if (GELF_ST_TYPE(entry.st_info) == STT_FILE)
            range_table_add(&symbols->files, index, UINT32_MAX, index);
        if (!is_defined(&entry) || GELF_ST_TYPE(entry.st_info) != STT_FUNC)
            continue;
        char *name = (char *)name_at(symbols, index);
        GSList *others = g_hash_table_lookup(symbols->by_name, name);
        GSList *all = g_slist_insert(others, GINT_TO_POINTER(index), 1);
        if (!others)
            g_hash_table_insert(symbols->by_name, name, all);
    }
    range_table_seal(&symbols->files);
}

bool symbols_find_named(Symbols *symbols, const char *name, const Symbol *beside,
                        Symbol *function) {
    if (!symbols->by_name)
        index_names(symbols);
    const GSList *all = g_hash_table_lookup(symbols->by_name, name);
    uint32_t file = range_table_rank(&symbols->files, beside->index), found = 0;
    for (const GSList *item = all; item; item = item->next) {
        uint32_t index = GPOINTER_TO_UINT(item->data);
        bool global = GELF_ST_BIND(entry_at(symbols, index).st_info) != STB_LOCAL;
        if (global ? !found : !all->next || range_table_rank(&symbols->files, index) == file)
            found = index;
    }
    return found && symbols_find_code(symbols, entry_at(symbols, found).st_value, function);
}
