/* What /proc says of a running process, as raw records. */
#pragma once

#include <glib.h>

#include "collector/source/raw.h"

/* The ids (pid_t) of its threads; empty if it is gone. */
GArray *proc_threads(pid_t pid);

/* A RAW_NAME for each thread, the main thread first. */
void proc_scan_threads(pid_t pid, uint64_t time_ns, RawHandler *handler, void *context);
/* A RAW_MAP for each mapping. Gives false if they cannot be read. */
bool proc_scan_maps(pid_t pid, uint64_t time_ns, RawHandler *handler, void *context);
/* The same from the text of a `maps` file, which it changes. */
void proc_parse_maps(char *text, pid_t pid, uint64_t time_ns, RawHandler *handler, void *context);

/* The contents of /proc/PID/`name`, or null. `size` may be null. */
char *proc_read(pid_t pid, const char *name, size_t *size);
/* Its arguments; null if it is gone. */
GStrv proc_arguments(pid_t pid);
/* A field of /proc/PID/status, such as "PPid"; 0 if the process is gone. */
uint64_t proc_status_number(pid_t pid, const char *field, unsigned base);
