/* Findings and results as JSON. Each function returns a new reference. */
#ifndef ASSAY_JSON_H
#define ASSAY_JSON_H

#include <assay/unstable/checker.h>
#include <jansson.h>

/* Any bytes will do: one that is not UTF-8 is spelled \xNN. NULL gives null. */
json_t *assay_json_string(const char *text);
json_t *assay_json_strings(assay_strings strings);
json_t *assay_finding_json(assay_arena *arena, const assay_finding *finding);
json_t *assay_check_result_json(assay_arena *arena, const assay_check_result *result);
/* As "warnings", if there are any. */
void assay_json_add_warnings(json_t *object, const assay_warnings *warnings);

#endif
