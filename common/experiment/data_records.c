#include "common/experiment/experiment.h"

static const Field object_fields[] = {
    OWNER(Object, process, Process),  CHOICE(Object, type, OBJECT_TYPE_COUNT),
    NEARBY(Object, address),          NUMBER(Object, size),
    LINK(Object, variable, Variable), LINK(Object, stack, Stack),
    LINK(Object, thread, Thread),     STRING(Object, path),
    NUMBER(Object, device),           NUMBER(Object, inode),
    NUMBER(Object, offset),
};
DEFINE_SCHEMA(Object, "OBJT", object_fields, .key_fields = G_N_ELEMENTS(object_fields));

static const Field lifetime_fields[] = {
    OWNER(Lifetime, object, Object), LINK(Lifetime, thread, Thread), TIME(Lifetime, start_ns),
    TIME(Lifetime, end_ns),          CHOICE(Lifetime, freed, 2),
};
DEFINE_SCHEMA(Lifetime, "LIFE", lifetime_fields, .streamed = true);

static const Field first_touch_fields[] = {
    TIME(FirstTouch, time_ns),      NEARBY(FirstTouch, address),
    NUMBER(FirstTouch, pages),      OWNER(FirstTouch, thread, Thread),
    LINK(FirstTouch, stack, Stack), LINK(FirstTouch, object, Object),
    NUMBER(FirstTouch, cpu),
};
DEFINE_SCHEMA(FirstTouch, "TOUC", first_touch_fields, .streamed = true);

static const Field watch_hit_fields[] = {
    TIME(WatchHit, time_ns),        TIME(WatchHit, window_ns),
    NEARBY(WatchHit, address),      OWNER(WatchHit, thread, Thread),
    LINK(WatchHit, object, Object), LINK(WatchHit, location, Location),
    NUMBER(WatchHit, cpu),          NUMBER(WatchHit, size),
    NUMBER(WatchHit, flags),        CHOICE(WatchHit, exact, 2),
};
DEFINE_SCHEMA(WatchHit, "WHIT", watch_hit_fields, .streamed = true);

static const Field loop_store_fields[] = {
    NEARBY(LoopStore, address),
    OWNER(LoopStore, thread, Thread),
    LINK(LoopStore, object, Object),
    NUMBER(LoopStore, size),
};
DEFINE_SCHEMA(LoopStore, "LSTO", loop_store_fields, .key_fields = G_N_ELEMENTS(loop_store_fields));
