/* An ELF file in memory. It holds no descriptor, and stays readable when the file is deleted,
 * replaced or cut short. */
#pragma once

#include <gelf.h>
#include <glib.h>
#include <sys/stat.h>

#include "common/clock.h"

typedef struct {
    Elf *elf;
    uint8_t *bytes;
    size_t size;
    char *path;
    char *build_id;     /* in hexadecimal; "" if it has none */
    struct stat status; /* of the file when it was opened */
    bool packaged;      /* it lies where the system installs its packages */
    bool copied;        /* else it is mapped, and shows what is written into the file later */
} Image;

/* null unless `path` is a readable ELF file. A small file of the kind that users rebuild is copied,
 * if it fits `copy_budget`. */
Image *image_open(const char *path, size_t copy_budget);
/* The running kernel's vDSO, or null. */
Image *image_open_vdso(void);
void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

/* False if the file has been overwritten in place, so that the bytes are no longer its own. */
bool image_is_intact(const Image *image);

/* The section of that name, if it has contents in this file; else null. */
Elf_Scn *image_section(const Image *image, const char *name, GElf_Shdr *header);

/* In hexadecimal. */
char *build_id_text(const uint8_t *bytes, size_t size);
