#include "collector/signals.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/error.h"

/* The collector's own faults and writes raise these, or they must stop it with the program. */
static const int not_passed_on[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGTRAP, SIGSYS,
                                    SIGPIPE, SIGXFSZ, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};

/* Nothing in a signal says whether it went to one process or to its whole group, as from a
 * terminal, `timeout` or `mpirun`. The witness is an idle member of the group that tells whether it
 * got the signal too. */
static G_NORETURN void run_witness(int fd) {
    prctl(PR_SET_NAME, "signal-witness");
    dup2(fd, 0);
    closefrom(1);
    for (int number; read(0, &number, sizeof number) == sizeof number;) {
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, number);
        bool seen = sigtimedwait(&set, nullptr, &(struct timespec){.tv_nsec = 5000000}) == number;
        send(0, &seen, sizeof seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

static void start_witness(Signals *signals) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return;
    signals->witness = fork();
    if (!signals->witness)
        run_witness(ends[1]);
    close(ends[1]);
    signals->witness_fd = ends[0];
}

static bool reached_program(const Signals *signals, const struct signalfd_siginfo *info) {
    int number = info->ssi_signo;
    bool seen = false;
    if (send(signals->witness_fd, &number, sizeof number, MSG_NOSIGNAL) == sizeof number)
        recv(signals->witness_fd, &seen, sizeof seen, 0);
    return (pid_t)info->ssi_pid == signals->program ||
           (seen && getpgid(signals->program) == getpgrp());
}

bool signals_begin(Signals *signals, pid_t program, GError **error) {
    sigset_t set;
    sigfillset(&set);
    for (unsigned i = 0; i < G_N_ELEMENTS(not_passed_on); i++)
        sigdelset(&set, not_passed_on[i]);
    struct sigaction hangup;
    if (!program && !sigaction(SIGHUP, nullptr, &hangup) && hangup.sa_handler == SIG_IGN)
        sigdelset(&set, SIGHUP); /* under nohup */
    sigprocmask(SIG_BLOCK, &set, nullptr);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    *signals = (Signals){
        .fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC), .program = program, .witness_fd = -1};
    if (signals->fd < 0)
        return failure(error, "cannot watch signals: %s", g_strerror(errno));
    if (program)
        start_witness(signals);
    return true;
}

Request signals_next(Signals *signals) {
    for (struct signalfd_siginfo info; read(signals->fd, &info, sizeof info) == sizeof info;) {
        int number = info.ssi_signo;
        if (number == SIGCHLD)
            return REQUEST_REAP;
        if (number == SIGNAL_PAUSE || number == SIGNAL_RESUME)
            return number == SIGNAL_PAUSE ? REQUEST_PAUSE : REQUEST_RESUME;
        bool is_own_limit = number == SIGXCPU && info.ssi_code == SI_KERNEL;
        if (is_own_limit || (!signals->program && number != SIGWINCH && number != SIGURG))
            return REQUEST_STOP;
        if (signals->program && !reached_program(signals, &info))
            kill(signals->program, number);
    }
    return REQUEST_NONE;
}

void signals_forget_program(Signals *signals) {
    if (!signals->program)
        return;
    signals->program = 0;
    shutdown(signals->witness_fd, SHUT_RDWR);
    close(signals->witness_fd);
    if (signals->witness > 0)
        waitpid(signals->witness, nullptr, 0);
}

void signals_end(Signals *signals) {
    signals_forget_program(signals);
    if (signals->fd > 0)
        close(signals->fd);
    *signals = (Signals){};
}
