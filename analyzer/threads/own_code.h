/* Tells the program's own code from the libraries under it, so that a cost in malloc(), a lock or
 * an inlined std::vector is charged to a line that the user can change. */
#pragma once

#include "analyzer/profile.h"

typedef struct OwnCode OwnCode;

/* Worked out once, and kept with the profile. */
const OwnCode *own_code_of(const Profile *profile);

/* The Site (function, file and line) of the stack's innermost own frame, inlined ones included.
 * Without one, that of its innermost frame in an installed library other than the language's or
 * the threads' runtime; failing that too, its innermost. 0 for a stack without frames. */
Id own_code_site(const OwnCode *own, Id stack);
/* The same of the frames at one Location. */
Id own_code_location_site(const OwnCode *own, Id location);
/* Whether the stack's site is the program's own, and not one of the stand-ins. */
bool own_code_found(const OwnCode *own, Id stack);
bool own_code_has_function(const OwnCode *own, Id function);
