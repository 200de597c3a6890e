#include "collector/binary/debug_file.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

typedef struct {
    const char *build_id; /* "" if only the checksum identifies the file */
    GElf_Word checksum;
    const Image *owner; /* which has the same build-id, and may have the same name */
} Wanted;

static GStrv debug_folders(void) {
    g_autofree char *list =
        g_strconcat(g_getenv("PTU_DEBUG_PATH") ?: "", ":/usr/lib/debug", nullptr);
    return g_strsplit(list + (*list == ':'), ":", -1);
}

/* Takes `path`. */
static Image *open_if_wanted(char *path, const Wanted *wanted) {
    g_autoptr(Image) image = image_open(path, 0);
    g_free(path);
    if (!image || (image->status.st_ino == wanted->owner->status.st_ino &&
                   image->status.st_dev == wanted->owner->status.st_dev))
        return nullptr;
    bool matches = *wanted->build_id ? g_str_equal(image->build_id, wanted->build_id)
                                     : crc32_z(0, image->bytes, image->size) == wanted->checksum;
    return matches ? g_steal_pointer(&image) : nullptr;
}

static Image *open_by_build_id(const Wanted *wanted) {
    const char *id = wanted->build_id;
    g_auto(GStrv) folders = debug_folders();
    Image *found = nullptr;
    for (char **folder = folders; *id && *folder && !found; folder++)
        found = open_if_wanted(g_strdup_printf("%s/.build-id/%.2s/%s.debug", *folder, id, id + 2),
                               wanted);
    return found;
}

static Image *open_by_link(const char *name, const Wanted *wanted) {
    g_autofree char *home = g_path_get_dirname(wanted->owner->path);
    g_auto(GStrv) folders = debug_folders();
    Image *found = open_if_wanted(g_build_filename(home, name, nullptr), wanted)
                       ?: open_if_wanted(g_build_filename(home, ".debug", name, nullptr), wanted);
    for (char **folder = folders; *folder && !found; folder++)
        found = open_if_wanted(g_build_filename(*folder, home, name, nullptr), wanted)
                    ?: open_if_wanted(g_build_filename(*folder, name, nullptr), wanted);
    return found;
}

Image *debug_file_open(const Image *image) {
    Wanted wanted = {.build_id = image->build_id, .owner = image};
    const char *link = dwelf_elf_gnu_debuglink(image->elf, &wanted.checksum);
    return open_by_build_id(&wanted) ?: link ? open_by_link(link, &wanted) : nullptr;
}

Image *debug_file_open_shared(const Image *image, Dwarf *dwarf) {
    const char *name;
    const void *id;
    ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id);
    if (id_size <= 0)
        return nullptr;
    g_autofree char *build_id = build_id_text(id, id_size);
    Wanted wanted = {.build_id = build_id, .owner = image};
    /* A relative name starts from the file itself, not from a link to it under .build-id. */
    g_autofree char *real_path = realpath(image->path, nullptr);
    g_autofree char *home = g_path_get_dirname(real_path ?: image->path);
    return open_if_wanted(g_canonicalize_filename(name, home), &wanted)
               ?: open_by_build_id(&wanted);
}
