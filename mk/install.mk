# Installing and packaging. The programs find the agent at ../lib/ptu, so a prefix can be moved.

PREFIX ?= /usr/local
# Not every shell expands the tilde of PREFIX=~/.local.
TARGET  = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))

# Each is SOURCE:DESTINATION:MODE.
INSTALLED := $(foreach program,$(PROGRAMS),$(program):bin/$(notdir $(program)):755) \
  $(AGENT):lib/ptu/$(notdir $(AGENT)):644 \
  $(foreach page,$(wildcard man/*),$(page):share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page)):644) \
  $(foreach page,README.md CHANGELOG.md $(wildcard docs/*.md),$(page):share/doc/ptu/$(page):644) \
  LICENSE:share/doc/ptu/copyright:644 \
  packaging/ptu.bash:share/bash-completion/completions/ptu:644 \
  packaging/ptu.bash:share/bash-completion/completions/ptu-tui:644 \
  packaging/ptu.zsh:share/zsh/site-functions/_ptu:644
part = $(word $(1),$(subst :, ,$(entry)))

.PHONY: install uninstall dist deb
install: programs
	@$(foreach entry,$(INSTALLED),install -D -m $(call part,3) $(call part,1) "$(TARGET)/$(call part,2)" &&) \
	  echo "installed under $(TARGET)"

uninstall:
	@$(foreach entry,$(INSTALLED),rm -f "$(TARGET)/$(call part,2)" &&) \
	  for folder in lib/ptu share/doc/ptu/docs share/doc/ptu; do \
	    [ ! -d "$(TARGET)/$$folder" ] || rmdir --ignore-fail-on-non-empty "$(TARGET)/$$folder"; done

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=ptu-$(VERSION)/ -o $(BUILD)/ptu-$(VERSION).tar.gz HEAD

deb: programs
	@rm -rf $(BUILD)/deb
	@$(MAKE) install PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/ptu >/dev/null
	@packaging/build-deb $(BUILD)/deb $(VERSION) $(abspath $(BUILD))
