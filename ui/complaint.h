/* How both programs end on an error. */
#pragma once

#include <glib.h>

/* Prints the message after the program's name, and gives the exit status. */
int complain(const char *program, const GError *error);
