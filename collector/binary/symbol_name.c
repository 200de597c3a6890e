#include "collector/binary/symbol_name.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>
#include <string.h>

enum {
    /* The demangler keeps its tables on the stack, so longer names get a stack of their own. */
    SHORT_SYMBOL_BYTES = 1000,
    STACK_BYTES_PER_LETTER = 1024,
    LONGEST_SYMBOL_BYTES = 1 << 20,
    /* Back-references let a name double with every few letters. */
    LONGEST_NAME_BYTES = 256 << 10,
};

typedef struct {
    const char *symbol;
    GString *name;
    bool done;
    jmp_buf too_long;
} Demangling;

static void append_text(const char *text, size_t size, void *context) {
    Demangling *work = context;
    g_string_append_len(work->name, text, (gssize)size);
    if (work->name->len > LONGEST_NAME_BYTES)
        longjmp(work->too_long, 1);
}

/* Rust comes first, since its older names are valid C++ names too. */
static void *run_demangler(void *context) {
    Demangling *work = context;
    int options = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP;
    if (setjmp(work->too_long)) {
        g_string_append_printf(work->name, "...#%08x", g_str_hash(work->symbol));
        work->done = true;
    } else if (!(work->done = rust_demangle_callback(work->symbol, options, append_text, work))) {
        g_string_truncate(work->name, 0);
        work->done = cplus_demangle_v3_callback(work->symbol, options | DMGL_NO_RECURSE_LIMIT,
                                                append_text, work);
    }
    return nullptr;
}

static char *demangle(const char *symbol) {
    Demangling work = {.symbol = symbol, .name = g_string_new(nullptr)};
    size_t length = strlen(symbol);
    if (length <= SHORT_SYMBOL_BYTES) {
        run_demangler(&work);
    } else if (length <= LONGEST_SYMBOL_BYTES) {
        pthread_t thread;
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, length * STACK_BYTES_PER_LETTER + (8 << 20));
        if (!pthread_create(&thread, &attributes, run_demangler, &work))
            pthread_join(thread, nullptr);
        pthread_attr_destroy(&attributes);
    }
    return g_string_free(work.name, !work.done);
}

/* Where the first of these dotted words begins in `symbol`, or null. */
static const char *find_suffix(const char *symbol, const char *const *words) {
    for (const char *dot = symbol; (dot = strchr(dot, '.')); dot++) {
        for (const char *const *word = words; *word && (dot == symbol || dot[-1] != '.'); word++) {
            size_t length = strlen(*word);
            if (!strncmp(dot + 1, *word, length) && (!dot[length + 1] || dot[length + 1] == '.'))
                return dot;
        }
    }
    return nullptr;
}

static const char *find_outlined_suffix(const char *symbol) {
    static const char *const words[] = {"_omp_fn", "omp_outlined", "omp_outlined_debug__",
                                        "omp_task_entry", nullptr};
    return find_suffix(symbol, words);
}

static const char *find_cold_suffix(const char *symbol) {
    return find_suffix(symbol, (const char *const[]){"cold", nullptr});
}

static const char *find_clone_suffix(const char *symbol) {
    static const char *const words[] = {"constprop",  "isra",   "part",   "cold",        "lto_priv",
                                        "localalias", "clone",  "__uniq", "specialized", "llvm",
                                        "simdclone",  "__part", nullptr};
    /* A mere number tells apart the static variables of functions, or nested functions. */
    const char *dot = strchr(symbol, '.');
    if (dot && dot > symbol && g_ascii_isdigit(dot[1]))
        return dot;
    return find_suffix(symbol, words);
}

unsigned symbol_traits(const char *symbol) {
    const char *outlined = find_outlined_suffix(symbol);
    return (find_cold_suffix(symbol) ? SYMBOL_COLD : 0) | (outlined ? SYMBOL_OUTLINED : 0) |
           (outlined && strstr(outlined, "_debug__") ? SYMBOL_TWIN : 0);
}

static void cut_at(char *text, const char *end) {
    if (end)
        text[end - text] = 0;
}

/* GCC's parts of a coroutine take only its frame, whose type is the coroutine's own symbol and
 * ".Frame". Puts that symbol in the place of all before the part's suffix. */
static void restore_coroutine(char *symbol) {
    const char *suffix = find_suffix(symbol, (const char *const[]){"actor", "destroy", nullptr});
    const char *frame = suffix ? g_strrstr_len(symbol, suffix - symbol, ".Frame") : nullptr;
    for (char *own = symbol; frame && (own = strstr(own + 1, "_Z")) && own < frame;) {
        char length[24];
        int digits = g_snprintf(length, sizeof length, "%zu", frame - own + strlen(".Frame"));
        if (own - symbol > digits && !strncmp(own - digits, length, digits)) {
            memmove(symbol, own, frame - own);
            memmove(symbol + (frame - own), suffix, strlen(suffix) + 1);
            return;
        }
    }
}

char *symbol_source_name(const char *symbol) {
    /* The C library's own alias of a function, which may be its only symbol. */
    if (g_str_has_prefix(symbol, "__GI_"))
        symbol += strlen("__GI_");
    g_autofree char *name = g_strndup(symbol, strcspn(symbol, "@"));
    cut_at(name, find_outlined_suffix(name));
    cut_at(name, find_clone_suffix(name));
    restore_coroutine(name);
    if (g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R"))
        return demangle(name) ?: g_steal_pointer(&name);
    const char *procedure = g_str_has_prefix(name, "__") ? strstr(name + 2, "_MOD_") : nullptr;
    if (!procedure)
        return g_steal_pointer(&name);
    cut_at(name, procedure);
    return g_strconcat(name + 2, "::", procedure + strlen("_MOD_"), nullptr);
}

char *symbol_hot_part(const char *symbol) {
    const char *suffix = find_cold_suffix(symbol);
    return suffix ? g_strndup(symbol, suffix - symbol) : nullptr;
}
