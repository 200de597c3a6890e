/* The JSON from which the HTML page draws itself: the analyzer's tables, already formatted. */
#pragma once

#include "analyzer/selection.h"

#include <stdio.h>

void page_data_write(const Selection *selection, FILE *out);
