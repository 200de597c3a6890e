"""The files of a job's ranks, under each launcher's variables."""
import os
import tempfile

from harness import Skip, rows, run, sample, start

LAUNCHERS = {
    "Open MPI": lambda job, rank: {"OMPI_COMM_WORLD_RANK": rank, "PMIX_NAMESPACE": job},
    "MPICH": lambda job, rank: {"PMI_RANK": rank, "SLURM_JOB_ID": job},
    "Slurm": lambda job, rank: {"SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": "3",
                                "SLURM_JOB_ID": "5", "SLURM_STEP_ID": job},
}


def run_jobs(variables, jobs, *options):
    ranks = [start("ptu", "collect", *options, "--", sample("call_chain"), "0.05",
                   env=variables(job, rank)) for rank in "210" for job in jobs]
    for rank in ranks:
        errors = rank.communicate()[1]
        assert rank.returncode == 0, errors


def test_jobs_side_by_side_keep_their_ranks_together():
    for variables in LAUNCHERS.values():
        run_jobs(variables, "12")
        assert sorted(os.listdir()) == [f"call_chain.{n}.rank{r}.ptu" for n in "12" for r in "012"]
        for name in ("call_chain.1.rank2.ptu", "call_chain.2.rank0.ptu"):
            assert sorted(row["rank"] for row in rows("hotspots", "--by", "rank", "-i", name)) \
                == [0, 1, 2]
        for name in os.listdir():
            os.remove(name)


def test_a_named_output_gains_the_rank():
    run_jobs(LAUNCHERS["Open MPI"], "1", "-o", "job.ptu")
    assert sorted(os.listdir()) == [f"job.rank{rank}.ptu" for rank in "012"]
    assert "one experiment" in run("ptu", "diff", "job.rank0.ptu", "job.rank1.ptu", status=2).stderr


def test_a_batch_script_is_no_rank():
    run("ptu", "collect", "true", env={"SLURM_PROCID": "0", "SLURM_JOB_ID": "5"})
    assert os.listdir() == ["true.1.ptu"]


def test_an_output_in_dev_shm_gains_the_rank_too():
    if not os.access("/dev/shm", os.W_OK):
        raise Skip("/dev/shm is not writable")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        os.chmod(folder, 0o777)
        run_jobs(LAUNCHERS["Open MPI"], "1", "-o", f"{folder}/job.ptu")
        assert sorted(os.listdir(folder)) == [f"job.rank{rank}.ptu" for rank in "012"]


def test_each_collection_of_one_job_gets_its_own_number():
    script = """for run in 1 2 3; do
                    [ $PMI_RANK = 0 ] && sleep 0.2
                    ptu collect true
                    for try in $(seq 200); do [ -e true.$run.rank1.ptu ] || sleep 0.05; done
                done"""
    ranks = [start("sh", "-c", script, env=LAUNCHERS["MPICH"]("1", rank)) for rank in "01"]
    for rank in ranks:
        rank.communicate()
    assert sorted(os.listdir()) == [f"true.{n}.rank{r}.ptu" for n in "123" for r in "01"]
