# The two programs and the agent that `ptu collect` preloads.

PACKAGES := glib-2.0 libdw libelf libunwind-generic libzstd zlib jansson ncursesw
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
LANGUAGE := -std=gnu23 -D_GNU_SOURCE -DPTU_VERSION='"$(VERSION)"' -I.
INCLUDES := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(PACKAGES) 2>/dev/null))
LIBS     := -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES) 2>/dev/null) \
            -lZydis -liberty -lpfm -lm -pthread
COMPILE   = $(CC) $(LANGUAGE) $(INCLUDES) $(WARNINGS) $(CPPFLAGS) $(CFLAGS)

# Lint and fuzzing need a clang that knows C23. Debian's has its version in its name.
llvm_tool = $(or $(shell command -v $(1)-22),$(1))

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

AGENT_SOURCES   := $(call sources,collector/agent)
MAIN_SOURCES    := ui/cli/main.c ui/tui/main.c
LIBRARY_SOURCES := $(filter-out $(AGENT_SOURCES) $(MAIN_SOURCES), \
                     $(call sources,common collector analyzer ui))
LIBRARY  := $(BUILD)/libptu.a
AGENT    := $(BUILD)/libptu-agent.so
PROGRAMS := $(BUILD)/ptu $(BUILD)/ptu-tui

.PHONY: all programs
all: programs
programs: $(PROGRAMS) $(AGENT)

$(BUILD)/libraries-found:
	@pkg-config --exists $(PACKAGES) 2>/dev/null && \
	  printf '#include <%s>\n' Zydis/Zydis.h libiberty/demangle.h perfmon/pfmlib.h | \
	  $(CC) $(CPPFLAGS) -E - >/dev/null 2>&1 || \
	  { echo 'ptu: a library or the compiler is missing: run `make deps`' >&2; exit 1; }
	@printf '#if __GNUC__ < 16 && __clang_major__ < 22\n#error\n#endif\n' | \
	  $(CC) -E - >/dev/null 2>&1 || \
	  { echo "ptu: needs GCC 16 or later, but $(CC) is version $$($(CC) -dumpversion):" \
	         'name a newer one, as in `make CC=gcc-16`' >&2; exit 1; }
	@mkdir -p $(@D) && touch $@

$(BUILD)/obj/%.o: %.c | $(BUILD)/libraries-found
	@mkdir -p $(@D)
	@echo 'CC $<'
	@$(COMPILE) $(SANITIZE) -MMD -MP -c $< -o $@

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES))
	@rm -f $@ && $(AR) rcsTP $@ $^

LINK = @mkdir -p $(@D) && echo 'LINK $@' && $(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@

$(BUILD)/ptu: $(call objects,ui/cli/main.c) $(LIBRARY)
	$(LINK) $^ $(LIBS)

$(BUILD)/ptu-tui: $(call objects,ui/tui/main.c) $(LIBRARY)
	$(LINK) $^ $(LIBS)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
