#include "common/shell_words.h"

void shell_append_word(GString *command, const char *word) {
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+.,/:@%=";
    g_autofree char *quoted = !*word || word[strspn(word, plain)] ? g_shell_quote(word) : nullptr;
    g_string_append_printf(command, "%s%s", command->len ? " " : "", quoted ? quoted : word);
}

char *shell_command(char *const *words) {
    GString *command = g_string_new(nullptr);
    for (; *words; words++)
        shell_append_word(command, *words);
    return g_string_free(command, false);
}
