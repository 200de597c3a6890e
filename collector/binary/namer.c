#include "collector/binary/namer.h"

#include <inttypes.h>
#include <string.h>

#include "collector/binary/references.h"
#include "collector/binary/site_map.h"
#include "collector/binary/symbol_name.h"
#include "common/known_names.h"

/* A system library's compressed debug information is read once the program has spent about as long
 * in the library, at the usual rate, as it takes to decompress. */
enum { COMPRESSED_BYTES_PER_SAMPLE = 32 << 10 };

static size_t compressed_bytes(const Image *image) {
    GElf_Shdr header;
    return image && image_section(image, ".debug_info", &header) && header.sh_flags & SHF_COMPRESSED
               ? header.sh_size
               : 0;
}

Namer *namer_new(Experiment *experiment, Id module, Binary *binary, uint64_t self_samples) {
    size_t cost = binary_image(binary)->packaged ? compressed_bytes(binary_debug_image(binary)) : 0;
    Namer *namer = g_new(Namer, 1);
    *namer = (Namer){
        .experiment = experiment,
        .module = module,
        .binary = binary,
        .symbols = binary_symbols(binary),
        .plt = plt_new(binary),
        .debug_info_optional = cost > 0,
        .codes = g_hash_table_new(nullptr, nullptr),
        .functions = g_hash_table_new(nullptr, nullptr),
        .returning = g_hash_table_new(nullptr, nullptr),
    };
    if (cost <= self_samples * COMPRESSED_BYTES_PER_SAMPLE)
        namer->debug_info = debug_info_new(binary, experiment);
    return namer;
}

void namer_free(Namer *namer) {
    if (!namer)
        return;
    g_hash_table_unref(namer->returning);
    plt_free(namer->plt);
    debug_info_free(namer->debug_info);
    g_hash_table_unref(namer->codes);
    g_hash_table_unref(namer->functions);
    g_free(namer);
}

/* Takes `name`. */
static Id add_function(Namer *namer, char *name, SourceLine declared, unsigned flags) {
    Function function = {namer->module, experiment_add_string(namer->experiment, name),
                         .flags = flags};
    g_free(name);
    if (!namer->debug_info_optional) {
        function.file = declared.file;
        function.line = declared.line;
    }
    return experiment_add_function(namer->experiment, function);
}

static Id unnamed_function(Namer *namer, uint64_t address) {
    const Experiment *experiment = namer->experiment;
    const char *file = module_file_name(experiment, &experiment->modules.at[namer->module]);
    return add_function(namer, g_strdup_printf("%s+0x%" PRIx64, file, address), (SourceLine){},
                        FUNCTION_UNNAMED);
}

static Id plt_function(Namer *namer, const char *target) {
    g_autofree char *name = target ? symbol_source_name(target) : g_strdup("[resolver]");
    return add_function(namer, g_strconcat(name, "@plt", nullptr), (SourceLine){}, FUNCTION_PLT);
}

static const char *die_symbol(Dwarf_Die *die) {
    return die_linkage_name(die) ?: dwarf_diename(die) ?: "";
}

/* The symbol of a copy of the function that was not inlined, if its unit has one. */
static const char *instance_symbol(Namer *namer, Unit *unit, Dwarf_Die *origin) {
    uint64_t address = GPOINTER_TO_SIZE(g_hash_table_lookup(unit->instances, origin->addr));
    Symbol symbol;
    if (!address || !symbols_find_code(namer->symbols, address, &symbol))
        return nullptr;
    symbols_prefer(namer->symbols, &symbol, die_symbol(origin));
    return symbol.name;
}

/* gcc leaves out the linkage name of a C++ function that is local to its file, and its symbol
 * tells overloads apart better than a bare name does. Fortran's symbols tell less than DWARF. */
static char *source_name(Namer *namer, Dwarf_Die *origin, const char *symbol) {
    Language language = die_language(origin);
    if (!symbol && language == LANGUAGE_OTHER)
        symbol = die_linkage_name(origin);
    if (symbol && (language != LANGUAGE_FORTRAN || !dwarf_diename(origin))) {
        g_autofree char *name = symbol_source_name(symbol);
        /* The demangler lags behind compilers, as with a template's `std::integral T`. */
        if (language != LANGUAGE_OTHER || !g_str_has_prefix(name, "_Z") || !dwarf_diename(origin))
            return g_steal_pointer(&name);
    }
    return language == LANGUAGE_C ? g_strdup(dwarf_diename(origin))
                                  : debug_info_full_name(namer->debug_info, origin);
}

