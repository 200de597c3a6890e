#include "analyzer/key_cells.h"

Target table_put_function(Table *table, const Profile *profile, Id id) {
    const Function *function = &profile->experiment->functions.at[id];
    table_put(table, cell_name(profile_function_name(profile, id)),
              cell_if(id, cell_text(profile_module_name(profile, function->module))));
    return target_line(id, function->file, function->line);
}

Target table_put_thread(Table *table, const Profile *profile, Id thread) {
    table_put(table, cell_id(thread), cell_text(profile_thread_name(profile, thread)),
              cell_id(profile->experiment->threads.at[thread].tid),
              cell_id(profile_thread_process(profile, thread)->pid),
              cell_rank(profile_thread_run(profile, thread)));
    return target_thread(thread);
}

Target table_put_process(Table *table, const Profile *profile, Id id) {
    const Process *process = &profile->experiment->processes.at[id];
    table_put(table, cell_id(process->pid), cell_string(profile, process->name),
              cell_rank(&profile->experiment->runs.at[process->run]));
    return target_filter(FILTER_PROCESS, id);
}

Target table_put_run(Table *table, const Profile *profile, Id id) {
    const Run *run = &profile->experiment->runs.at[id];
    table_put(table, cell_rank(run), cell_string(profile, run->host));
    if (run->rank != NO_RANK)
        return target_filter(FILTER_RANK, run->rank);
    table_note(table, "The experiment was not collected under MPI, so it has no ranks.");
    return (Target){};
}
