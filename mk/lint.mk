# Format, static analysis, warnings as errors, and the direction of includes.
# A stamp for each file keeps a second run short. `make lint F=PREFIX...` checks part of the tree.

CLANG_TIDY   ?= $(call llvm_tool,clang-tidy)
CLANG_FORMAT ?= $(call llvm_tool,clang-format)

LINTED := $(shell find common collector analyzer ui samples tests bench \
            -name '*.[ch]' -o -name '*.cpp' 2>/dev/null)
ifdef F
LINTED := $(filter $(addsuffix %,$(F)),$(LINTED))
endif
# Programs that exist to be profiled stand alone and define functions without declaring them.
WORKLOADS       := samples/% tests/programs/% bench/programs/%
STAMPS          := $(patsubst %,$(BUILD)/lint/%.ok,$(filter %.c %.cpp,$(LINTED)))
WORKLOAD_STAMPS := $(filter $(addprefix $(BUILD)/lint/,$(WORKLOADS)),$(STAMPS))

LINT_FLAGS = $(LANGUAGE) $(INCLUDES) $(WARNINGS)
$(WORKLOAD_STAMPS): \
  LINT_FLAGS = $(if $(filter %.cpp,$<),-std=gnu++23,-std=gnu23) -D_GNU_SOURCE -I. -fopenmp \
               -Wall -Wextra $(addprefix -isystem ,$(shell mpicc --showme:incdirs 2>/dev/null))

# Debian installs omp.h for one clang at a time, and the tests need it for the default one.
$(WORKLOAD_STAMPS): TIDY_FLAGS = -idirafter $(BUILD)/lint/openmp
$(WORKLOAD_STAMPS): | $(BUILD)/lint/openmp/omp.h
$(BUILD)/lint/openmp/omp.h:
	@install -D -m 644 $$(clang -print-file-name=include/omp.h) $@

$(BUILD)/lint/%.ok: % .clang-tidy
	@mkdir -p $(@D)
	@echo 'LINT $<'
	@$(CC) $(LINT_FLAGS) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $@.d $<
	@$(CLANG_TIDY) --quiet $< -- $(LINT_FLAGS) $(TIDY_FLAGS) -Werror >$@.log 2>&1 || \
	  { cat $@.log; exit 1; }
	@touch $@

.PHONY: lint format
lint: $(STAMPS)
	@$(CLANG_FORMAT) --dry-run -Werror $(LINTED)
	@scripts/check-layers
ifndef F
	@flake8 --max-line-length 100 tests bench
	@mypy --strict --cache-dir $(BUILD)/lint/mypy bench/*.py
	@mandoc -Tlint -Wwarning man/*
endif

format:
	@$(CLANG_FORMAT) -i $(LINTED)

-include $(shell find $(BUILD)/lint -name '*.d' 2>/dev/null)
