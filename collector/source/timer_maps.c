#include "collector/source/timer_maps.h"

#include "collector/agent/timer_area.h"
#include "collector/source/proc_scan.h"
#include "common/clock.h"

/* Following a heap that grows all the time may take one part in this many of the time. */
enum { READING_SHARE = 300 };
/* That share of so much time may be taken at once, as a program that loads its libraries needs. */
constexpr uint64_t SAVINGS_NS = SECOND_NS;

char *timer_message_text(const Letter *letter) {
    const TextMessage *message = letter->whole;
    return g_strndup(message->text, MAX(letter->header.size, sizeof *message) - sizeof *message);
}

static const Mapping *find_mapping(Recorder *recorder, pid_t pid, uint64_t address) {
    const LiveThread *leader = tasks_find(recorder->tasks, pid);
    return leader ? address_space_find(leader->process->space, address) : nullptr;
}

static void add_if_new(void *recorder, const RawRecord *record) {
    const RawMap *map = &record->map;
    const Mapping *known = find_mapping(recorder, record->pid, map->start);
    if (!known || known->start != map->start || known->end != map->start + map->size ||
        known->inode != map->inode || known->offset != map->offset ||
        known->executable != map->executable)
        recorder_add(recorder, record);
}

void timer_maps_add(Recorder *recorder, const Letter *letter, uint64_t time_ns) {
    g_autofree char *text = timer_message_text(letter);
    if (tasks_find(recorder->tasks, letter->header.pid))
        proc_parse_maps(text, letter->header.pid, time_ns, add_if_new, recorder);
}

/* Gives false if the process has sent nothing that makes /proc too new for `sample`. */
static bool use_next_list(TimerMaps *maps, Recorder *recorder, Inbox *inbox,
                          const RawRecord *sample) {
    uint64_t list_ns = 0;
    const Letter *letter;
    for (size_t place = 0; (letter = inbox_peek(inbox, place)); place++) {
        const Message *header = &letter->header;
        if (list_ns && header->time_ns > list_ns)
            break;
        if (header->pid != sample->pid ||
            (header->kind != TIMER_MAPS && header->kind != TIMER_EXEC))
            continue;
        list_ns = maps->good_until_ns = header->time_ns;
        maps->size_pages = 0;
        if (header->kind == TIMER_MAPS)
            timer_maps_add(recorder, letter, sample->time_ns);
    }
    return list_ns;
}

void timer_maps_update(TimerMaps *maps, Recorder *recorder, Inbox *inbox, const RawRecord *sample) {
    const Mapping *code = find_mapping(recorder, sample->pid, sample->sample.ip);
    bool lost = !code || !code->executable;
    if (sample->time_ns <= maps->good_until_ns && (!lost || !maps->size_pages))
        return;
    /* By the thread, since the main one may have ended and then shows no memory. */
    uint64_t now_ns = clock_now_ns();
    g_autofree char *sizes = proc_read(sample->tid, "statm", nullptr);
    pid_t reader = sizes ? sample->tid : sample->pid;
    uint64_t size_pages = sizes ? g_ascii_strtoull(sizes, nullptr, 10) : UINT64_MAX;
    bool wanted = lost || !maps->size_pages ||
                  (size_pages != maps->size_pages && now_ns >= maps->rest_until_ns);
    g_autofree char *text = wanted ? proc_read(reader, "maps", nullptr) : nullptr;
    uint64_t reading_ns = clock_now_ns() - now_ns;
    inbox_collect(inbox);
    if (use_next_list(maps, recorder, inbox, sample))
        return;
    maps->good_until_ns = now_ns;
    if (!text)
        return;
    proc_parse_maps(text, sample->pid, sample->time_ns, add_if_new, recorder);
    maps->size_pages = size_pages;
    maps->rest_until_ns =
        MAX(maps->rest_until_ns, now_ns - MIN(SAVINGS_NS, now_ns)) + reading_ns * READING_SHARE;
}
