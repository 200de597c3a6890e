/* What the kernel says of its CPUs and its limits. */
#pragma once

#include <sched.h>

/* The trimmed text of a small file of /proc or /sys, or null. Free it. */
char *kernel_text(const char *path);
/* A number of /proc/sys/kernel, or `fallback`. */
long kernel_setting(const char *name, long fallback);

/* Steps through a list such as "0-3,8". */
bool range_list_next(const char **list, unsigned long *first, unsigned long *last);

cpu_set_t cpus_parse(const char *list);
cpu_set_t cpus_online(void);
/* Those that a process may run on; 0 is this one. */
cpu_set_t cpus_allowed(pid_t pid);
unsigned cpus_allowed_count(pid_t pid);
