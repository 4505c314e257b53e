/* Telling a module that is newer than the grammar from one that is damaged. */
#ifndef ASSAY_NEWER_H
#define ASSAY_NEWER_H

#include <assay/unstable/binary.h>

/* "capability 4229" or "the extension SPV_...", or NULL. Needs only the instructions' lengths. */
const char *assay_unknown_declaration(assay_arena *arena, const assay_binary *binary);
/* Fails on the damage that shows without understanding every instruction. */
void assay_check_outline(assay_arena *arena, const assay_binary *binary);

#endif
