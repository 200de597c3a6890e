/* Everything that a collection holds, and how it is set up. */
#pragma once

#include "collector/output.h"
#include "collector/signals.h"
#include "collector/source/source.h"

typedef struct {
    const CollectOptions *options;
    Launch *launch; /* null for an attach */
    Recorder *recorder;
    Source *source;
    Output *output;
    Signals signals;
} Session;

/* Chooses the source, and starts the program or attaches to it. */
bool session_begin(Session *session, const CollectOptions *options, GError **error);
void session_stop_source(Session *session);
/* Lets go of all but the program, which runs on unharmed, and its signals. */
void session_detach(Session *session);
void session_clear(Session *session);
