/* Runs its arguments as a container would: with perf_event_open refused by a seccomp filter.
 * After a first argument of --no-peeking, process_vm_readv is refused as well. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int deny(unsigned call) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int argc, char **argv) {
    int no_peeking = argc > 1 && strcmp(argv[1], "--no-peeking") == 0;
    char **command = argv + 1 + no_peeking;
    if (!*command) {
        fputs("usage: deny_perf_event [--no-peeking] COMMAND...\n", stderr);
        return 2;
    }
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || deny(SYS_perf_event_open) ||
        (no_peeking && deny(SYS_process_vm_readv))) {
        perror("seccomp");
        return 1;
    }
    execvp(*command, command);
    perror(*command);
    return 127;
}
