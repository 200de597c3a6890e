/* A lane for each thread, over a window of time in which the user chooses a range. */
#include "analyzer/filters.h"
#include "analyzer/threads/timeline.h"
#include "analyzer/threads/view_parts.h"
#include "common/clock.h"
#include "ui/tui/pane.h"

#include <math.h>

enum { AXIS_HEIGHT = 2, WIDEST_LABEL = 22, TICK_SPACING = 12, FAR_STEPS = 10 };
constexpr uint64_t SHORTEST_STEP_NS = 10 * MICROSECOND_NS;

typedef struct {
    Id thread;
    const Span *spans, *end;
} Lane;

typedef struct {
    Pane pane;
    GArray *spans, *lanes;
    Table *legend;    /* has only notes */
    TimeRange window; /* all zeros for the whole run */
    TimeRange shown;  /* the window, as loaded */
    uint64_t cursor_ns;
    uint64_t anchor_ns; /* the other end of the range that is being chosen, or NEVER_NS */
    int lane, top, lane_height;
    int label_width, steps;
    int pressed_step; /* where a drag began, or -1 */
} TimelinePane;

static const Lane *lane_at(const TimelinePane *timeline, int index) {
    return &g_array_index(timeline->lanes, Lane, index);
}

static double step_ns(const TimelinePane *timeline) {
    return fmax(timeline->shown.to_ns - timeline->shown.from_ns, 1) / timeline->steps;
}

/* In steps from the left edge, and at most one step outside the window. */
static double place_of(const TimelinePane *timeline, double time_ns) {
    return CLAMP((time_ns - timeline->shown.from_ns) / step_ns(timeline), -1, timeline->steps + 1);
}

static int step_of(const TimelinePane *timeline, uint64_t time_ns) {
    return floor(place_of(timeline, time_ns));
}

static uint64_t time_of(const TimelinePane *timeline, double place) {
    double time_ns = timeline->shown.from_ns + place * step_ns(timeline);
    uint64_t wall_ns = timeline->pane.profile->wall_ns;
    return time_ns <= 0 ? 0 : time_ns < (double)wall_ns ? (uint64_t)time_ns : wall_ns;
}

/* With as many decimals as tell one step from the next. */
static int decimals(const TimelinePane *timeline) {
    return CLAMP(ceil(log10(SECOND_NS / step_ns(timeline))) + 1, 0, 9);
}

static void filter_by_time(Query *query, TimeRange range, int decimals) {
    g_autofree char *text =
        g_strdup_printf("%.*f:%.*f", decimals, range.from_ns / 1e9, decimals, range.to_ns / 1e9);
    query_drop_filter(query, FILTER_TIME);
    query_add_filter(query, FILTER_TIME, text);
}

/* The timeline is where a range is chosen, so it shows the time outside that range too. */
static void amend(const Pane *pane, Query *query) {
    const TimelinePane *timeline = (const TimelinePane *)pane;
    query_drop_filter(query, FILTER_TIME);
    if (timeline->window.to_ns)
        filter_by_time(query, timeline->window, 6);
}

static char *lane_label(const Profile *profile, Id thread) {
    return profile_thread_label(profile, thread, 3);
}

static void list_lanes(TimelinePane *timeline, const Selection *selection, int width) {
    int widest = 0;
    for (Id thread = 1; thread < selection->experiment->threads.count; thread++)
        if (selection->threads[thread]) {
            g_autofree char *label = lane_label(selection->profile, thread);
            widest = MAX(widest, (int)strlen(label));
            g_array_append_val(timeline->lanes, ((Lane){.thread = thread}));
        }
    timeline->label_width = MIN(MIN(widest, WIDEST_LABEL) + 2, width / 3);
    timeline->steps = MAX(width - timeline->label_width - 1, 1);

    timeline->spans = timeline_spans(selection, timeline->steps);
    unsigned next = 0;
    for (unsigned i = 0; i < timeline->lanes->len && timeline->spans->len; i++) {
        Lane *lane = &g_array_index(timeline->lanes, Lane, i);
        const Span *spans = (const Span *)timeline->spans->data;
        lane->spans = &spans[next];
        while (next < timeline->spans->len && spans[next].thread == lane->thread)
            next++;
        lane->end = &spans[next];
    }
}

