/* The cells that say whom a row is about, alike in every view. Each fills the next cells of the
 * last row, and gives what the row then stands for. */
#pragma once

#include "analyzer/profile.h"
#include "analyzer/table.h"

/* Its name and module. */
Target table_put_function(Table *table, const Profile *profile, Id function);
/* Its number, name, tid, pid and rank. */
Target table_put_thread(Table *table, const Profile *profile, Id thread);
/* Its pid, name and rank. */
Target table_put_process(Table *table, const Profile *profile, Id process);
/* Its rank and host. */
Target table_put_run(Table *table, const Profile *profile, Id run);

/* Null for string 0. */
static inline Cell cell_string(const Profile *profile, Id string) {
    return cell_if(string, cell_text(experiment_text(profile->experiment, string)));
}

static inline Cell cell_rank(const Run *run) {
    return cell_if(run->rank != NO_RANK, cell_id(run->rank));
}
