/* Small experiments for analyzer tests, and checks of their tables.
 *
 *     Experiment *experiment = synthetic_new();
 *     synthetic_samples(experiment, 30, "main;f1;f2:12", .thread = 2);
 *     g_autoptr(Profile) profile = profile_new(experiment);
 *     assert_report(profile, "hotspots --by line --top 1", "function line self_samples",
 *                   "f2 | 12 | 30\n");
 */
#pragma once

#include "analyzer/view.h"

/* One named run of `app` on 4 CPUs that measured stacks, CPU time and CPU numbers, with event 1
 * (time), process 1 (pid 100) and thread 1 (tid 100). Samples lengthen its wall and CPU time. */
Experiment *synthetic_new(void);

/* Adds threads to process 1 until `thread` exists; thread N has tid 99 + N. */
Id synthetic_thread(Experiment *experiment, Id thread);

/* Frames go from the root to the leaf, parted by `;`. A frame is `[MODULE!]FUNCTION[:LINE]`, by
 * default in module `app` at line 1; its file is `/src/MODULE.c`. `f:3>g:7` is g inlined at line 3
 * of f, `f{20}` is the OpenMP body at line 20 of f, and a first frame `?` is the truncated root. */
Id synthetic_stack(Experiment *experiment, const char *frames);

/* Adds `count` samples, with any members of Sample after the frames. By default they are of thread
 * 1 and event 1 and weigh a millisecond. They follow each other a millisecond apart, from
 * `.time_ns` or else from the thread's last sample. With null frames, give `.stack`. */
#define synthetic_samples(experiment, count, frames, ...) \
    synthetic_add_samples(experiment, count, frames, (Sample){__VA_ARGS__})
void synthetic_add_samples(Experiment *experiment, unsigned count, const char *frames, Sample like);

/* Parses, or runs, what would follow `ptu report`. null with `error` set if it fails. */
Query *synthetic_query(const char *arguments, GError **error);
Table *synthetic_report(const Profile *profile, const char *arguments, GError **error);

/* A line for each row, with the cells of the space-separated `columns` parted by " | ". Null is
 * `-`, and reals are printed with %.4g. Free it. */
char *table_golden(const Table *table, const char *columns);

#define assert_report(profile, arguments, columns, expected)                   \
    do {                                                                       \
        g_autofree char *golden_ = report_golden(profile, arguments, columns); \
        assert_string_equal(golden_, expected);                                \
    } while (0)
/* The same of a report; if that fails, "error: " and its message. Free it. */
char *report_golden(const Profile *profile, const char *arguments, const char *columns);
