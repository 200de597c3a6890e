# libFuzzer targets, built by clang with ASan and UBSan in a folder of their own.
# `make fuzz` runs each for FUZZ_SECONDS; `make test` gives each a fixed number of inputs.

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_BUILD   := $(BUILD)/fuzz
CLANG        ?= $(call llvm_tool,clang)
HAS_FUZZER    = $(shell printf 'int LLVMFuzzerTestOneInput(void) { return 0; }' | \
                  $(CLANG) -std=gnu23 -fsanitize=fuzzer,address -x c - -o /dev/null 2>/dev/null && echo yes)

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(LIBRARY)
	$(LINK) -fsanitize=fuzzer $(filter %.o,$^) $(LIBRARY) $(LIBS)
$(BUILD)/fuzz_experiment: $(call objects,tests/fuzz/mutate_experiment.c)

.PHONY: fuzz fuzzers
fuzzers:
	@$(if $(HAS_FUZZER),$(MAKE) BUILD=$(FUZZ_BUILD) CC=$(CLANG) CFLAGS='-O1 -gline-tables-only -w' \
	  SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link' \
	  $(addprefix $(FUZZ_BUILD)/fuzz_,$(FUZZ_TARGETS)),:)

fuzz: programs fuzzers
	@python3 tests/fuzz/run.py --build $(BUILD) --seconds $(FUZZ_SECONDS) $(FUZZ_TARGETS)

ifneq ($(if $(T),$(findstring fuzz,$(T)),all),)
test check: fuzzers
test check: export PTU_FUZZERS = $(abspath $(FUZZ_BUILD))
endif