/* gcc gives a lambda no line but that of its class, or else that of its code. */
static SourceLine declared_at(Namer *namer, Dwarf_Die *origin) {
    SourceLine declared = debug_info_declared_at(namer->debug_info, origin);
    Dwarf_Die declaration = die_declaration(origin), scope;
    if (!declared.line && debug_info_parent(namer->debug_info, &declaration, &scope) &&
        tag_is_aggregate(dwarf_tag(&scope)))
        return debug_info_declared_at(namer->debug_info, &scope);
    return declared;
}

static Id described_function(Namer *namer, Unit *unit, Dwarf_Die *die, const char *symbol) {
    Dwarf_Die origin = die_origin(die);
    Id function = GPOINTER_TO_UINT(g_hash_table_lookup(namer->functions, origin.addr));
    if (function)
        return function;
    char *name = source_name(namer, &origin, symbol ?: instance_symbol(namer, unit, &origin));
    function = add_function(namer, name, declared_at(namer, &origin), 0);
    g_hash_table_insert(namer->functions, origin.addr, GUINT_TO_POINTER(function));
    return function;
}

Id namer_inlined_function(Namer *namer, Unit *unit, Dwarf_Die *inlined) {
    Dwarf_Die origin = die_origin(inlined);
    Id known = GPOINTER_TO_UINT(g_hash_table_lookup(namer->functions, origin.addr));
    if (known || !*die_symbol(&origin) || symbol_traits(die_symbol(&origin)) & SYMBOL_OUTLINED)
        return known;
    return described_function(namer, unit, inlined, nullptr);
}

/* The function, perhaps inlined, whose code calls `body` or takes its address; or 0. */
static Id referring_function(Namer *namer, const Symbol *body) {
    uint64_t address;
    if (!find_reference(namer->binary, body->range, &address))
        return 0;
    Id code = namer_code(namer, address, true);
    if (!code)
        return 0;
    g_autoptr(SiteMap) map = site_map_new(namer, code);
    uint64_t end;
    Id site = site_map_find(map, address, &end);
    return namer->experiment->sites.at[site].function;
}

static char *fortran_host_name(Namer *namer, Dwarf_Die *body) {
    Dwarf_Die scope = *body;
    for (int depth = 0; depth < DIE_DEPTH_LIMIT; depth++) {
        Dwarf_Die inner = die_origin(&scope);
        if (!debug_info_parent(namer->debug_info, &inner, &scope))
            break;
        if (dwarf_tag(&scope) == DW_TAG_subprogram &&
            !(symbol_traits(die_symbol(&scope)) & SYMBOL_OUTLINED))
            return debug_info_full_name(namer->debug_info, &scope);
    }
    return nullptr;
}

/* Every compiler opens a body's line table with the line of its pragma, unless the body is a mere
 * jump; clang declares it there too. */
static SourceLine pragma_line(Namer *namer, Unit *unit, Dwarf_Die *die, uint64_t start) {
    SourceLine first = debug_info_first_line(namer->debug_info, unit, start);
    SourceLine declared = die ? debug_info_declared_at(namer->debug_info, die) : first;
    return declared.file == first.file && declared.line && declared.line < first.line ? declared
                                                                                      : first;
}

/* `die` may be null. */
static Id outlined_function(Namer *namer, Unit *unit, Dwarf_Die *die, const Symbol *symbol) {
    bool twin = symbol_traits(symbol->name) & SYMBOL_TWIN;
    g_autofree char *name =
        die && die_language(die) == LANGUAGE_FORTRAN ? fortran_host_name(namer, die) : nullptr;
    name = name ?: symbol_source_name(symbol->name);
    Id referrer = twin || !*name ? referring_function(namer, symbol) : 0;
    const Function *host = &namer->experiment->functions.at[referrer];
    if (twin && host->flags & FUNCTION_OUTLINED)
        return referrer;
    SourceLine pragma = unit ? pragma_line(namer, unit, die, symbol->range.start) : (SourceLine){};
    const char *text = *name      ? name
                       : referrer ? experiment_text(namer->experiment, host->name)
                                  : symbol->name;
    return add_function(namer, g_strdup(text), pragma, FUNCTION_OUTLINED);
}

