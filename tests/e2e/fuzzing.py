"""How the fuzzers are started, and the seeds that are the same on every run."""
import os
import struct
import subprocess

from harness import SANITIZER_ENVIRONMENT, build

INPUT_BYTES = {"experiment": 1 << 16, "perf_data": 1 << 16, "unwinder": 1 << 10,
               "flow_graph": 1 << 11}
ENVIRONMENT = {**os.environ, **SANITIZER_ENVIRONMENT, "G_DEBUG": "fatal-criticals"}


def fuzz(fuzzers, target, corpus, *options, **more):
    """Runs one fuzzer; an input that fails is left in the current folder."""
    return subprocess.run(
        [fuzzers / f"fuzz_{target}", f"-max_len={INPUT_BYTES[target]}", "-len_control=0",
         "-timeout=25", f"-artifact_prefix={target}-", *options, corpus], env=ENVIRONMENT, **more)


def loop_kernels(*flags):
    return build("loops/kernels.c", "-fopenmp", *flags)


def text_of(program):
    """The address of a program's machine code, and its bytes."""
    for line in subprocess.check_output(["objdump", "-h", program], text=True).splitlines():
        if " .text " in line:
            size, address, _, offset = (int(word, 16) for word in line.split()[2:6])
            return address, program.read_bytes()[offset:offset + size]


def code_seeds():
    for level in ("-O0", "-O2", "-O3"):
        _, code = text_of(loop_kernels(level))
        for start in range(0, len(code), 384):
            yield bytes(4) + code[start:start + 512]


def perf_data_seeds():
    """The pipe form: one event, one mapping, and samples with registers and a stack."""
    def record(kind, body):
        return struct.pack("<IHH", kind, 2, 8 + len(body)) + body

    program = loop_kernels("-O2")
    address, code = text_of(program)
    path = bytes(program).ljust(256, b"\0")
    task = struct.pack("<II", 7, 7)
    ip_task_time_chain_registers_stack, all_registers = 0x3027, 0xff01ff
    attribute = struct.pack("<IIQQQ48xQI36x", 1, 128, 1, 1000000,
                            ip_task_time_chain_registers_stack, all_registers, 64)
    data = b"PERFILE2" + struct.pack("<Q", 16) + record(64, attribute)
    data += record(1, task + struct.pack("<3Q", address, len(code), address) + path)
    yield data
    for time, ip in enumerate(range(address, address + len(code), len(code) // 8), 1):
        data += record(9, struct.pack("<Q8s3Q", ip, task, time * 1000000, 1, ip) +
                       struct.pack("<28Q", 2, *[ip] * 17, 64, *[ip] * 8, 64))
    yield data


def write_seeds(corpus, seeds, name="fixed"):
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"{name}-{number}").write_bytes(seed)


def fixed_seeds(target):
    """The other fuzzers make sense of any bytes, or invent their own inputs."""
    return {"flow_graph": code_seeds, "perf_data": perf_data_seeds}.get(target, list)()
