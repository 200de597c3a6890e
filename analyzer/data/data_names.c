#include "analyzer/data/data_names.h"

#include "analyzer/data/types.h"
#include "analyzer/threads/own_code.h"
#include "common/name_parts.h"

typedef struct {
    const Profile *profile;
    DataNames *names;
    GArray *variables;
    GHashTable *by_name; /* the Id of each variable that is not a global */
    Id *of_global;       /* by Variable */
    Id *of_stack;        /* by allocating Stack */
    Id *pointees;        /* by Location */
} Namer;

char *site_label(const Profile *profile, Id id) {
    const Experiment *experiment = profile->experiment;
    const Site *site = &experiment->sites.at[id];
    const char *name = experiment_text(experiment, experiment->functions.at[site->function].name);
    g_autofree char *function = name_bare(*name ? name : "unknown code");
    if (!site->line)
        return g_steal_pointer(&function);
    return g_strdup_printf("%s (%s:%u)", function,
                           path_last_part(experiment_text(experiment, site->file)), site->line);
}

static Id add_variable(Namer *namer, DataVariable variable) {
    variable.name = g_string_chunk_insert_const(namer->names->texts, variable.name);
    variable.root = variable.root ? variable.root : variable.name;
    g_array_append_val(namer->variables, variable);
    return namer->variables->len - 1;
}

/* Takes `name`. */
static Id intern(Namer *namer, char *name, DataVariable variable) {
    Id id = GPOINTER_TO_UINT(g_hash_table_lookup(namer->by_name, name));
    variable.name = name;
    id = id ? id : add_variable(namer, variable);
    g_hash_table_insert(namer->by_name, name, GUINT_TO_POINTER(id));
    return id;
}

static ObjectName name_global(Namer *namer, const Object *object) {
    const Experiment *experiment = namer->profile->experiment;
    const Variable *global = &experiment->variables.at[object->variable];
    DataVariable variable = {experiment_text(experiment, global->name),
                             .object_type = OBJECT_GLOBAL};
    if (!global->name) {
        const char *module = path_last_part(experiment_text(experiment, object->path));
        return (ObjectName){
            .variable = intern(namer, g_strconcat("static data of ", module, nullptr), variable)};
    }
    Id *id = &namer->of_global[object->variable];
    *id = *id ? *id : add_variable(namer, variable);
    return (ObjectName){*id, global->type, false};
}

static bool is_operator_new(const Experiment *experiment, Id location) {
    Id function = experiment->sites.at[experiment->locations.at[location].site].function;
    return g_str_has_prefix(experiment_text(experiment, experiment->functions.at[function].name),
                            "operator new");
}

/* A wrapper that hands the block back leaves its type to the caller. */
static const Pointee *pointee_of(const Namer *namer, Id stack) {
    const Experiment *experiment = namer->profile->experiment;
    for (const Stack *node = &experiment->stacks.at[stack];;
         node = &experiment->stacks.at[node->caller]) {
        const Pointee *pointee = &experiment->pointees.at[namer->pointees[node->location]];
        if (pointee->type || !node->caller ||
            !(pointee->returned || is_operator_new(experiment, node->location)))
            return pointee;
    }
}

static ObjectName name_block(Namer *namer, const Object *object) {
    const Experiment *experiment = namer->profile->experiment;
    const Pointee *pointee = pointee_of(namer, object->stack);
    const Type *type = &experiment->types.at[pointee->type];
    Id *id = &namer->of_stack[object->stack];
    if (!*id) {
        Id site = own_code_site(own_code_of(namer->profile), object->stack);
        const char *root =
            experiment_text(experiment, pointee->pointer ? pointee->pointer : type->name);
        *id = intern(namer, site ? site_label(namer->profile, site) : g_strdup("heap block"),
                     (DataVariable){.root = root, .object_type = OBJECT_HEAP});
    }
    ObjectName name = {.variable = *id};
    if (type_is_open_ended(experiment, pointee->type))
        name.type = pointee->type;
    else if (type->size && object->size % type->size == 0)
        name = (ObjectName){*id, pointee->type, object->size > type->size};
    return name;
}

/* Allocators take memory from mmap as well as from "[heap]", which the kernel does not always name.
 */
static ObjectName name_mapping(Namer *namer, const Object *object) {
    const char *path = experiment_text(namer->profile->experiment, object->path);
    bool unnamed = is_anonymous_memory(path);
    char *name = unnamed ? g_strdup(object->inode ? "shared memory" : "heap or mmap memory")
                         : g_strconcat("mapping of ", path_last_part(path), nullptr);
    DataVariable variable = {.object_type = OBJECT_MAPPING, .unnamed = unnamed};
    return (ObjectName){.variable = intern(namer, name, variable)};
}

static ObjectName name_object(Namer *namer, const Object *object) {
    switch (object->type) {
    case OBJECT_GLOBAL:
        return name_global(namer, object);
    case OBJECT_HEAP:
        return name_block(namer, object);
    case OBJECT_STACK:
        return (ObjectName){.variable =
                                intern(namer, g_strdup_printf("stack of thread %u", object->thread),
                                       (DataVariable){.object_type = OBJECT_STACK})};
    default:
        return name_mapping(namer, object);
    }
}

static void *data_names_build(const Profile *profile) {
    const Experiment *experiment = profile->experiment;
    DataNames *names = g_new(DataNames, 1);
    *names = (DataNames){
        .experiment = experiment,
        .objects = g_new0(ObjectName, experiment->objects.count),
        .texts = g_string_chunk_new(1024),
    };
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autofree Id *of_global = g_new0(Id, experiment->variables.count);
    g_autofree Id *of_stack = g_new0(Id, experiment->stacks.count);
    g_autofree Id *pointees = g_new0(Id, experiment->locations.count);
    FOR_EACH_RECORD (pointee, experiment->pointees)
        pointees[pointee->location] = ID_OF(pointee, experiment->pointees);
    Namer namer = {profile, names,     g_array_new(false, false, sizeof(DataVariable)),
                   by_name, of_global, of_stack,
                   pointees};

    add_variable(&namer,
                 (DataVariable){"unknown memory", nullptr, OBJECT_MAPPING, .unnamed = true});
    FOR_EACH_RECORD (object, experiment->objects)
        names->objects[ID_OF(object, experiment->objects)] = name_object(&namer, object);
    names->variables.count = namer.variables->len;
    names->variables.at = (DataVariable *)g_array_free(namer.variables, false);
    return names;
}

static void data_names_free(void *data) {
    DataNames *names = data;
    g_free(names->variables.at);
    g_free(names->objects);
    g_string_chunk_free(names->texts);
    g_free(names);
}

const DataNames *data_names_of(const Profile *profile) {
    static const Derived derived = {data_names_build, data_names_free};
    return profile_derived(profile, &derived);
}
