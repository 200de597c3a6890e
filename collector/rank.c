#include "collector/rank.h"

#include <stdlib.h>
#include <unistd.h>

#include "collector/source/proc_scan.h"
#include "common/experiment/run_records.h"

/* The number at the start of the first of these variables that is set; else `fallback`. */
static int first_number(const char *const *names, int fallback) {
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && g_ascii_isdigit(*value))
            return MIN(g_ascii_strtoull(value, nullptr, 10), INT32_MAX);
    }
    return fallback;
}

/* Slurm also numbers a batch script, an interactive shell and a step of one task. */
static bool in_parallel_slurm_step(void) {
    return first_number((const char *[]){"SLURM_STEP_NUM_TASKS", nullptr}, 1) > 1;
}

int rank_number(void) {
    return first_number((const char *[]){"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID",
                                         in_parallel_slurm_step() ? "SLURM_PROCID" : nullptr,
                                         nullptr},
                        NO_RANK);
}

unsigned rank_neighbours(void) {
    int count = first_number((const char *[]){"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                              "SLURM_STEP_TASKS_PER_NODE", nullptr},
                             1);
    return MAX(count, 1);
}

/* MPICH's launcher names no job in the environment, but gives its proxy on every node the address
 * of the one mpiexec. */
static char *hydra_job(void) {
    for (pid_t pid = getppid(); pid > 1; pid = proc_status_number(pid, "PPid", 10)) {
        g_auto(GStrv) arguments = proc_arguments(pid);
        for (char **argument = arguments; argument && *argument; argument++)
            if (!strcmp(*argument, "--control-port"))
                return g_strdup(argument[1]);
    }
    return nullptr;
}

static char *job_name(void) {
    const char *open_mpi = getenv("PMIX_NAMESPACE") ?: getenv("OMPI_MCA_ess_base_jobid");
    if (open_mpi) /* the namespace has few bits; the second variable is random for each job */
        return g_strconcat(open_mpi, getenv("OMPI_MCA_orte_precondition_transports"), nullptr);
    char *hydra = hydra_job();
    if (hydra)
        return hydra;
    if (getenv("SLURM_JOB_ID"))
        return g_strconcat(getenv("SLURM_JOB_ID"), ".", getenv("SLURM_STEP_ID"), nullptr);
    return g_strdup_printf("%s %d", g_get_host_name(), getppid());
}

uint64_t rank_group(void) {
    g_autofree char *name = job_name();
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    digest[2 * sizeof(uint64_t)] = '\0';
    return g_ascii_strtoull(digest, nullptr, 16);
}
