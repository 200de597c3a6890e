#include "collector/unwind/locate.h"

#include "collector/unwind/detours.h"

Id locate(Experiment *experiment, AddressSpace *space, uint64_t address) {
    const Mapping *mapping = address_space_find(space, address);
    Location location = {.address = address};
    if (mapping && mapping->executable)
        location = (Location){.module = mapping->module, .address = address - mapping->bias};
    if (mapping && mapping->detours)
        location.address = detours_find(mapping->detours, address - mapping->start)->origin;
    return experiment_add_location(experiment, location);
}
