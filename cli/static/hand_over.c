/* Only in the static `assay`, which starts sooner but can load neither a plugin nor the Vulkan
 * loader. A command line that needs one goes to the same program linked dynamically. */
#include "cli.h"
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The linker sends dlopen here, to leave libc's out. */
void *__wrap_dlopen(const char *path, int flags);  /* NOLINT(bugprone-reserved-identifier) */
void *__wrap_dlopen(const char *path, int flags) { /* NOLINT(bugprone-reserved-identifier) */
    (void)path;
    (void)flags;
    return NULL;
}

static bool loads_library(const char *word) {
    static const char *const options[] = {"--driver", "--device", "--load"};
    size_t length = strcspn(word, "=");
    for (size_t i = 0; i < ASSAY_COUNT(options); i++)
        if (length == strlen(options[i]) && strncmp(word, options[i], length) == 0) return true;
    return false;
}

void cli_hand_over_if_loading(char **argv) {
    char **word = argv;
    while (*word && !loads_library(*word)) word++;
    if (!*word) return;
    char self[PATH_MAX] = "", twin[PATH_MAX + sizeof "assay-dynamic"] = "assay-dynamic";
    if (readlink("/proc/self/exe", self, sizeof self - 1) > 0)
        snprintf(twin, sizeof twin, "%.*s/assay-dynamic", (int)(strrchr(self, '/') - self), self);
    execvp(twin, argv);
    fprintf(stderr, "assay: %s needs %s, which is installed with assay: %s\n", *word, twin,
            strerror(errno));
    exit(CLI_BAD_INPUT);
}
