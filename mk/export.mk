# The assembler copies these files into the program, which the compiler's dependencies miss.

$(call objects,ui/export/html.c): $(wildcard ui/export/page/*)
