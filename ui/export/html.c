/* Puts the page together from its style, its scripts and the data. */
#include "ui/export/export.h"

#include "ui/export/page_data.h"

static const uint8_t page_style[] = {
#embed "page/page.css" suffix(, 0)
};
static const uint8_t page_script[] = {
#embed "page/data.js" suffix(, )
#embed "page/tables.js" suffix(, )
#embed "page/flame.js" suffix(, )
#embed "page/timeline.js" suffix(, )
#embed "page/page.js" suffix(, 0)
};

/* The policy lets the browser run this one script, and fetch nothing. */
static void write_policy(FILE *out) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    uint8_t digest[32];
    gsize size = sizeof digest;
    g_checksum_update(checksum, page_script, -1);
    g_checksum_get_digest(checksum, digest, &size);
    g_autofree char *hash = g_base64_encode(digest, size);
    fprintf(out,
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n",
            hash);
}

void export_html(const Selection *selection, FILE *out) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
          out);
    write_policy(out);
    fprintf(out,
            "<title>ptu</title>\n<style>\n%s</style>\n</head>\n<body>\n"
            "<noscript>This page draws itself with JavaScript. It fetches nothing.</noscript>\n"
            "<script type=\"application/json\" id=\"data\">",
            page_style);
    page_data_write(selection, out);
    fprintf(out, "</script>\n<script>%s</script>\n</body>\n</html>\n", page_script);
}
