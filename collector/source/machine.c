#include "collector/source/machine.h"

#include <glib.h>
#include <stdlib.h>

char *kernel_text(const char *path) {
    char *text;
    return g_file_get_contents(path, &text, nullptr, nullptr) ? g_strstrip(text) : nullptr;
}

long kernel_setting(const char *name, long fallback) {
    g_autofree char *path = g_build_filename("/proc/sys/kernel", name, nullptr),
                    *text = kernel_text(path);
    return text ? atol(text) : fallback;
}

bool range_list_next(const char **list, unsigned long *first, unsigned long *last) {
    if (!g_ascii_isdigit(**list))
        return false;
    char *end;
    *first = *last = strtoul(*list, &end, 10);
    if (*end == '-')
        *last = strtoul(end + 1, &end, 10);
    *list = end + (*end == ',');
    return true;
}

cpu_set_t cpus_parse(const char *list) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (unsigned long cpu, last; range_list_next(&list, &cpu, &last);)
        for (; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, &cpus);
    return cpus;
}

cpu_set_t cpus_online(void) {
    g_autofree char *list = kernel_text("/sys/devices/system/cpu/online");
    cpu_set_t cpus = cpus_parse(list ?: "");
    if (!CPU_COUNT(&cpus))
        sched_getaffinity(0, sizeof cpus, &cpus);
    return cpus;
}

cpu_set_t cpus_allowed(pid_t pid) {
    cpu_set_t cpus;
    return sched_getaffinity(pid, sizeof cpus, &cpus) ? cpus_online() : cpus;
}

unsigned cpus_allowed_count(pid_t pid) {
    cpu_set_t cpus = cpus_allowed(pid);
    return CPU_COUNT(&cpus);
}
