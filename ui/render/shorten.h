/* Fits safe text into a number of terminal columns. Each result is to be freed. */
#pragma once

/* Cuts the end off, and marks the cut. */
char *shorten_text(const char *text, unsigned width, bool unicode);

/* Gives up, in this order and only as far as needed: deep template arguments, parameters and the
 * return type, all template arguments, leading scopes, and the end. */
char *shorten_name(const char *name, unsigned width, bool unicode);
