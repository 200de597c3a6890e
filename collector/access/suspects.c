#include "collector/access/suspects.h"

#include <glib.h>

#include "common/clock.h"

enum {
    SUSPECT_COUNT = 1024,
    LEAST_HEAT = 3,
    /* Somewhat below the share at which a report counts a line as too cold to matter. */
    LEAST_SHARE_PER_MILLE = 3,
};
constexpr uint64_t HALF_LIFE_NS = 500 * MILLISECOND_NS;
constexpr uint64_t ACTIVE_NS = 100 * MILLISECOND_NS;
constexpr uint64_t CONFIRMING_PAUSE_NS = MILLISECOND_NS;
constexpr uint64_t EXPLORING_PAUSE_NS = 20 * MILLISECOND_NS;
constexpr uint64_t LONGEST_PAUSE_NS = 2 * SECOND_NS;

struct Suspects {
    Suspect lines[SUSPECT_COUNT];
    const Suspect *chosen;
    uint64_t heat; /* of all samples */
    uint64_t cooled_ns;
};

Suspects *suspects_new(void) {
    return g_new0(Suspects, 1);
}

void suspects_free(Suspects *suspects) {
    g_free(suspects);
}

/* A line may take either of two places. */
static Suspect *seat(Suspects *suspects, LinePlace place, bool second) {
    return &suspects->lines[line_place_hash(place) / (second ? SUSPECT_COUNT : 1) % SUSPECT_COUNT];
}

Suspect *suspects_find(Suspects *suspects, LinePlace place) {
    for (unsigned second = 0; second < 2; second++)
        if (line_place_equal(seat(suspects, place, second)->place, place))
            return seat(suspects, place, second);
    return nullptr;
}

/* A newcomer wears down the colder holder before it moves in, so a stream of lines that are each
 * seen once cannot push out a hot one. */
static Suspect *admit(Suspects *suspects, LinePlace place) {
    Suspect *first = seat(suspects, place, false), *second = seat(suspects, place, true);
    Suspect *colder = first->heat <= second->heat ? first : second;
    if (colder == suspects->chosen || (colder->heat && --colder->heat))
        return nullptr;
    *colder = (Suspect){.place = place};
    return colder;
}

void suspects_add_hint(Suspects *suspects, LinePlace place, const SeenAccess *access) {
    Suspect *suspect = suspects_find(suspects, place) ?: admit(suspects, place);
    if (!suspect)
        return;
    suspect->heat++;
    suspect->sampled_ns = access->time_ns;
    suspect_add_access(suspect, access);
}

void suspects_add_sample(Suspects *suspects, LinePlace place, const SeenAccess *access) {
    suspects->heat++;
    if (access)
        suspects_add_hint(suspects, place, access);
}

Suspect *suspects_choose(Suspects *suspects, uint64_t now_ns) {
    bool cools = now_ns - suspects->cooled_ns >= HALF_LIFE_NS;
    uint64_t least = MAX(LEAST_HEAT, suspects->heat * LEAST_SHARE_PER_MILLE / 1000);
    Suspect *best = nullptr;
    double best_need = 0;
    for (Suspect *line = suspects->lines; line < suspects->lines + SUSPECT_COUNT; line++) {
        if (line->heat >= least && line->due_ns <= now_ns &&
            line->sampled_ns + ACTIVE_NS >= now_ns) {
            double need = (suspect_is_shared(line) ? 4.0 : 1.0) * line->heat;
            need /= (1.0 + line->stale_round) * (1.0 + line->stale_round);
            if (need > best_need)
                best = line, best_need = need;
        }
        if (cools && line->heat)
            line->heat /= 2;
    }
    if (cools) {
        suspects->heat /= 2;
        suspects->cooled_ns = now_ns;
    }
    suspects->chosen = best;
    return best;
}

const LineUser *suspect_user(const Suspect *suspect, Id thread) {
    for (unsigned i = 0; i < suspect->user_count; i++)
        if (suspect->users[i].thread == thread)
            return &suspect->users[i];
    return nullptr;
}

static void renew(Suspect *suspect) {
    suspect->stale_round = 0;
    suspect->due_ns = 0;
}

static LineUser *add_user(Suspect *suspect, Id thread) {
    LineUser *user = suspect->users;
    if (suspect->user_count < MAX_LINE_USERS) {
        user += suspect->user_count++;
        renew(suspect);
    } else
        for (LineUser *other = user; other < suspect->users + MAX_LINE_USERS; other++)
            user = other->seen_ns < user->seen_ns ? other : user;
    *user = (LineUser){.thread = thread};
    return user;
}

