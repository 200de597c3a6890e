/* Unwinds any registers and stack over real code: that of the libraries in this process. The
 * stack is live memory too, so that frames beyond a short copy are looked for. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include "collector/recorder.h"
#include "collector/source/proc_scan.h"
#include "common/clock.h"
#include "common/cursor.h"
#include "tests/fuzz/fuzz.h"

enum { STACK_WORDS = 4096, CHAIN_LIMIT = 16, STACKS_PER_RECORDER = 1 << 20 };

static const char *const landmarks[] = {"getpid", "g_free", "dwarf_begin", "__tls_get_addr"};

typedef struct {
    Cursor input;
    Recorder *recorder;
    LiveThread *thread;
    const Mapping *code[G_N_ELEMENTS(landmarks)];
    uint64_t now_ns;
    uint64_t stack[STACK_WORDS];
} Trial;

static uint32_t take(Trial *trial, uint32_t count) {
    return cursor_u32(&trial->input) % count;
}

/* Mostly an address of code or of the stack, wherever those lie in this run. */
static uint64_t take_word(Trial *trial) {
    uint32_t choice = cursor_u32(&trial->input), rest = choice >> 3;
    if (choice % 8 < G_N_ELEMENTS(landmarks)) {
        const Mapping *code = trial->code[choice % 8];
        return code->start + rest % (code->end - code->start);
    }
    return choice % 8 < 7 ? (uint64_t)&trial->stack[rest % STACK_WORDS] : cursor_u64(&trial->input);
}

static void change_stack(Trial *trial) {
    uint64_t word = take_word(trial);
    uint32_t at = take(trial, STACK_WORDS), step = 1 + take(trial, 8);
    for (uint32_t count = 1 << take(trial, 10); count-- && at < STACK_WORDS; at += step)
        trial->stack[at] = word;
}

static Snapshot take_snapshot(Trial *trial) {
    uint32_t top = take(trial, STACK_WORDS);
    Snapshot snapshot = {.stack = (const uint8_t *)&trial->stack[top],
                         .stack_size = take(trial, 8 * (STACK_WORDS - top))};
    uint64_t others = take_word(trial);
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        registers_set(&snapshot.registers, number, others);
    registers_set(&snapshot.registers, REGISTER_SP, (uint64_t)snapshot.stack);
    registers_set(&snapshot.registers, REGISTER_FP, take_word(trial));
    registers_set(&snapshot.registers, REGISTER_PC, take_word(trial));
    if (!take(trial, 8))
        snapshot.registers.known &= cursor_u32(&trial->input);
    return snapshot;
}

static void add_sample(Trial *trial, Snapshot snapshot, size_t chain_length) {
    uint64_t chain[CHAIN_LIMIT];
    for (size_t i = 0; i < chain_length; i++)
        chain[i] = take(trial, 4)   ? take_word(trial)
                   : take(trial, 2) ? PERF_CONTEXT_USER
                                    : PERF_CONTEXT_KERNEL;
    RawSample sample = {.event = 1,
                        .ip = snapshot.registers.value[REGISTER_PC],
                        .in_kernel = !take(trial, 8),
                        .user = snapshot,
                        .chain = chain,
                        .chain_length = chain_length};
    recorder_add(trial->recorder, &(RawRecord){.kind = RAW_SAMPLE,
                                               .time_ns = trial->now_ns,
                                               .pid = getpid(),
                                               .tid = getpid(),
                                               .sample = sample});
}

static void take_step(Trial *trial) {
    Recorder *recorder = trial->recorder;
    uint32_t step = take(trial, 8);
    trial->now_ns += 20 * MILLISECOND_NS;
    if (step < 3) {
        change_stack(trial);
    } else if (step < 6) {
        Snapshot snapshot = take_snapshot(trial);
        add_sample(trial, snapshot, step == 5 ? take(trial, CHAIN_LIMIT) : 0);
    } else if (step == 6) {
        Snapshot snapshot = take_snapshot(trial);
        unwinder_stopped_stack(recorder->unwinder, trial->thread, &snapshot);
        unwinder_copied_stack(recorder->unwinder, trial->thread, &snapshot);
    } else {
        recorder_tick(recorder, trial->now_ns);
        unwinder_flush(recorder->unwinder, trial->now_ns, false);
    }
}

static Recorder *new_recorder(void) {
    static const CollectOptions no_options;
    Recorder *recorder = recorder_new(&no_options, true, 0);
    recorder_run(recorder)->start_unix_ns = g_get_real_time() * UINT64_C(1000);
    proc_scan_maps(getpid(), 0, recorder_handle, recorder);
    return recorder;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    /* Reading the libraries takes as long as a thousand inputs, so those share a recorder. */
    static Recorder *recorder;
    if (!recorder || recorder->experiment->stacks.count > STACKS_PER_RECORDER) {
        recorder_free(recorder);
        recorder = new_recorder();
    }
    g_autofree Trial *trial = g_new0(Trial, 1);
    trial->recorder = recorder;
    trial->input = cursor_over(bytes, size);
    trial->thread = tasks_find(recorder->tasks, getpid());
    /* The next definition, since the sanitizer has its own of some. */
    for (size_t i = 0; i < G_N_ELEMENTS(landmarks); i++)
        trial->code[i] = address_space_find(trial->thread->process->space,
                                            (uint64_t)dlsym(RTLD_NEXT, landmarks[i]));
    while (cursor_left(&trial->input) && !trial->input.failed)
        take_step(trial);
    unwinder_forget(recorder->unwinder, trial->thread);
    g_assert_cmpuint(recorder->experiment->samples.count - 1, ==, recorder->sample_count);
    recorder->experiment->samples.count = 1;
    recorder->sample_count = 0;
    return 0;
}
