#include "ui/experiment_files.h"

#include "common/clock.h"
#include "common/error.h"
#include "common/experiment/file.h"

#include <string.h>
#include <sys/stat.h>

#include "common/arithmetic.h"

/* The name without its rank: `app.1.ptu` for `app.1.rank7.ptu`. null if it has none. */
static char *job_name(const char *name) {
    const char *mark = g_strrstr(name, ".rank");
    if (!mark)
        return nullptr;
    const char *rank = mark + strlen(".rank"), *end = rank + strspn(rank, G_CSET_DIGITS);
    if (end == rank || (*end && strcmp(end, ".ptu") != 0))
        return nullptr;
    return g_strdup_printf("%.*s%s", (int)(mark - name), name, end);
}

typedef struct {
    char *name;
    uint64_t modified_ns;
} Entry;

static int compare_entries(const void *first, const void *second) {
    const Entry *a = first, *b = second;
    if (a->modified_ns != b->modified_ns)
        return a->modified_ns < b->modified_ns ? 1 : -1;
    return strverscmp(b->name, a->name);
}

static void clear_entry(void *entry) {
    g_free(((Entry *)entry)->name);
}

/* The experiment files of the current folder, the newest first. */
static GArray *list_folder(GError **error) {
    g_autoptr(GDir) folder = g_dir_open(".", 0, error);
    if (!folder)
        return nullptr;
    GArray *entries = g_array_new(false, false, sizeof(Entry));
    g_array_set_clear_func(entries, clear_entry);
    struct stat status;
    for (const char *name; (name = g_dir_read_name(folder));) {
        if (!g_str_has_suffix(name, ".ptu") || stat(name, &status) || !S_ISREG(status.st_mode))
            continue;
        Entry entry = {g_strdup(name), file_modified_ns(&status)};
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, compare_entries);
    return entries;
}

char **distinct_experiments(char *const *names) {
    g_autoptr(GHashTable) jobs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GStrvBuilder) distinct = g_strv_builder_new();
    for (; names && *names; names++) {
        char *job = job_name(*names);
        if (!job || g_hash_table_add(jobs, job))
            g_strv_builder_add(distinct, *names);
    }
    return g_strv_builder_end(distinct);
}

char **newest_experiments(unsigned count, GError **error) {
    g_autoptr(GArray) entries = list_folder(error);
    if (!entries)
        return nullptr;
    g_autofree char **names = g_new0(char *, entries->len + 1);
    for (unsigned i = 0; i < entries->len; i++)
        names[i] = g_array_index(entries, Entry, i).name;
    g_auto(GStrv) distinct = distinct_experiments(names);
    if (g_strv_length(distinct) >= count) {
        char **newest = g_new0(char *, count + 1);
        for (unsigned i = 0; i < count; i++)
            newest[i] = g_strdup(distinct[count - 1 - i]);
        return newest;
    }
    (void)failure(error,
                  "there is %s experiment (*.ptu) in this folder; record one with "
                  "`ptu collect -- COMMAND`, or name a file",
                  *distinct ? "only one" : "no");
    return nullptr;
}

static void clear_file(void *file) {
    g_free(((ExperimentFile *)file)->path);
}

static int compare_ranks(const void *first, const void *second) {
    const ExperimentFile *a = first, *b = second;
    return ORDER(a->run.rank, b->run.rank);
}

static void add_rank_files(GArray *files, const char *job, GPtrArray *unreadable) {
    g_autofree char *folder_path = g_path_get_dirname(job), *wanted = g_path_get_basename(job);
    g_autoptr(GDir) folder = g_dir_open(folder_path, 0, nullptr);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *its_job = job_name(name);
        if (g_strcmp0(its_job, wanted) != 0)
            continue;
        ExperimentFile file = {.path = strchr(job, '/')
                                           ? g_build_filename(folder_path, name, nullptr)
                                           : g_strdup(name)};
        if (experiment_peek(file.path, &file.run, nullptr))
            g_array_append_val(files, file);
        else
            g_ptr_array_add(unreadable, file.path);
    }
}

/* An earlier job with more ranks may have left files under the same name. */
static void keep_job(GArray *files, Run run) {
    for (unsigned i = files->len; i-- > 0;)
        if (!runs_belong_together(&g_array_index(files, ExperimentFile, i).run, &run))
            g_array_remove_index_fast(files, i);
    g_array_sort(files, compare_ranks);
}

static Run newest_run(const GArray *files) {
    const ExperimentFile *all = (const ExperimentFile *)files->data, *newest = all;
    for (unsigned i = 1; i < files->len; i++)
        if (all[i].run.start_unix_ns > newest->run.start_unix_ns)
            newest = &all[i];
    return newest->run;
}

GArray *experiment_files(const char *name, GPtrArray *unreadable, GError **error) {
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(ExperimentFile));
    g_array_set_clear_func(files, clear_file);
    g_autofree char *job = job_name(name);
    ExperimentFile named = {};
    if (job) {
        if (!experiment_peek(name, &named.run, error))
            return nullptr;
        if (named.run.rank != NO_RANK)
            add_rank_files(files, job, unreadable);
        keep_job(files, named.run);
    } else if (!g_file_test(name, G_FILE_TEST_EXISTS)) {
        add_rank_files(files, name, unreadable);
        if (files->len)
            keep_job(files, newest_run(files));
    }
    if (!files->len) {
        named.path = g_strdup(name);
        g_array_append_val(files, named);
    }
    return g_steal_pointer(&files);
}