void suspect_add_access(Suspect *suspect, const SeenAccess *access) {
    LineUser *user = (LineUser *)suspect_user(suspect, access->thread);
    if (!user)
        user = add_user(suspect, access->thread);
    uint64_t bytes = line_bytes(access->address, access->size);
    user->address = cacheline_of(access->address);
    user->touched |= bytes;
    user->written |= access->writes ? bytes : 0;
    user->seen_ns = access->time_ns;
    if (access->writes && !suspect->written) {
        suspect->written = true;
        renew(suspect);
    }
}

void suspect_set_pace(Suspect *suspect, Id thread, const Pace *pace, uint64_t time_ns) {
    LineUser *user = (LineUser *)suspect_user(suspect, thread);
    if (!user)
        return;
    Tempo tempo = pace_tempo(pace);
    suspect->was_fast |= tempo == TEMPO_FAST;
    user->steady_until_ns = tempo != TEMPO_SLOW ? time_ns + 2 * LONGEST_PAUSE_NS : 0;
    user->steady_store = pace_usual_store(pace);
}

SeenStore suspect_steady_store(const Suspect *suspect, Id thread, uint64_t time_ns) {
    const LineUser *user =
        suspect->was_fast && suspect_is_shared(suspect) ? suspect_user(suspect, thread) : nullptr;
    return user && user->steady_until_ns > time_ns ? user->steady_store : (SeenStore){};
}

bool suspect_has_steady_rival(const Suspect *suspect, Id thread, uint64_t since_ns) {
    for (const LineUser *user = suspect->users; user < suspect->users + suspect->user_count; user++)
        if (user->thread != thread && user->steady_until_ns > since_ns && user->seen_ns >= since_ns)
            return true;
    return false;
}

void suspect_narrow(Suspect *suspect, uint64_t address, unsigned size) {
    uint8_t *splits = &suspect->splits[address % CACHELINE_BYTES / WATCHPOINT_BYTES];
    while ((unsigned)WATCHPOINT_BYTES >> *splits > MAX(size, 1)) {
        ++*splits;
        renew(suspect);
    }
}

/* Adds ranges that hold any of `bytes` until the aim has `limit`. Each `turn` starts further on. */
static void aim_at(Aim *aim, const Suspect *suspect, uint64_t address, uint64_t bytes,
                   unsigned limit, unsigned turn) {
    for (unsigned i = 0; i < aim->count; i++)
        bytes &= ~line_bytes(aim->ranges[i].address, aim->ranges[i].size);
    WatchedRange ranges[CACHELINE_BYTES];
    unsigned count = 0;
    for (unsigned offset = 0, size; offset < CACHELINE_BYTES; offset += size) {
        size = WATCHPOINT_BYTES >> suspect->splits[offset / WATCHPOINT_BYTES];
        if (line_bytes(offset, size) & bytes)
            ranges[count++] = (WatchedRange){address + offset, size};
    }
    unsigned taken = MIN(count, limit - aim->count);
    for (unsigned i = 0; i < taken; i++)
        aim->ranges[aim->count++] = ranges[(turn * taken + i) % count];
}

Aim suspect_aim(const Suspect *suspect, Id thread, uint64_t address) {
    Aim aim = {.writes_only = !suspect->written};
    const LineUser *user = suspect_user(suspect, thread);
    unsigned turn = suspect->round;
    if (user && suspect_is_shared(suspect)) {
        /* A thread's own bytes show the interleaving; the others' show whether it shares those. Its
         * reads may use up the hits before a rare write comes, so every other window omits them. */
        uint64_t used = 0;
        for (unsigned i = 0; i < suspect->user_count; i++)
            used |= suspect->users[i].touched;
        aim.writes_only = user->written && turn % 2;
        turn /= 2;
        aim_at(&aim, suspect, address, aim.writes_only ? user->written : user->touched,
               WATCHPOINT_COUNT / 2, turn);
        aim_at(&aim, suspect, address, used, WATCHPOINT_COUNT, turn);
    }
    aim_at(&aim, suspect, address, UINT64_MAX, WATCHPOINT_COUNT, turn);
    return aim;
}

/* Pauses grow gently, so that a few windows in which a thread was off its CPU decide nothing. */
void suspect_begin_round(Suspect *suspect, unsigned sweep, uint64_t now_ns) {
    bool shared = suspect_is_shared(suspect);
    unsigned halves = CACHELINE_BYTES / (WATCHPOINT_COUNT * WATCHPOINT_BYTES);
    unsigned unpaused = shared ? 0 : halves * MAX(sweep, 1) - 1;
    suspect->round++;
    suspect->stale_round++;
    uint64_t step = MIN(suspect->stale_round - MIN(unpaused, suspect->stale_round), UINT16_MAX);
    uint64_t pause_ns = step * step * (shared ? CONFIRMING_PAUSE_NS : EXPLORING_PAUSE_NS);
    suspect->due_ns = now_ns + MIN(pause_ns, LONGEST_PAUSE_NS);
}
