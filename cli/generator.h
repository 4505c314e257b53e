/* The options that `gen` and `fuzz` share. */
#ifndef ASSAY_CLI_GENERATOR_H
#define ASSAY_CLI_GENERATOR_H

#include "cli.h"
#include <assay/unstable/generate.h>

/* --size, --stage, --enable and --disable. */
extern const cli_option cli_generator_options[];
assay_gen_options cli_generator(const cli_args *args);

#endif
