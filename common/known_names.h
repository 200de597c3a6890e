/* Recognises mappings, and the libraries and functions of runtimes, by their names. */
#pragma once

#include "common/experiment/experiment.h"

#define AGENT_LIBRARY "libptu-agent.so"

/* A pattern is literal but for a `*` at its end, or at both its ends. */
bool name_matches_pattern(const char *name, const char *pattern);
/* `patterns` ends with null. */
bool name_matches(const char *name, const char *const *patterns);

const char *path_last_part(const char *path);
const char *module_file_name(const Experiment *experiment, const Module *module);

/* What a user typed: the name itself, or a glob. */
bool typed_name_matches(const char *typed, const char *name);
/* The same for a module's file name or, with a slash, its path. The name may also be cut at any of
 * `stem_ends`: with a dot, `libc` and `libc.so` name libc.so.6. */
bool typed_module_matches(const char *typed, const char *path, const char *stem_ends);

/* In the folders of the system's packages. */
bool is_installed_path(const char *path);
/* By the name that the kernel gives a mapping: no file is behind it, though it may be shared. */
bool is_anonymous_memory(const char *path);

/* Of a language, an allocator, OpenMP or MPI. */
bool is_runtime_library(const char *file_name);
bool is_openmp_library(const char *file_name);
bool is_mpi_library(const char *file_name);
/* These also find a runtime that is linked statically. */
bool is_openmp_function(const char *name);
bool is_mpi_function(const char *name);
