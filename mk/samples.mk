# The sample programs, and `make demo`, which profiles them.
# They are built as users build their own programs: none of ptu's flags, and no frame pointers.

SAMPLE_NAMES  := $(basename $(notdir $(wildcard samples/*.c))) \
                 $(patsubst samples/%/main.c,%,$(wildcard samples/*/main.c))
SAMPLE_CFLAGS ?= -O2 -g

.PHONY: samples demo
all: samples
samples: $(addprefix $(BUILD)/samples/,$(SAMPLE_NAMES))

# A sample is samples/NAME.c, or the files of samples/NAME/.
$(foreach name,$(SAMPLE_NAMES),$(eval \
  $(BUILD)/samples/$(name): $(wildcard samples/$(name).c samples/$(name)/*.[ch])))
$(addprefix $(BUILD)/samples/,$(SAMPLE_NAMES)): | $(BUILD)/libraries-found
	@mkdir -p $(@D)
	@echo 'CC $@'
	@$(CC) $(SAMPLE_CFLAGS) -fopenmp $(filter %.c,$^) -lm -o $@

demo_step = printf '\n$$ %s\n' '$(strip $(1))' && $(1)
# The arguments are the experiment's name, the sample's command line and the report's options.
demo_profile = \
  $(call demo_step,$(BUILD)/ptu collect -o $(BUILD)/demo/$(1).ptu -- $(BUILD)/samples/$(2)) && \
  $(call demo_step,$(BUILD)/ptu report $(3) -i $(BUILD)/demo/$(1).ptu)

demo: all
	@rm -rf $(BUILD)/demo && mkdir -p $(BUILD)/demo
	@$(call demo_profile,matmul,matmul ijk)
	@$(call demo_profile,false_sharing-slow,false_sharing slow,sharing --expand)
	@$(call demo_profile,false_sharing-fixed,false_sharing fixed,sharing --expand)