static void unload(TimelinePane *timeline) {
    g_clear_pointer(&timeline->spans, g_array_unref);
    g_clear_pointer(&timeline->legend, table_free);
    g_array_set_size(timeline->lanes, 0);
}

static bool load(Pane *pane, const Query *query, GError **error) {
    TimelinePane *timeline = (TimelinePane *)pane;
    unload(timeline);
    const Selection *selection = scene_select(pane->scene, query, error);
    if (!selection)
        return false;
    timeline->shown = (TimeRange){selection->from_ns, selection->to_ns};
    list_lanes(timeline, selection, query->width);
    timeline->lane = MAX(MIN(timeline->lane, (int)timeline->lanes->len - 1), 0);
    int step = step_of(timeline, timeline->cursor_ns);
    timeline->cursor_ns = time_of(timeline, CLAMP(step, 0, timeline->steps - 1) + 0.5);
    timeline->legend = table_new();
    strip_note_legend(timeline->legend, query);
    note_unmeasured_states(timeline->legend, selection);
    return true;
}

/* The steps from the anchor to the cursor, both whole. */
static TimeRange marked_range(const TimelinePane *timeline) {
    uint64_t half_ns = step_ns(timeline) / 2;
    uint64_t from_ns = MIN(timeline->anchor_ns, timeline->cursor_ns);
    uint64_t to_ns = MAX(timeline->anchor_ns, timeline->cursor_ns);
    return (TimeRange){from_ns - MIN(half_ns, from_ns), to_ns + half_ns};
}

static Area range_area(const TimelinePane *timeline, Area strip, TimeRange range) {
    int from = lround(place_of(timeline, range.from_ns));
    int to = lround(place_of(timeline, range.to_ns));
    return area_part(strip, from, 0, MAX(to - from, 1), 1);
}

static void draw_ticks(const TimelinePane *timeline, Area labels, Area ruler) {
    double least_ns = step_ns(timeline) * TICK_SPACING, unit_ns = pow(10, floor(log10(least_ns)));
    double tick_ns = unit_ns * (least_ns <= 2 * unit_ns ? 2 : least_ns <= 5 * unit_ns ? 5 : 10);
    int digits = MAX(ceil(log10(SECOND_NS / tick_ns) - 0.01), 0);
    double first = ceil(timeline->shown.from_ns / tick_ns);
    for (int i = 0; i <= timeline->steps / TICK_SPACING; i++) {
        double time_ns = (first + i) * tick_ns;
        int x = floor(place_of(timeline, time_ns));
        area_text(ruler, x, PEN(INK_DIM), area_symbol(ruler, "┴", "+"));
        if (x + digits + 5 <= labels.width)
            area_printf(labels, x, PLAIN_PEN, "%.*f s", digits, time_ns / 1e9);
    }
}

/* The ruler is heavy where the time filter keeps, and where a range is being chosen. */
static void draw_axis(const TimelinePane *timeline, Area area) {
    const Query *common = timeline->pane.scene->common;
    Area ruler = area_line(area, 1);
    area_fill(ruler, PEN(INK_DIM), area_symbol(area, "─", "-"));
    draw_ticks(timeline, area_line(area, 0), ruler);
    unsigned count = 0;
    g_autofree TimeRange *kept = filter_times(timeline->pane.profile, common, &count, nullptr);
    for (unsigned i = 0; kept && common->filters[FILTER_TIME] && i < count; i++)
        area_fill(range_area(timeline, ruler, kept[i]), PEN(INK_ACCENT),
                  area_symbol(area, "━", "="));
    if (timeline->anchor_ns != NEVER_NS)
        area_emphasize(range_area(timeline, ruler, marked_range(timeline)), PEN_REVERSE);
    area_text(ruler, step_of(timeline, timeline->cursor_ns), PEN(INK_STRONG),
              area_symbol(area, "▼", "v"));
}

