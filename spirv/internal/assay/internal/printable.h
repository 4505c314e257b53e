/* Users' bytes as text that cannot steer a terminal, and that is valid UTF-8. */
#ifndef ASSAY_PRINTABLE_H
#define ASSAY_PRINTABLE_H

#include <assay/unstable/containers.h>

/* The bytes of the UTF-8 character at `text`; 0 if it is malformed, or the final NUL. */
size_t assay_utf8_length(const char *text);
/* The same, but 0 also for a control character, and for one that reorders or breaks a line. */
size_t assay_printable_length(const char *text);

/* Spells \xNN each byte at which `length_at`, one of the two above, gives 0. */
const char *assay_escape(assay_arena *arena, const char *text, size_t (*length_at)(const char *));
/* The same, and the backslash of a "\xNN" that was there already, so that names stay distinct. */
const char *assay_escape_name(assay_arena *arena, const char *name,
                              size_t (*length_at)(const char *));

#endif
