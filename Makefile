# Builds ptu. `make help` lists the targets; the parts under mk/ hold one job each.

VERSION := 0.1.0
BUILD   ?= build
CFLAGS  ?= -O2 -g

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all

# `make deps GOAL` must finish installing before anything looks for a library or a compiler.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
LATER := $(filter-out deps,$(MAKECMDGOALS))
.PHONY: deps later $(LATER)
deps:
	@scripts/deps $(LATER)
later: deps
	@$(MAKE) $(LATER)
$(LATER): later
	@:
else
include mk/build.mk $(filter-out mk/build.mk,$(wildcard mk/*.mk))
endif

.PHONY: help clean
ifeq ($(filter deps,$(MAKECMDGOALS)),)
help:
	@echo 'make deps [GOAL]  install the packages that are missing, then make GOAL'
	@echo 'make              build/ptu, build/ptu-tui and build/samples/'
	@echo 'make demo         profile the samples and print their reports'
	@echo 'make test         run every test, plain and under ASan and UBSan'
	@echo 'make check T=...  run the tests whose names contain one of the words in T'
	@echo 'make lint         check format, warnings and layering (make format mends the first)'
	@echo 'make bench        measure ptu beside perf'
	@echo 'make fuzz         fuzz the readers, the unwinder and the graph builder'
	@echo 'make install      install under PREFIX and DESTDIR; also uninstall, dist and deb'
clean:
	rm -rf $(BUILD)
endif
