/* Tells whether the agent can enter a program. Both the collector and the agent ask, the latter
 * between vfork and exec: so this uses only system calls and a little stack. */
#pragma once

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Without this among ASAN_OPTIONS, AddressSanitizer refuses to run behind a preloaded library. */
#define ASAN_ALLOWS_AGENT "verify_asan_link_order=0"

typedef enum {
    PROGRAM_DYNAMIC, /* or not known to be anything else */
    PROGRAM_STATIC,
    PROGRAM_FOREIGN, /* its loader would complain of the agent */
    PROGRAM_PRIVILEGED,
} ProgramKind;

/* The header of the image that this is linked into. */
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static inline bool program_is_loader(int fd, const ElfW(Phdr) * dynamic) {
    ElfW(Dyn) entry;
    for (size_t at = 0; at < dynamic->p_filesz; at += sizeof entry) {
        if (pread(fd, &entry, sizeof entry, dynamic->p_offset + at) != sizeof entry)
            break;
        if (entry.d_tag == DT_SONAME)
            return true;
    }
    return false;
}

static inline ProgramKind program_elf_kind(int fd, const ElfW(Ehdr) * header) {
    if (header->e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
        header->e_machine != __ehdr_start.e_machine)
        return PROGRAM_FOREIGN;
    ElfW(Phdr) segment;
    for (unsigned i = 0; i < header->e_phnum; i++) {
        if (pread(fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment) !=
            sizeof segment)
            break;
        if (segment.p_type == PT_INTERP) {
            char loader[64] = "";
            bool musl = pread(fd, loader, sizeof loader - 1, segment.p_offset) > 0 &&
                        strstr(loader, "ld-musl");
            return musl ? PROGRAM_FOREIGN : PROGRAM_DYNAMIC;
        }
        if (segment.p_type == PT_DYNAMIC && program_is_loader(fd, &segment))
            return PROGRAM_DYNAMIC;
    }
    return PROGRAM_STATIC;
}

/* For a script, the kind of its interpreter. */
static inline ProgramKind program_kind(const char *path) {
    enum { MOST_INTERPRETERS = 4 };
    union {
        ElfW(Ehdr) header;
        char text[256];
    } start;
    for (int depth = 0; depth <= MOST_INTERPRETERS; depth++) {
        struct stat status;
        if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
            break;
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        memset(&start, 0, sizeof start);
        bool script = read(fd, &start, sizeof start - 1) > 2 && memcmp(start.text, "#!", 2) == 0;
        ProgramKind kind = PROGRAM_DYNAMIC;
        if (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
            ((status.st_mode & S_ISGID) && status.st_gid != getgid()))
            kind = PROGRAM_PRIVILEGED;
        else if (memcmp(start.text, ELFMAG, SELFMAG) == 0)
            kind = program_elf_kind(fd, &start.header);
        close(fd);
        if (!script)
            return kind;
        char *interpreter = start.text + 2 + strspn(start.text + 2, " \t");
        interpreter[strcspn(interpreter, " \t\n")] = '\0';
        path = interpreter;
    }
    return PROGRAM_DYNAMIC;
}
