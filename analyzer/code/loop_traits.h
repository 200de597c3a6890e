/* Works out what the machine code of a source loop does, guided by where the samples fell. */
#pragma once

#include "analyzer/code/code_index.h"
#include "analyzer/code/loop_survey.h"

typedef struct TraitFinder TraitFinder;

TraitFinder *trait_finder_new(const CodeIndex *index, const Selection *selection);
void trait_finder_free(TraitFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraitFinder, trait_finder_free)

LoopTraits trait_finder_find(const TraitFinder *finder, const SourceLoop *loop);
