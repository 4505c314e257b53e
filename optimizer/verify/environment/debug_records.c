/* Where NonSemantic.Shader.DebugInfo wants the record that ties a function to its description. */
#include "environment.h"

void assay_survey_records(survey *s, const assay_inst *holder) {
    const assay_func *f = holder->block->func;
    for (const assay_inst *record = holder->records; record; record = record->next) {
        enum { DEFINITION = 3 };
        if (record->set != ASSAY_KIND_SetShaderDebugInfo || record->count <= DEFINITION ||
            assay_word(record, 1) != ShaderDebugInfoDebugFunctionDefinition)
            continue;
        s->inst = record;
        EXPECT(s, holder->block == f->entry, "debug-definition", 0,
               "DebugFunctionDefinition must be in the entry block");
        EXPECT(s, assay_word(record, DEFINITION) == f->id, "debug-definition", 1,
               "DebugFunctionDefinition must be in the function that it names");
    }
}
