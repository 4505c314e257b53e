/* A device's second opinion on a run of the interpreter. */
#include "run.h"
#include <math.h>
#include <stdio.h>

enum { MOST_SHOWN = 20 };

/* Loose, since a device's built-in functions are; this looks for wrong meanings, not rounding. */
static bool is_close(double a, double b, double tolerance) {
    return !isfinite(a) || fabs(a - b) <= tolerance * fmax(1, fabs(a));
}

static double real_of(uint64_t bits, unsigned width) {
    assay_item_format format = {ASSAY_SCALAR_FLOAT, width};
    return assay_scalar_real(&format, bits);
}

static bool agrees(const assay_value *value, uint32_t found) {
    uint32_t differing = value->bits ^ found;
    for (unsigned byte = 0; byte < 4; byte++)
        if (value->undefined >> byte & 1) differing &= ~(0xFFu << 8 * byte);
    if (!differing) return true;
    switch (value->type) {
    case ASSAY_WORD_FLOAT: return is_close(real_of(value->bits, 32), real_of(found, 32), 0x1p-9);
    case ASSAY_WORD_HALVES:
        return (!(differing & 0xFFFF) ||
                is_close(real_of(value->bits & 0xFFFF, 16), real_of(found & 0xFFFF, 16), 0x1p-6)) &&
               (!(differing >> 16) ||
                is_close(real_of(value->bits >> 16, 16), real_of(found >> 16, 16), 0x1p-6));
    case ASSAY_WORD_DOUBLE_LOW: return true; /* all of it lies below the tolerance */
    case ASSAY_WORD_DOUBLE_HIGH:
        return is_close(real_of(assay_pair(value->bits, 0), 64), real_of(assay_pair(found, 0), 64),
                        0x1p-9);
    default: return false;
    }
}

typedef struct comparison {
    run_session *s;
    uint32_t compared, differing;
    assay_strings shown;
} comparison;

static void compare_store(comparison *c, const assay_attachment *a, const uint8_t *initial,
                          const assay_outcome *outcome) {
    assay_arena *arena = c->s->arena;
    assay_place place = {assay_binding_space(ASSAY_PLACE_BUFFER, a->set, a->binding, a->element)};
    for (; place.index + 4 <= a->store->size; place.index += 4) {
        const assay_value *written = assay_outcome_find(outcome, place);
        assay_value value = written ? *written : (assay_value){place};
        uint32_t found;
        if (!written) memcpy(&value.bits, initial + place.index, sizeof value.bits);
        memcpy(&found, a->store->bytes + place.index, sizeof found);
        c->compared += written && written->undefined != 0xF;
        if (agrees(&value, found) || c->differing++ >= MOST_SHOWN) continue;
        const char *line =
            assay_format(arena, "%s = %s on the device, but %s", assay_place_text(arena, place),
                         assay_word_text(arena, value.type, found),
                         written ? assay_word_text(arena, value.type, value.bits) : "not written");
        assay_push(arena, &c->shown, line);
    }
}

void run_compare_with_device(run_session *s, const char *entry, const assay_inputs *inputs,
                             const assay_outcome *outcome) {
    assay_job job, initial;
    const char *why =
        assay_job_from_run(s->arena, s->interpreter.running, entry, inputs, outcome, 1, &job);
    if (!why)
        why = assay_job_from_run(s->arena, s->interpreter.running, entry, inputs, outcome, 1,
                                 &initial);
    assay_executor device = assay_driver_executor(s->driver);
    if (!why) why = device.execute(device.user, s->arena, &job);
    if (why) {
        run_inconclusive(s, assay_format(s->arena, "not run on the device: %s", why));
        return;
    }
    comparison c = {s};
    for (uint32_t i = 0; i < job.attachments.count; i++)
        if (job.attachments.items[i].kind == ASSAY_ATTACH_STORAGE)
            compare_store(&c, &job.attachments.items[i], initial.attachments.items[i].store->bytes,
                          outcome);
    if (c.differing) s->status = CLI_FINDING;
    if (s->json) {
        json_object_update_new(s->json, json_pack("{sIsIso}", "compared", (json_int_t)c.compared,
                                                  "failed", (json_int_t)c.differing, "failures",
                                                  assay_json_strings(c.shown)));
        return;
    }
    assay_foreach (const char *, line, &c.shown) cli_printf(stdout, "  %s\n", *line);
    const char *name = cli_shown_name(s->arena, s->path),
               *device_name = assay_driver_name(s->driver);
    if (c.differing)
        cli_printf(stdout, "%s: %s differs in %u words\n", name, device_name, c.differing);
    else
        cli_printf(stdout, "%s: %s agrees on %u words\n", name, device_name, c.compared);
}
