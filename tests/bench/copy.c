/* The floor for any optimizer as a process. usage: copy -O IN -o OUT */
#include <stdio.h>

int main(int argc, char **argv) {
    static char bytes[16 << 20];
    FILE *in = argc == 5 ? fopen(argv[2], "rb") : NULL, *out = in ? fopen(argv[4], "wb") : NULL;
    if (!out) return 2;
    size_t size = fread(bytes, 1, sizeof bytes, in);
    return fwrite(bytes, 1, size, out) != size || fclose(out) != 0;
}