/* The name of `symbol` may be null. */
static Id function_of(Namer *namer, Symbol symbol, bool thorough) {
    DebugInfo *info = namer->debug_info;
    Unit *unit = info ? debug_info_unit(info, symbol.range.start, thorough) : nullptr;
    Dwarf_Die die;
    bool described =
        unit && debug_info_function(info, unit, symbol.range.start, &die) && *die_symbol(&die);
    if (symbol.name && symbol_traits(symbol.name) & SYMBOL_OUTLINED)
        return outlined_function(namer, unit, described ? &die : nullptr, &symbol);
    if (described && symbol.name && !namer->debug_info_optional)
        symbols_prefer(namer->symbols, &symbol, die_symbol(&die));
    if (described)
        return described_function(namer, unit, &die, symbol.name);
    return symbol.name ? add_function(namer, symbol_source_name(symbol.name), (SourceLine){}, 0)
                       : unnamed_function(namer, symbol.range.start);
}

/* True if there is a Code at `start`. It is 0 while it is being named, which ends any cycle. */
static bool claim(Namer *namer, uint64_t start, Id *code) {
    void *found = nullptr;
    bool known =
        g_hash_table_lookup_extended(namer->codes, GSIZE_TO_POINTER(start), nullptr, &found);
    if (!known)
        g_hash_table_insert(namer->codes, GSIZE_TO_POINTER(start), nullptr);
    *code = GPOINTER_TO_UINT(found);
    return known;
}

static Id add_code(Namer *namer, AddressRange range, Id function, Id main) {
    Id code =
        experiment_add_code(namer->experiment, (Code){namer->module, range.start,
                                                      MIN(range.end - range.start, UINT32_MAX),
                                                      function, .main = main});
    g_hash_table_insert(namer->codes, GSIZE_TO_POINTER(range.start), GUINT_TO_POINTER(code));
    return code;
}

/* The Code of which `symbol` is the cold part, or 0. */
static Id main_code(Namer *namer, const Symbol *symbol, bool thorough) {
    g_autofree char *name = symbol->name ? symbol_hot_part(symbol->name) : nullptr;
    Symbol main;
    return name && symbols_find_named(namer->symbols, name, symbol, &main)
               ? namer_code(namer, main.range.start, thorough)
               : 0;
}

Id namer_code(Namer *namer, uint64_t address, bool thorough) {
    Symbol symbol = {};
    bool stub = plt_find_stub(namer->plt, address, &symbol.range, &symbol.name);
    if (!stub && !symbols_find_code(namer->symbols, address, &symbol)) {
        symbol.name = nullptr;
        if (!binary_unwind_range(namer->binary, address, &symbol.range))
            return 0;
        if (namer->experiment->modules.at[namer->module].type == MODULE_VDSO)
            symbol.name = find_jumping_symbol(namer->binary, symbol.range.start);
    }
    Id code;
    if (claim(namer, symbol.range.start, &code))
        return code;
    if (stub)
        return add_code(namer, symbol.range, plt_function(namer, symbol.name), 0);
    Id main = main_code(namer, &symbol, thorough);
    Id function =
        main ? namer->experiment->codes.at[main].function : function_of(namer, symbol, thorough);
    return add_code(namer, symbol.range, function, main);
}

static Id slot_code(Namer *namer, uint64_t slot) {
    const char *target = plt_slot_target(namer->plt, slot);
    Id code = 0;
    if (!target || claim(namer, slot, &code))
        return code;
    return add_code(namer, (AddressRange){slot, slot + sizeof slot}, plt_function(namer, target),
                    0);
}

Id namer_target(Namer *namer, const Outline *transfer) {
    if (!transfer->target)
        return 0;
    return transfer->flow == FLOW_INDIRECT_CALL || transfer->flow == FLOW_INDIRECT_JUMP
               ? slot_code(namer, transfer->target)
               : namer_code(namer, transfer->target, false);
}
