/* The manual's table of flags, made from the same lists that read a command line. */
#include "flags.h"

static const char *pass_usage(assay_arena *arena, const assay_pass *pass) {
    return assay_format(arena, pass->example ? "`--%s=%s`" : "`--%s`", pass->name, pass->example);
}

static void add_peer_row(assay_arena *arena, assay_text *table, const assay_peer_flag *peer) {
    const assay_option *option = assay_find_option(peer->flag);
    const assay_pass *pass = assay_find_pass(peer->flag + 2);
    assay_pass_list mapped = assay_passes_named(arena, peer->passes);
    if (option) {
        assay_text_printf(arena, table, "| `%s%s%s` | works | %s", peer->flag,
                          option->example ? "=" : "", option->example ? option->example : "",
                          option->summary);
    } else if (pass) {
        assay_text_printf(arena, table, "| %s | works | %s", pass_usage(arena, pass),
                          pass->summary);
    } else {
        assay_text_printf(arena, table, "| `%s` | mapped | Runs", peer->flag);
        assay_foreach (const assay_pass *, each, &mapped)
            assay_text_printf(arena, table, " `--%s`", (*each)->name);
    }
    if (peer->takes_limit && !(pass && pass->parse))
        assay_text_printf(arena, table, ". A limit after `=` is accepted and not needed");
    assay_text_printf(arena, table, " |\n");
}

const char *assay_spirv_opt_table(assay_arena *arena) {
    assay_text table = {0};
    assay_text_printf(arena, &table, "| Flag | State | What it does here |\n|---|---|---|\n");
    for (unsigned i = 0; i < assay_peer_flag_count; i++)
        add_peer_row(arena, &table, &assay_peer_flags[i]);
    return table.items;
}
