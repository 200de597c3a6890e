#include "collector/source/proc_scan.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

char *proc_read(pid_t pid, const char *name, size_t *size) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text;
    return g_file_get_contents(path, &text, size, nullptr) ? text : nullptr;
}

GStrv proc_arguments(pid_t pid) {
    size_t size;
    g_autofree char *text = proc_read(pid, "cmdline", &size);
    if (!text)
        return nullptr;
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    for (size_t at = 0; at < size; at += strlen(text + at) + 1)
        g_strv_builder_add(arguments, text + at);
    return g_strv_builder_end(arguments);
}

uint64_t proc_status_number(pid_t pid, const char *field, unsigned base) {
    g_autofree char *status = proc_read(pid, "status", nullptr);
    g_autofree char *start = g_strconcat("\n", field, ":", nullptr);
    const char *line = status ? strstr(status, start) : nullptr;
    return line ? g_ascii_strtoull(line + strlen(start), nullptr, base) : 0;
}

GArray *proc_threads(pid_t pid) {
    GArray *tids = g_array_new(false, false, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, nullptr);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t tid = atoi(name);
        g_array_append_val(tids, tid);
    }
    return tids;
}

void proc_scan_threads(pid_t pid, uint64_t time_ns, RawHandler *handler, void *context) {
    g_autoptr(GArray) tids = proc_threads(pid);
    for (unsigned i = 0; i < tids->len; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        g_autofree char *name = proc_read(tid, "comm", nullptr);
        if (name)
            handler(context, &(RawRecord){.kind = RAW_NAME,
                                          .time_ns = time_ns,
                                          .pid = pid,
                                          .tid = tid,
                                          .name.text = g_strchomp(name)});
    }
}

void proc_parse_maps(char *text, pid_t pid, uint64_t time_ns, RawHandler *handler, void *context) {
    for (char *line; (line = strsep(&text, "\n"));) {
        RawRecord record = {.kind = RAW_MAP, .time_ns = time_ns, .pid = pid, .tid = pid};
        RawMap *map = &record.map;
        uint64_t end;
        unsigned major, minor;
        char access[5] = "";
        int path_at = 0;
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
                   &map->start, &end, access, &map->offset, &major, &minor, &map->inode,
                   &path_at) < 7)
            continue;
        map->size = end - map->start;
        map->executable = access[2] == 'x';
        map->shared = access[3] == 's';
        map->device = makedev(major, minor);
        map->path = line[path_at] ? line + path_at : "//anon";
        handler(context, &record);
    }
}

bool proc_scan_maps(pid_t pid, uint64_t time_ns, RawHandler *handler, void *context) {
    g_autofree char *text = proc_read(pid, "maps", nullptr);
    if (text)
        proc_parse_maps(text, pid, time_ns, handler, context);
    return text && *text;
}