static Id function_of(const TimelinePane *timeline, const Span *span) {
    return timeline->pane.profile->experiment->sites.at[span->site].function;
}

/* Beneath a strip: the function of each stretch that is wide enough for a name. */
static void draw_functions(const TimelinePane *timeline, const Lane *lane, Area line) {
    for (const Span *span = lane->spans, *last; span < lane->end; span = last + 1) {
        Id function = function_of(timeline, span);
        for (last = span; last + 1 < lane->end && function_of(timeline, last + 1) == function;)
            last++;
        Area room = range_area(timeline, line, (TimeRange){span->from_ns, last->to_ns});
        if (function && room.width > 5)
            area_name(room, area_text(room, 0, PEN(INK_DIM), area_symbol(line, "▏", "|")),
                      PEN(INK_DIM), profile_function_name(timeline->pane.profile, function));
    }
}

static void draw_lane(const TimelinePane *timeline, int index, Area area) {
    const Lane *lane = lane_at(timeline, index);
    Area label = area_part(area, 0, 0, timeline->label_width - 1, 1);
    Area strip = area_part(area, timeline->label_width, 0, timeline->steps, area.height);
    g_autofree char *name = lane_label(timeline->pane.profile, lane->thread);
    area_fit(label, 0, PLAIN_PEN, name);
    for (const Span *span = lane->spans; span < lane->end; span++) {
        g_auto(Strip) look = strip_new(&(Query){.unicode = area.canvas->unicode});
        strip_add(&look, span->state, 1);
        area_fill(range_area(timeline, strip, (TimeRange){span->from_ns, span->to_ns}),
                  PEN(look.inks->str[0]), look.text->str);
    }
    draw_functions(timeline, lane, area_line(strip, 1));
    if (index == timeline->lane) {
        area_emphasize(label, PEN_REVERSE);
        area_text(strip, step_of(timeline, timeline->cursor_ns), PEN(INK_STRONG),
                  area_symbol(area, "◆", "X"));
    }
}

static void draw(Pane *pane, Area area, bool) {
    TimelinePane *timeline = (TimelinePane *)pane;
    const GPtrArray *notes = timeline->legend->notes;
    int count = timeline->lanes->len, room = MAX(area.height - AXIS_HEIGHT - (int)notes->len, 1);
    timeline->lane_height = CLAMP(room / MAX(count, 1), 1, 3);
    int fitting = room / timeline->lane_height;
    timeline->top = CLAMP(MIN(timeline->top, MAX(count - fitting, 0)), timeline->lane - fitting + 1,
                          timeline->lane);
    draw_axis(timeline, area_part(area, timeline->label_width, 0, timeline->steps, AXIS_HEIGHT));
    int y = AXIS_HEIGHT;
    for (int i = timeline->top; i < MIN(count, timeline->top + fitting); i++) {
        draw_lane(timeline, i, area_part(area, 0, y, area.width, timeline->lane_height));
        y += timeline->lane_height;
    }
    for (unsigned i = 0; i < notes->len; i++)
        area_fit(area_line(area, y++), timeline->label_width, PEN(INK_DIM), notes->pdata[i]);
}

static const Span *cursor_span(const TimelinePane *timeline) {
    const Lane *lane = lane_at(timeline, timeline->lane);
    for (const Span *span = lane->spans; span < lane->end; span++)
        if (timeline->cursor_ns >= span->from_ns && timeline->cursor_ns < span->to_ns)
            return span;
    return nullptr;
}

