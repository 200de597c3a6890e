#include "common/experiment/experiment.h"

static const Field module_fields[] = {
    STRING(Module, path),
    STRING(Module, build_id),
    CHOICE(Module, type, MODULE_TYPE_COUNT),
    NUMBER(Module, size),
    NUMBER(Module, modified_ns),
    NUMBER(Module, pid),
    CHOICE(Module, program, 2),
};
DEFINE_SCHEMA(Module, "MODL", module_fields, .key_fields = 6);

static const Field function_fields[] = {
    LINK(Function, module, Module), STRING(Function, name),  STRING(Function, file),
    NUMBER(Function, line),         NUMBER(Function, flags),
};
DEFINE_SCHEMA(Function, "FUNC", function_fields, .key_fields = 5);

static const Field site_fields[] = {
    OWNER(Site, function, Function),
    STRING(Site, file),
    NUMBER(Site, line),
    LINK(Site, inlined_at, Site),
};
DEFINE_SCHEMA(Site, "SITE", site_fields, .key_fields = 4);

static const Field code_fields[] = {
    OWNER(Code, module, Module),     NEARBY(Code, address), NUMBER(Code, size),
    OWNER(Code, function, Function), STRING(Code, bytes),   LINK(Code, main, Code),
};
DEFINE_SCHEMA(Code, "CODE", code_fields, .key_fields = 2);

static const Field line_fields[] = {
    OWNER(Line, code, Code),
    NEARBY(Line, address),
    OWNER(Line, site, Site),
};
DEFINE_SCHEMA(Line, "LINE", line_fields, .key_fields = 2);

static const Field jump_fields[] = {OWNER(Jump, code, Code), NEARBY(Jump, from), NEARBY(Jump, to)};
DEFINE_SCHEMA(Jump, "JUMP", jump_fields, .key_fields = 3);

static const Field source_file_fields[] = {
    STRING(SourceFile, path),
    STRING(SourceFile, sha256),
    CHOICE(SourceFile, newer, 2),
};
DEFINE_SCHEMA(SourceFile, "SRCF", source_file_fields, .key_fields = 1);

static const Field location_fields[] = {
    LINK(Location, module, Module),
    NEARBY(Location, address),
    LINK(Location, site, Site),
    LINK(Location, code, Code),
};
DEFINE_SCHEMA(Location, "LOCN", location_fields, .key_fields = 2);

static const Field stack_fields[] = {LINK(Stack, caller, Stack), LINK(Stack, location, Location)};
DEFINE_SCHEMA(Stack, "STCK", stack_fields, .key_fields = 2);
