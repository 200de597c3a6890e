/* What the user does, and the one list that binds keys to actions and explains them. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* A key is a Unicode character, or one of these. */
enum {
    INPUT_TAB = '\t',
    INPUT_ENTER = '\n',
    INPUT_ESCAPE = 0x1b,
    INPUT_BACKSPACE = 0x7f,
    INPUT_UP = 0x110000,
    INPUT_DOWN,
    INPUT_LEFT,
    INPUT_RIGHT,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_HOME,
    INPUT_END,
    INPUT_BACK_TAB,
    INPUT_F1,
    INPUT_WHEEL_UP, /* from here on, the mouse's position comes with it */
    INPUT_WHEEL_DOWN,
    INPUT_PRESS,
    INPUT_RELEASE,
    INPUT_LIMIT,
};
#define INPUT_CONTROL(letter) ((letter) & 0x1f)

typedef struct {
    gunichar key; /* 0 if the screen only needs drawing again */
    int x, y;
} Input;

static inline bool input_is_mouse(Input input) {
    return input.key >= INPUT_WHEEL_UP;
}

static inline bool input_is_text(Input input) {
    return input.key < INPUT_UP && g_unichar_isprint(input.key);
}

typedef enum {
    ACTION_NONE,
    ACTION_UP,
    ACTION_DOWN,
    ACTION_PAGE_UP,
    ACTION_PAGE_DOWN,
    ACTION_FIRST,
    ACTION_LAST,
    ACTION_LEFT,
    ACTION_RIGHT,
    ACTION_FAR_LEFT,
    ACTION_FAR_RIGHT,
    ACTION_MORE,
    ACTION_LESS,
    ACTION_HOT_PATH,
    ACTION_OTHER_PANE,
    ACTION_SEARCH,
    ACTION_NEXT_MATCH,
    ACTION_PREVIOUS_MATCH,
    ACTION_OPEN,
    ACTION_BACK,
    ACTION_CALLERS,
    ACTION_SOURCE,
    ACTION_ASSEMBLY,
    ACTION_EDIT,
    ACTION_DETAILS,
    ACTION_NEXT_TAB,
    ACTION_PREVIOUS_TAB,
    ACTION_TAB_BY_NUMBER,
    ACTION_CHOOSE_TAB,
    ACTION_SORT,
    ACTION_INVERT,
    ACTION_GROUP,
    ACTION_OPTIONS,
    ACTION_EVENT,
    ACTION_OTHER_EXPERIMENT,
    ACTION_MARK,
    ACTION_UNMARK,
    ACTION_FILTER,
    ACTION_THREAD,
    ACTION_PROCESS,
    ACTION_RANK,
    ACTION_CPU,
    ACTION_MODULE,
    ACTION_UNFILTER,
    ACTION_COMMAND,
    ACTION_HELP,
    ACTION_CLOSE,
    ACTION_QUIT,
    ACTION_COUNT,
} Action;

enum { BINDING_KEY_LIMIT = 10 };

typedef struct {
    const char *label; /* its keys as people write them; the key bar shows the first word */
    gunichar keys[BINDING_KEY_LIMIT];
    const char *help;
    const char *section; /* of the help, which starts here; or null */
} Binding;

/* By Action, from ACTION_UP on. */
extern const Binding bindings[ACTION_COUNT];

Action input_action(Input input);

/* How far an action moves a cursor in a list that shows `page` entries at once; 0 if it does not.
 */
int action_distance(Action action, int page);

/* Edits a line that is being typed. False if the input is no edit. */
bool input_edit(Input input, GString *line);

/* Whether `text` holds what was typed, whose case matters only if it has a capital letter. */
bool typed_matches(const char *typed, const char *text);
/* Where a search from `cursor` looks at its `step`, going round `count` places. Direction 0 starts
 * at the cursor. */
static inline uint32_t search_place(int64_t cursor, int direction, int64_t step, int64_t count) {
    return (count + cursor + direction + (direction < 0 ? -step : step)) % count;
}
