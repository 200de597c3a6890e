/* `ptu pause` and `ptu resume`. */
#include <errno.h>
#include <unistd.h>

#include "collector/signals.h"
#include "collector/source/proc_scan.h"
#include "ui/cli/command.h"

/* The signal would end any process but a collector that is ready for it. */
static bool is_collector(pid_t pid) {
    g_auto(GStrv) arguments = proc_arguments(pid);
    return arguments && arguments[0] && !g_strcmp0(arguments[1], "collect") &&
           proc_status_number(pid, "SigBlk", 16) >> (SIGNAL_PAUSE - 1) & 1;
}

static int send_to_collector(int number, const char *summary, int argc, char **argv,
                             GError **error) {
    g_autoptr(GOptionContext) context = g_option_context_new("[PID]");
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(
        context,
        "PID is that of `ptu collect`, or of any process that it started. Without one, it is the\n"
        "collector above this process, so a program or script can mark its own phases:\n\n"
        "  ptu collect --paused -- sh -c './prepare; ptu resume; ./solve'\n");
    if (!parse_options(context, &argc, &argv, error))
        return PTU_ERROR_USAGE;
    guint64 given = getppid();
    if (argc > 2 ||
        (argc == 2 && !g_ascii_string_to_unsigned(argv[1], 10, 1, INT32_MAX, &given, nullptr)))
        return usage_failure(error, "`ptu %s` takes at most one process id", argv[0]);
    pid_t pid = given;
    while (pid && !is_collector(pid))
        pid = proc_status_number(pid, "PPid", 10);
    if (!pid)
        return failure(error, "process %d is not running under `ptu collect`", (pid_t)given);
    return kill(pid, number)
               ? failure(error, "cannot reach the collector %d: %s", pid, g_strerror(errno))
               : 0;
}

static int run_pause(int argc, char **argv, GError **error) {
    return send_to_collector(SIGNAL_PAUSE, "Stops a collector's sampling until `ptu resume`.", argc,
                             argv, error);
}

static int run_resume(int argc, char **argv, GError **error) {
    return send_to_collector(SIGNAL_RESUME, "Lets a paused collector sample again.", argc, argv,
                             error);
}

const Command pause_command = {"pause", "stop a running collection's sampling for now", run_pause};
const Command resume_command = {"resume", "let it sample again", run_resume};
