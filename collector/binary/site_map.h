/* The line and the inlined calls behind each instruction of one Code. */
#pragma once

#include "collector/binary/namer.h"

typedef struct SiteMap SiteMap;

SiteMap *site_map_new(Namer *namer, Id code);
void site_map_free(SiteMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SiteMap, site_map_free)

bool site_map_has_lines(const SiteMap *map);
/* Adds and gives the Site of `address`, which holds at least up to `*end`. */
Id site_map_find(SiteMap *map, uint64_t address, uint64_t *end);
