# Unit tests (cmocka, one program a file) and end-to-end tests (Python), plain and sanitized.

UNIT_SOURCES    := $(wildcard tests/unit/*.c)
SUPPORT_LIBRARY := $(BUILD)/libsupport.a
UNIT_TESTS      := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(UNIT_SOURCES))
CHOSEN_TESTS    := $(if $(T),$(foreach test,$(UNIT_TESTS),$(if $(strip \
                     $(foreach word,$(T),$(findstring $(word),$(notdir $(test))))),$(test))),$(UNIT_TESTS))
SANITIZERS      := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZED       := BUILD=$(BUILD)/sanitized SANITIZE='$(SANITIZERS)'

$(SUPPORT_LIBRARY): $(call objects,$(wildcard tests/support/*.c))
	@rm -f $@ && $(AR) rcsTP $@ $^

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(SUPPORT_LIBRARY) $(LIBRARY)
	$(LINK) $^ $(LIBS) -lcmocka

.PHONY: test check check-sanitized test-programs sanitized-test-programs
test-programs: programs $(CHOSEN_TESTS)
sanitized-test-programs:
	@$(MAKE) $(SANITIZED) test-programs

test: all test-programs sanitized-test-programs
	@python3 tests/run.py --build $(BUILD) --sanitized $(BUILD)/sanitized $(T)
check: all test-programs
	@python3 tests/run.py --build $(BUILD) $(T)
check-sanitized: all sanitized-test-programs
	@python3 tests/run.py --sanitized $(BUILD)/sanitized $(T)
