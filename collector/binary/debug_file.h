/* Finds the files that hold an image's debug information, on this machine only: beside the image,
 * in the folders of $PTU_DEBUG_PATH, and in /usr/lib/debug. Each is checked to belong to it. */
#pragma once

#include <elfutils/libdw.h>

#include "collector/binary/image.h"

/* The separate debug file, by build-id or `.gnu_debuglink`; or null. */
Image *debug_file_open(const Image *image);
/* The file into which dwz moved what `dwarf`, read from `image`, shares with others; or null. */
Image *debug_file_open_shared(const Image *image, Dwarf *dwarf);
