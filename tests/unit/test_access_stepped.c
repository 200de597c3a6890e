/* Single-steps a child, and checks what is recovered after each instruction against the registers
 * that the instruction really had. `test_access_stepped SKIP STEPS COMMAND...` does so for any
 * program, from SKIP milliseconds into its run. */
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/access/finder.h"
#include "collector/recorder.h"
#include "collector/source/proc_scan.h"
#include "tests/support/test.h"

typedef struct {
    Registers registers;
    Instruction instruction;
    char text[INSTRUCTION_TEXT_BYTES];
} Step;

typedef struct {
    unsigned accesses, recovered, wrong;
} Score;

static bool read_step(const LiveThread *thread, Step *step) {
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, thread->tid, nullptr, &r) != 0)
        return false;
    step->registers = (Registers){{r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                   r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip},
                                  (1 << REGISTER_COUNT) - 1};
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    size_t size = live_thread_read(thread, r.rip, bytes, sizeof bytes);
    instruction_format(bytes, size, r.rip, step->text);
    return instruction_decode(bytes, size, r.rip, &step->instruction);
}

static bool step_touches(const Step *step, const FoundAccess *found) {
    uint64_t address;
    for (unsigned i = 0; i < step->instruction.access_count; i++)
        if (access_address(&step->instruction.accesses[i], &step->registers, &address) &&
            address == found->address)
            return true;
    return false;
}

/* `steps[0]` is about to run, and the others ran before it. */
static void score_step(Score *score, const Step steps[3], const FoundAccess *found) {
    const Step *charged = nullptr;
    for (unsigned i = 0; i < 3 && !charged; i++)
        if (steps[i].instruction.outline.address == found->instruction &&
            (i < 2 || steps[1].instruction.outline.flow == FLOW_BRANCH))
            charged = &steps[i];
    /* Assembly code may jump into the middle of another function, unknown to its graph. */
    if (charged ? found->located && !step_touches(charged, found) : found->flags) {
        print_message("wrong at %s after %s; %s\n", steps[0].text, steps[2].text, steps[1].text);
        score->wrong++;
    }
    const Instruction *last = &steps[1].instruction;
    if (last->access_count && last->outline.flow == FLOW_NEXT && charged != steps &&
        !(last->accesses[0].flags & (ACCESS_SEGMENT | ACCESS_GATHER))) {
        score->accesses++;
        score->recovered += found->located;
    }
}

/* Takes a child that is stopped under ptrace, and ends it. */
static Score score_child(pid_t pid, unsigned step_count) {
    CollectOptions options = {};
    g_autoptr(Recorder) recorder = recorder_new(&options, true, 0);
    recorder_run(recorder)->start_unix_ns = g_get_real_time() * UINT64_C(1000);
    proc_scan_maps(pid, 0, recorder_handle, recorder);
    const LiveThread *thread = tasks_find(recorder->tasks, pid);
    AccessFinder *finder = access_finder_new(recorder->graphs);
    Score score = {};
    Step steps[3] = {};
    for (unsigned i = 0; i < step_count && read_step(thread, steps); i++) {
        uint8_t stack[1024];
        const Registers *now = &steps[0].registers;
        Snapshot snapshot = {
            *now, stack, live_thread_read(thread, now->value[REGISTER_SP], stack, sizeof stack)};
        FoundAccess found = access_finder_find(finder, thread->process, now->value[REGISTER_PC],
                                               &snapshot, STOP_INTERRUPT);
        if (i >= 2)
            score_step(&score, steps, &found);
        memmove(steps + 1, steps, 2 * sizeof *steps);
        ptrace(PTRACE_SINGLESTEP, pid, nullptr, nullptr);
        waitpid(pid, nullptr, 0);
    }
    access_finder_free(finder);
    kill(pid, SIGKILL);
    waitpid(pid, nullptr, 0);
    print_message("%u of %u accesses recovered, %u wrong\n", score.recovered, score.accesses,
                  score.wrong);
    return score;
}

static gint text_order(gconstpointer left, gconstpointer right) {
    return strcmp(left, right);
}

/* Stops once the allocator is warm: a sanitizer's fills each new region, a byte a step. */
static void exercise_libraries(void) {
    GTree *tree = g_tree_new(text_order);
    for (unsigned i = 0;; i++) {
        if (i == 100)
            raise(SIGSTOP);
        char **words = g_strsplit(g_strdup_printf("%g %x, %s", i / 7.0, i * 40503, "Text"), " ", 0);
        g_tree_insert(tree, g_utf8_strup(words[i % 3], -1),
                      g_compute_checksum_for_string(G_CHECKSUM_MD5, *words, -1));
        g_strfreev(words);
    }
}

TEST(no_address_is_wrong_in_libc_and_glib) {
    pid_t pid = fork();
    if (!pid) {
        if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0)
            _exit(1);
        exercise_libraries();
    }
    int status;
    waitpid(pid, &status, 0);
    if (!WIFSTOPPED(status))
        SKIP("ptrace is refused here");
    Score score = score_child(pid, 30000);
    assert_int_equal(score.wrong, 0);
    assert_true(score.accesses > 1000 && score.recovered > 0.85 * score.accesses);
}

static int score_command(unsigned skip_ms, unsigned step_count, char **command) {
    pid_t pid = fork();
    if (!pid) {
        execvp(*command, command);
        _exit(127);
    }
    g_usleep(skip_ms * 1000UL);
    ptrace(PTRACE_ATTACH, pid, nullptr, nullptr);
    waitpid(pid, nullptr, 0);
    Score score = score_child(pid, step_count);
    return score.wrong || !score.accesses;
}

int main(int argc, char **argv) {
    if (argc > 3)
        return score_command(strtoul(argv[1], nullptr, 10), strtoul(argv[2], nullptr, 10),
                             argv + 3);
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_address_is_wrong_in_libc_and_glib)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