static void draw_status(const Pane *pane, Area line) {
    const TimelinePane *timeline = (const TimelinePane *)pane;
    if (!timeline->lanes->len)
        return;
    int digits = decimals(timeline);
    if (timeline->anchor_ns != NEVER_NS) {
        TimeRange range = marked_range(timeline);
        area_printf(line, 1, PEN(INK_ACCENT), "From %.*f to %.*f s: Space filters every view by it",
                    digits, range.from_ns / 1e9, digits, range.to_ns / 1e9);
        return;
    }
    const Span *span = cursor_span(timeline);
    int x = area_printf(line, 1, PLAIN_PEN, "%.*f s  thread %u  %s", digits,
                        timeline->cursor_ns / 1e9, lane_at(timeline, timeline->lane)->thread,
                        span ? thread_state_name(span->state) : "nothing recorded");
    if (span && span->reason)
        x = area_printf(line, x, PLAIN_PEN, " (%s)", reason_name(span->reason));
    if (span && span->state <= STATE_SPIN && profile_measured(pane->profile, MEASURED_CPU_NUMBERS))
        x = area_printf(line, x, PLAIN_PEN, " on CPU %u", span->cpu);
    if (span && function_of(timeline, span))
        area_name(line, x + 2, PEN(INK_STRONG),
                  profile_function_name(pane->profile, function_of(timeline, span)));
}

/* Shows `length_ns` of the run, with the cursor at `share` of the width if there is room. */
static void set_window(TimelinePane *timeline, double length_ns, double share) {
    double wall_ns = timeline->pane.profile->wall_ns;
    length_ns = fmax(length_ns, timeline->steps * SHORTEST_STEP_NS);
    double from_ns = CLAMP(timeline->cursor_ns - share * length_ns, 0, wall_ns - length_ns);
    bool is_part = length_ns < 0.99 * wall_ns && wall_ns < G_MAXINT64;
    timeline->window = is_part ? (TimeRange){from_ns, from_ns + length_ns} : (TimeRange){};
}

/* Leaving the window moves it by half, so that few keys cost a new query. */
static void move_to(TimelinePane *timeline, uint64_t time_ns) {
    timeline->cursor_ns = time_ns;
    if (time_ns < timeline->shown.from_ns || time_ns >= timeline->shown.to_ns)
        set_window(timeline, step_ns(timeline) * timeline->steps, 0.5);
}

static void move_by(TimelinePane *timeline, int steps) {
    double half_ns = step_ns(timeline) / 2, wall_ns = timeline->pane.profile->wall_ns;
    double time_ns = timeline->cursor_ns + steps * step_ns(timeline);
    move_to(timeline, fmin(fmax(fmin(time_ns, wall_ns - half_ns), half_ns), 0x1p62));
}

static void zoom(TimelinePane *timeline, double factor) {
    set_window(timeline, step_ns(timeline) * timeline->steps * factor,
               place_of(timeline, timeline->cursor_ns) / timeline->steps);
}

static bool choose_range(TimelinePane *timeline) {
    if (timeline->anchor_ns == NEVER_NS)
        return false;
    filter_by_time(timeline->pane.scene->common, marked_range(timeline), decimals(timeline));
    timeline->anchor_ns = NEVER_NS;
    return true;
}

static bool act_on_range(TimelinePane *timeline, Action action) {
    bool was_choosing = timeline->anchor_ns != NEVER_NS;
    if (action == ACTION_OPEN || action == ACTION_FILTER)
        return choose_range(timeline);
    if (action == ACTION_MARK && !choose_range(timeline))
        timeline->anchor_ns = timeline->cursor_ns;
    else if (action == ACTION_BACK || action == ACTION_UNMARK)
        timeline->anchor_ns = NEVER_NS;
    if (action == ACTION_BACK && !was_choosing)
        timeline->window = (TimeRange){};
    return action == ACTION_MARK || action == ACTION_BACK || action == ACTION_UNMARK;
}

