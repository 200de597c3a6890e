#include "collector/address_space.h"

#include "common/arithmetic.h"

/* A sample asks for its code, its callers', its data and its stack. */
enum { RECENT_COUNT = 6 };

/* Mappings never overlap, so a tree ordered by their ends finds the one that holds an address. */
struct AddressSpace {
    GTree *mappings;
    GTree *code; /* the executable ones with a binary, borrowed from `mappings` */
    const Mapping *recent[RECENT_COUNT];
    uint64_t code_version;
};

static int compare_ends(const void *a, const void *b, void *) {
    const Mapping *first = a, *second = b;
    return ORDER(first->end, second->end);
}

AddressSpace *address_space_new(void) {
    AddressSpace *space = g_new0(AddressSpace, 1);
    space->mappings = g_tree_new_full(compare_ends, nullptr, g_free, nullptr);
    space->code = g_tree_new_with_data(compare_ends, nullptr);
    return space;
}

void address_space_free(AddressSpace *space) {
    if (!space)
        return;
    g_tree_unref(space->code);
    g_tree_unref(space->mappings);
    g_free(space);
}

static void insert(AddressSpace *space, const Mapping *mapping) {
    Mapping *copy = g_memdup2(mapping, sizeof *mapping);
    g_tree_insert(space->mappings, copy, copy);
    if (copy->binary)
        g_tree_insert(space->code, copy, copy);
}

AddressSpace *address_space_copy(const AddressSpace *space) {
    AddressSpace *copy = address_space_new();
    for (GTreeNode *node = g_tree_node_first(space->mappings); node; node = g_tree_node_next(node))
        insert(copy, g_tree_node_key(node));
    return copy;
}

static GTreeNode *first_ending_after(GTree *tree, uint64_t address) {
    return g_tree_upper_bound(tree, &(Mapping){.end = address});
}

static const Mapping *mapping_of(GTreeNode *node) {
    return node ? g_tree_node_key(node) : nullptr;
}

void address_space_map(AddressSpace *space, const Mapping *mapping) {
    if (mapping->start >= mapping->end)
        return;
    memset(space->recent, 0, sizeof space->recent);
    space->code_version += mapping->executable;
    const Mapping *covered;
    while ((covered = mapping_of(first_ending_after(space->mappings, mapping->start))) &&
           covered->start < mapping->end) {
        Mapping below = *covered, above = *covered;
        space->code_version += covered->executable;
        g_tree_remove(space->code, &below);
        g_tree_remove(space->mappings, &below);
        below.end = mapping->start;
        above.offset += mapping->end - above.start;
        above.start = mapping->end;
        if (below.start < below.end)
            insert(space, &below);
        if (above.start < above.end)
            insert(space, &above);
    }
    insert(space, mapping);
}

uint64_t address_space_code_version(const AddressSpace *space) {
    return space->code_version;
}

static bool holds(const Mapping *mapping, uint64_t address) {
    return mapping && address >= mapping->start && address < mapping->end;
}

const Mapping *address_space_find(AddressSpace *space, uint64_t address) {
    for (unsigned i = 0; i < G_N_ELEMENTS(space->recent); i++)
        if (holds(space->recent[i], address))
            return space->recent[i];
    const Mapping *mapping = mapping_of(first_ending_after(space->mappings, address));
    if (!holds(mapping, address))
        return nullptr;
    for (unsigned i = RECENT_COUNT - 1; i > 0; i--)
        space->recent[i] = space->recent[i - 1];
    return space->recent[0] = mapping;
}

static bool image_holds(const Mapping *code, uint64_t address) {
    if (!code)
        return false;
    AddressRange extent = binary_extent(code->binary);
    return address - code->bias >= extent.start && address - code->bias < extent.end;
}

/* An image's data lies next to its code, with no other image's code between. */
const Mapping *address_space_find_image(AddressSpace *space, uint64_t address) {
    GTreeNode *node = first_ending_after(space->code, address);
    const Mapping *above = mapping_of(node);
    const Mapping *below =
        mapping_of(node ? g_tree_node_previous(node) : g_tree_node_last(space->code));
    if (!image_holds(above, address))
        return image_holds(below, address) ? below : nullptr;
    return image_holds(below, address) && below->time_ns > above->time_ns ? below : above;
}
