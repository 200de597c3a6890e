/* Spends time under names that a terminal, a page or a spreadsheet might take for commands. */
#include "tests/programs/spin.h"

#include <pthread.h>

#line 1 "</script><img src=x onerror=document.title='run'>\033[2J\377.c"
KEEP void markup(void) __asm__("\"</script><script>document.title='run'</script>\"");
KEEP void markup(void) {
    SPIN(0.1);
}

KEEP void formula(void) __asm__("\"=1+1,'x';y\"");
KEEP void formula(void) {
    SPIN(0.1);
}

int main(void) {
    pthread_setname_np(pthread_self(), "=\033]0;x\a\"\n\377");
    markup();
    formula();
    return 0;
}
