/* Gathers the findings and totals of several campaigns into one folder. */
#include "internal.h"
#include <assay/unstable/finding_folder.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* A finding that has one of these markers is the worse for it, the first the more so. */
static const char *const markers[] = {"fixed", "unreduced"};

static const char *entry_of(assay_arena *arena, const char *folder, const char *kind,
                            const char *signature) {
    return assay_format(arena, "%s/%s/%s", folder, kind, signature);
}

/* Lower is better. */
static uint64_t rank(assay_arena *arena, const char *folder, const char *name) {
    const char *finding = entry_of(arena, folder, "findings", name);
    if (!assay_is_finding_folder(arena, finding)) return UINT64_MAX;
    uint32_t marked = 0;
    for (size_t i = 0; i < ASSAY_COUNT(markers); i++)
        marked = 2 * marked + assay_path_exists(entry_of(arena, folder, markers[i], name));
    return assay_pair(marked, assay_finding_load(arena, finding).module->word_count);
}

static void take_finding(const campaign *c, const char *source, const char *name,
                         bool is_campaign) {
    assay_arena *arena = c->arena;
    const char *folder = c->options->folder;
    const char *from = assay_format(arena, "%s/findings/%s", source, name);
    uint64_t offered = rank(arena, source, name);
    if (offered == UINT64_MAX) return;
    /* `assay check` does not name its findings by signature. */
    const char *signature = is_campaign ? name : assay_finding_load(arena, from).signature;
    if (!*signature || *signature == '.' || strchr(signature, '/'))
        assay_fail(arena->context, ASSAY_BAD_INPUT, "%s: its signature cannot name a folder", from);
    if (offered >= rank(arena, folder, signature)) return;
    const char *to = assay_format(arena, "%s/findings/%s", folder, signature);
    const char *draft = campaign_path(arena, c, "findings/.merging");
    assay_folder_remove(draft);
    assay_folder_create(arena, draft);
    assay_strings names = assay_folder_list(arena, from);
    for (uint32_t i = 0; i < names.count; i++) {
        assay_text bytes =
            assay_file_read(arena, assay_format(arena, "%s/%s", from, names.items[i]));
        assay_file_write(arena, assay_format(arena, "%s/%s", draft, names.items[i]), bytes.items,
                         bytes.count);
    }
    assay_folder_remove(to);
    if (rename(draft, to) != 0)
        assay_fail(arena->context, ASSAY_BAD_INPUT, "%s: %s", to, strerror(errno));
    for (size_t i = 0; i < ASSAY_COUNT(markers); i++) {
        const char *marker = entry_of(arena, folder, markers[i], signature);
        if (assay_path_exists(entry_of(arena, source, markers[i], name)))
            assay_file_write(arena, marker, "", 0);
        else
            unlink(marker);
    }
}

/* A merge names no passes of its own, so it reports on those that its campaigns named. */
static void name_passes(campaign *c, const assay_campaign_status *status) {
    assay_foreach (const assay_firing, firing, &status->firings) {
        bool is_new = c->named.count < MOST_FIRINGS;
        assay_foreach (const assay_named_pass, named, &c->named)
            is_new &= strcmp(named->name, firing->name) != 0;
        if (is_new) assay_push(c->arena, &c->named, (assay_named_pass){firing->name});
    }
}

static bool is_superseded(const campaign_state *states, uint32_t count, uint32_t i) {
    for (uint32_t j = 0; j < count; j++) {
        const campaign_state *a = &states[i], *b = &states[j];
        bool is_further =
            b->status.runs > a->status.runs || (b->status.runs == a->status.runs && j < i);
        if (a->seed == b->seed && a->shard == b->shard && a->shards == b->shards && is_further)
            return true;
    }
    return false;
}

void campaign_merge(campaign *c) {
    assay_arena *arena = c->arena;
    assay_strings sources = c->options->merged;
    campaign_state *states = ASSAY_NEW_ARRAY(arena, campaign_state, sources.count);
    for (uint32_t i = 0; i < sources.count; i++)
        if (!campaign_read_state(arena, sources.items[i], &states[i]) &&
            access(assay_format(arena, "%s/findings", sources.items[i]), F_OK) != 0)
            assay_fail(arena->context, ASSAY_BAD_INPUT,
                       "%s: has neither campaign.json nor findings", sources.items[i]);
    c->named.count = 0;
    for (uint32_t i = 0; i < sources.count; i++) {
        name_passes(c, &states[i].status);
        if (!is_superseded(states, sources.count, i)) campaign_add_totals(c, &states[i].status);
        assay_strings names =
            assay_folder_list(arena, assay_format(arena, "%s/findings", sources.items[i]));
        for (uint32_t n = 0; n < names.count; n++)
            take_finding(c, sources.items[i], names.items[n], states[i].shards != 0);
    }
}
