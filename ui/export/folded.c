#include "ui/export/export.h"

#include "analyzer/call_tree.h"
#include "ui/render/safe_text.h"

#include <inttypes.h>

void export_folded(const Selection *selection, FILE *out) {
    g_autoptr(CallTree) tree = call_tree_new(selection, CALL_TREE_NAMES);
    g_autofree uint32_t *order = call_tree_order(tree);
    g_autofree size_t *path_lengths = g_new0(size_t, tree->nodes->len);
    g_autoptr(GString) path = g_string_new(nullptr);
    for (uint32_t i = 1; i < tree->nodes->len && !ferror(out); i++) {
        const CallNode *node = call_tree_node(tree, order[i]);
        g_string_truncate(path, path_lengths[node->parent]);
        if (node->parent)
            g_string_append_c(path, ';');
        size_t start = path->len;
        safe_text_append(path, profile_function_name(selection->profile, node->function), true);
        g_strdelimit(path->str + start, ";", ':');
        path_lengths[order[i]] = path->len;
        uint64_t samples = costs_self(tree->costs, order[i])->samples;
        if (samples)
            fprintf(out, "%s %" PRIu64 "\n", path->str, samples);
    }
}
