/* With -m32 -nostdlib -pie: a 32-bit program that goes through the loader and exits with 0. */
void _start(void) {
    __asm__ volatile("int $0x80" : : "a"(1), "b"(0));
}
