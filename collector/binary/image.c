#include "collector/binary/image.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/isa/registers.h"
#include "common/known_names.h"

/* Reading more at once would keep the collector from its rings for too long. */
enum { LARGEST_COPY_BYTES = 16 << 20 };

char *build_id_text(const uint8_t *bytes, size_t size) {
    GString *text = g_string_new(nullptr);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", bytes[i]);
    return g_string_free(text, false);
}

/* What was cut off a mapped file reads as zeros; image_is_intact() then tells not to trust it. */
static void replace_lost_page(int number, siginfo_t *signal_info, void *) {
    char *page = (char *)signal_info->si_addr - (uintptr_t)signal_info->si_addr % PAGE_BYTES;
    if (signal_info->si_code == BUS_ADRERR &&
        mmap(page, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) != MAP_FAILED)
        return;
    signal(number, SIG_DFL);
    raise(number);
}

/* Writable, since libelf changes the header of a section that it decompresses. */
static uint8_t *map_file(int fd, size_t size) {
    struct sigaction action = {.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, nullptr);
    void *bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);
    return bytes == MAP_FAILED ? nullptr : bytes;
}

static uint8_t *copy_file(int fd, size_t size) {
    g_autofree uint8_t *bytes = g_malloc(size);
    return read(fd, bytes, size) == (ssize_t)size ? g_steal_pointer(&bytes) : nullptr;
}

/* Package managers replace a file by renaming another onto it, which leaves mappings alone. */
static bool is_packaged(const char *path) {
    if (g_str_has_prefix(path, "/proc/") && strstr(path, "/root/"))
        path = strstr(path, "/root/") + strlen("/root");
    return is_installed_path(path);
}

static bool load(Image *image, int fd, size_t copy_budget) {
    if (fstat(fd, &image->status) || !S_ISREG(image->status.st_mode))
        return false;
    image->size = image->status.st_size;
    image->packaged = is_packaged(image->path);
    image->copied = !image->packaged && image->size <= MIN(copy_budget, LARGEST_COPY_BYTES);
    image->bytes = image->copied ? copy_file(fd, image->size) : map_file(fd, image->size);
    return image->bytes;
}

static bool parse(Image *image) {
    elf_version(EV_CURRENT);
    image->elf = elf_memory((char *)image->bytes, image->size);
    if (elf_kind(image->elf) != ELF_K_ELF)
        return false;
    const void *id = nullptr;
    ssize_t id_size = dwelf_elf_gnu_build_id(image->elf, &id);
    image->build_id = build_id_text(id, MAX(id_size, 0));
    return true;
}

Image *image_open(const char *path, size_t copy_budget) {
    /* To open a device or a pipe may itself do something. */
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return nullptr;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return nullptr;
    g_autoptr(Image) image = g_new0(Image, 1);
    image->path = g_strdup(path);
    bool loaded = load(image, fd, copy_budget);
    close(fd);
    return loaded && parse(image) ? g_steal_pointer(&image) : nullptr;
}

Image *image_open_vdso(void) {
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return nullptr;
    g_autoptr(Image) image = g_new0(Image, 1);
    image->path = g_strdup("[vdso]");
    image->size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    image->bytes = g_memdup2(header, image->size);
    image->copied = image->packaged = true;
    return parse(image) ? g_steal_pointer(&image) : nullptr;
}

void image_free(Image *image) {
    if (!image)
        return;
    elf_end(image->elf);
    if (image->copied)
        g_free(image->bytes);
    else if (image->bytes)
        munmap(image->bytes, image->size);
    g_free(image->path);
    g_free(image->build_id);
    g_free(image);
}

bool image_is_intact(const Image *image) {
    struct stat now;
    if (image->copied || stat(image->path, &now) || now.st_ino != image->status.st_ino ||
        now.st_dev != image->status.st_dev)
        return true;
    if (now.st_size != image->status.st_size)
        return false;
    if (file_modified_ns(&now) == file_modified_ns(&image->status))
        return true;
    g_autoptr(Image) current = image_open(image->path, 0);
    return current && *image->build_id && g_str_equal(current->build_id, image->build_id);
}

Elf_Scn *image_section(const Image *image, const char *name, GElf_Shdr *header) {
    size_t names;
    if (elf_getshdrstrndx(image->elf, &names))
        return nullptr;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(image->elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            !g_strcmp0(elf_strptr(image->elf, names, header->sh_name), name))
            return section;
    return nullptr;
}
