#include "ui/complaint.h"

#include <stdio.h>

#include "common/error.h"
#include "ui/render/safe_text.h"

int complain(const char *program, const GError *error) {
    g_autofree char *message = safe_text(error->message);
    fprintf(stderr, "%s: %s\n", program, message);
    return error->domain == PTU_ERROR        ? error->code
           : error->domain == G_OPTION_ERROR ? PTU_ERROR_USAGE
                                             : PTU_ERROR_FAILED;
}
