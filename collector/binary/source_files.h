/* Fingerprints of the source files, by which a report tells whether it still has the same text. */
#pragma once

#include "collector/binary/binaries.h"

/* Adds a SourceFile for each file that a Site or a Function names, and that can be read. */
void add_source_files(Binaries *binaries);
