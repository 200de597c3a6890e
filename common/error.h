/* Errors. A message names the cause and, where there is one, the remedy; it has no final stop. */
#pragma once

#include <glib.h>

#define PTU_ERROR (g_quark_from_static_string("ptu"))

/* Each code is also the exit status that it leads to. */
typedef enum {
    PTU_ERROR_FAILED = 1,
    PTU_ERROR_USAGE = 2,
    PTU_ERROR_NOT_EXECUTABLE = 126,
    PTU_ERROR_NOT_FOUND = 127,
} PtuError;

/* Set `error` and evaluate to false: `return failure(error, "%s: ...", path);`. */
#define failure(error, ...) failure_as(error, PTU_ERROR_FAILED, __VA_ARGS__)
#define usage_failure(error, ...) failure_as(error, PTU_ERROR_USAGE, __VA_ARGS__)
#define failure_as(error, code, ...) (g_set_error(error, PTU_ERROR, code, __VA_ARGS__), false)
/* The same for a function that gives a pointer. */
#define null_failure(error, ...) \
    (g_set_error(error, PTU_ERROR, PTU_ERROR_FAILED, __VA_ARGS__), nullptr)
