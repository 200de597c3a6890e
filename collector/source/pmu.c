#include "collector/source/pmu.h"

#include <stdint.h>
#include <stdlib.h>

#include "collector/source/machine.h"
#include "common/error.h"

/* The trimmed text of its file `folder`/`name`, or null. */
static char *pmu_read(Pmu pmu, const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(pmu.root, pmu.name, folder, name, nullptr);
    return kernel_text(path);
}

bool pmu_has(Pmu pmu, const char *folder, const char *name) {
    g_autofree char *text = pmu_read(pmu, folder, name);
    return text;
}

int pmu_type(Pmu pmu) {
    g_autofree char *text = pmu_read(pmu, "", "type");
    return text ? atoi(text) : -1;
}

cpu_set_t pmu_cpus(Pmu pmu) {
    g_autofree char *list = pmu_read(pmu, "", "cpus");
    return list ? cpus_parse(list) : cpus_online();
}

/* Spreads `value` over the bits that a format such as "config:0-7,32-35" names. */
static bool deposit(const char *format, uint64_t value, struct perf_event_attr *attr) {
    __u64 *word = g_str_has_prefix(format, "config:")    ? &attr->config
                  : g_str_has_prefix(format, "config1:") ? &attr->config1
                  : g_str_has_prefix(format, "config2:") ? &attr->config2
                                                         : nullptr;
    if (!word)
        return false;
    const char *bits = strchr(format, ':') + 1;
    for (unsigned long bit, last; range_list_next(&bits, &bit, &last);)
        for (; bit <= last && bit < 64; bit++, value >>= 1)
            *word = (*word & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
    return !value;
}

static bool apply_term(Pmu pmu, const char *term, struct perf_event_attr *attr, GError **error) {
    g_auto(GStrv) pair = g_strsplit(term, "=", 2);
    g_autofree char *format = pair[0] ? pmu_read(pmu, "format", pair[0]) : nullptr;
    if (!format)
        return failure(error, "the PMU %s has no event or term `%s`", pmu.name, term);
    char *end = nullptr;
    uint64_t value = pair[1] ? g_ascii_strtoull(pair[1], &end, 0) : 1;
    if ((end && (*end || end == pair[1])) || !deposit(format, value, attr))
        return failure(error, "`%s` does not fit the PMU %s, whose format for it is %s", term,
                       pmu.name, format);
    return true;
}

bool pmu_configure(Pmu pmu, const char *terms, struct perf_event_attr *attr, GError **error) {
    int type = pmu_type(pmu);
    if (type < 0)
        return failure(error, "this machine has no PMU named %s", pmu.name);
    attr->type = type;
    g_auto(GStrv) given = g_strsplit(terms, ",", 0);
    for (char **term = given; *term; term++) {
        g_autofree char *named = pmu_read(pmu, "events", g_strstrip(*term));
        g_auto(GStrv) parts = g_strsplit(named ?: *term, ",", 0);
        for (char **part = parts; *part; part++)
            if (!apply_term(pmu, *part, attr, error))
                return false;
    }
    return true;
}
