# `make bench` measures ptu beside perf; `make bench B="overhead size"` only those parts.

BENCH_PROGRAMS := $(patsubst bench/programs/%.c,$(BUILD)/bench/%,$(wildcard bench/programs/*.c))

$(BENCH_PROGRAMS): $(BUILD)/bench/%: bench/programs/%.c
	@mkdir -p $(@D)
	@$(CC) -O2 -g -D_GNU_SOURCE -pthread $< -o $@

$(BUILD)/bench/deny_perf_event: tests/programs/deny_perf_event.c
	@mkdir -p $(@D)
	@$(CC) -O2 -D_GNU_SOURCE $< -o $@

$(BUILD)/bench/enlarge: $(call objects,bench/enlarge.c) $(LIBRARY)
	$(LINK) $^ $(LIBS)

.PHONY: bench bench-programs
bench-programs: all $(BENCH_PROGRAMS) $(BUILD)/bench/deny_perf_event $(BUILD)/bench/enlarge
bench: bench-programs
	@python3 -B bench/run.py $(BUILD) $(B)
