# `make bench` measures ptu beside perf; `make bench B="overhead size"` only those parts.

BENCH_SOURCES  := $(wildcard bench/programs/*.c) tests/programs/deny_perf_event.c \
                  tests/programs/calls/hot_calls.c
bench_program   = $(BUILD)/bench/$(basename $(notdir $(1)))
BENCH_PROGRAMS := $(foreach source,$(BENCH_SOURCES),$(call bench_program,$(source)))

$(foreach source,$(BENCH_SOURCES),$(eval $(call bench_program,$(source)): $(source)))
$(BENCH_PROGRAMS):
	@mkdir -p $(@D)
	@$(CC) -O2 -g -D_GNU_SOURCE -I. -pthread $< -o $@

$(BUILD)/bench/enlarge: $(call objects,bench/enlarge.c) $(LIBRARY)
	$(LINK) $^ $(LIBS)

.PHONY: bench bench-programs
bench-programs: all $(BENCH_PROGRAMS) $(BUILD)/bench/enlarge
bench: bench-programs
	@python3 -B bench/run.py $(BUILD) $(B)
