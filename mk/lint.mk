# Format, static analysis, warnings as errors, and the direction of includes.
# A stamp for each file keeps a second run short. `make lint F=PREFIX...` checks part of the tree.

LINTED := $(shell find common collector analyzer ui samples tests bench \
            -name '*.[ch]' -o -name '*.cpp' 2>/dev/null)
ifdef F
LINTED := $(filter $(addsuffix %,$(F)),$(LINTED))
endif
# Programs that exist to be profiled stand alone and define functions without declaring them.
WORKLOADS := samples/% tests/programs/% bench/programs/%
STAMPS    := $(patsubst %,$(BUILD)/lint/%.ok,$(filter %.c %.cpp,$(LINTED)))

LINT_FLAGS = $(LANGUAGE) $(INCLUDES) $(WARNINGS)
$(patsubst %,$(BUILD)/lint/%.ok,$(filter $(WORKLOADS),$(LINTED))): \
  LINT_FLAGS = $(if $(filter %.cpp,$<),-std=gnu++17,-std=gnu11) -D_GNU_SOURCE -I. -fopenmp \
               -Wall -Wextra $(addprefix -isystem ,$(shell mpicc --showme:incdirs 2>/dev/null))

$(BUILD)/lint/%.ok: % .clang-tidy
	@mkdir -p $(@D)
	@echo 'LINT $<'
	@$(CC) $(LINT_FLAGS) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $@.d $<
	@clang-tidy --quiet $< -- $(LINT_FLAGS) -Werror >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

.PHONY: lint format
lint: $(STAMPS)
	@clang-format --dry-run -Werror $(LINTED)
	@scripts/check-layers
ifndef F
	@flake8 --max-line-length 100 tests bench
	@mypy --strict --cache-dir $(BUILD)/lint/mypy bench/*.py
	@mandoc -Tlint -Wwarning man/*
endif

format:
	@clang-format -i $(LINTED)

-include $(shell find $(BUILD)/lint -name '*.d' 2>/dev/null)
