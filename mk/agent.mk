# The library that `ptu collect` preloads. It lives in other people's programs, so it is never
# sanitized, needs only libc, and binds at load: a signal handler must not enter the loader.

AGENT_OBJECTS := $(call objects,$(AGENT_SOURCES))

$(AGENT_OBJECTS): override SANITIZE := -fPIC -fvisibility=hidden -fno-plt -O2 -falign-functions=64 \
                                       -fasynchronous-unwind-tables -U_FORTIFY_SOURCE

$(AGENT): $(AGENT_OBJECTS)
	@echo 'LINK $@'
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -static-libgcc -Wl,-z,now,-z,defs,--exclude-libs,ALL \
	  -o $@ $^ -Wl,--as-needed -ldl -lrt -pthread
