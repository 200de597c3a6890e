#include "collector/unwind/locate.h"

Id locate(Experiment *experiment, AddressSpace *space, uint64_t address) {
    const Mapping *mapping = address_space_find(space, address);
    Location location = {.address = address};
    if (mapping && mapping->executable)
        location = (Location){.module = mapping->module, .address = address - mapping->bias};
    return experiment_add_location(experiment, location);
}