static bool act(Pane *pane, Action action) {
    static const int steps[ACTION_COUNT] = {
        [ACTION_LEFT] = -1,
        [ACTION_RIGHT] = 1,
        [ACTION_FAR_LEFT] = -FAR_STEPS,
        [ACTION_FAR_RIGHT] = FAR_STEPS,
        [ACTION_FIRST] = -G_MAXINT,
        [ACTION_LAST] = G_MAXINT,
    };
    TimelinePane *timeline = (TimelinePane *)pane;
    int distance = action_distance(action, pane->area.height - AXIS_HEIGHT);
    if (!timeline->lanes->len)
        return act_on_range(timeline, action == ACTION_BACK ? action : ACTION_NONE);
    if (steps[action])
        move_by(timeline, steps[action]);
    else if (distance)
        timeline->lane = CLAMP(timeline->lane + distance, 0, (int)timeline->lanes->len - 1);
    else if (action == ACTION_MORE || action == ACTION_LESS)
        zoom(timeline, action == ACTION_MORE ? 0.5 : 2);
    else
        return act_on_range(timeline, action);
    return true;
}

/* A drag chooses a range. */
static Action point(Pane *pane, Input input) {
    TimelinePane *timeline = (TimelinePane *)pane;
    if (!timeline->lanes->len)
        return ACTION_NONE;
    int step = CLAMP(input.x - timeline->label_width, 0, timeline->steps - 1);
    int pressed_step = timeline->pressed_step;
    timeline->pressed_step = input.key == INPUT_PRESS ? step : -1;
    if (input.key == INPUT_PRESS && input.y >= AXIS_HEIGHT)
        timeline->lane = MIN(timeline->top + (input.y - AXIS_HEIGHT) / timeline->lane_height,
                             (int)timeline->lanes->len - 1);
    if (input.key == INPUT_PRESS || pressed_step >= 0)
        timeline->cursor_ns = time_of(timeline, step + 0.5);
    if (input.key == INPUT_RELEASE && pressed_step >= 0 && pressed_step != step) {
        timeline->anchor_ns = time_of(timeline, pressed_step + 0.5);
        choose_range(timeline);
    }
    return ACTION_NONE;
}

static bool search(Pane *pane, int direction) {
    TimelinePane *timeline = (TimelinePane *)pane;
    int count = timeline->lanes->len;
    for (int i = 0; i < count; i++) {
        int lane = search_place(timeline->lane, direction, i, count);
        g_autofree char *label = lane_label(pane->profile, lane_at(timeline, lane)->thread);
        if (typed_matches(pane->scene->search->str, label)) {
            timeline->lane = lane;
            return true;
        }
    }
    return false;
}

static Target target(const Pane *pane) {
    const TimelinePane *timeline = (const TimelinePane *)pane;
    if (!timeline->lanes->len)
        return (Target){};
    const Span *span = cursor_span(timeline);
    const Site *site = &pane->profile->experiment->sites.at[span ? span->site : 0];
    return (Target){site->function, site->file, site->line, FILTER_THREAD,
                    .number = lane_at(timeline, timeline->lane)->thread};
}

static void clear(Pane *pane) {
    unload((TimelinePane *)pane);
    g_array_unref(((TimelinePane *)pane)->lanes);
}

Pane *timeline_pane_new(Scene *scene) {
    static const Hint hints[] = {{ACTION_MARK, "Range"},    {ACTION_MORE, "Zoom"},
                                 {ACTION_LESS, "Out"},      {ACTION_FAR_RIGHT, "Far"},
                                 {ACTION_OPEN, "Hotspots"}, {ACTION_SOURCE, "Source"},
                                 {ACTION_THREAD, "Thread"}, {}};
    static const PaneType type = {.amend = amend,
                                  .load = load,
                                  .draw = draw,
                                  .draw_status = draw_status,
                                  .act = act,
                                  .point = point,
                                  .search = search,
                                  .target = target,
                                  .clear = clear,
                                  .hints = hints};
    TimelinePane *timeline = pane_new(sizeof *timeline, &type, scene, query_new("timeline"));
    timeline->lanes = g_array_new(false, false, sizeof(Lane));
    timeline->anchor_ns = NEVER_NS;
    timeline->pressed_step = -1;
    return &timeline->pane;
}
