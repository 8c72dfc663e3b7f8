/* answer TABLE: answers each line of "phase request..." on standard input with a line of JSON. */
#include <stdio.h>

#include "../../runtime/blendspace.h"

static void print(const char *name, const double *values, int count) {
    printf(", \"%s\": [", name);
    for (int index = 0; index < count; index++) printf("%s%.12g", index ? ", " : "", values[index]);
    printf("]");
}

int main(int count, char **arguments) {
    FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
    if (!file) return 1;
    fseek(file, 0, SEEK_END);
    size_t size = (size_t)ftell(file);
    char *json = (char *)calloc(size + 1, 1);
    rewind(file);
    if (fread(json, 1, size, file) != size) return 1;
    fclose(file);

    bs_table table;
    int loaded = bs_load(&table, json);
    free(json);
    if (!loaded) return fprintf(stderr, "%s\n", table.error), 2;
    for (int e = 0; e < table.example_count; e++) {
        for (const char *letter = table.examples[e].name; *letter; letter++) printf("%02x", *letter & 0xff);
        printf("\n");
    }
    double phase, request[BS_MAX_AXES] = {0}, times[BS_MAX_EXAMPLES];
    while (scanf("%lf", &phase) == 1) {
        bs_blend blend;
        for (int a = 0; a < table.axis_count && scanf("%lf", &request[a]) == 1;) a++;
        bs_blend_at(&table, request, &blend);
        bs_times(&table, &blend, phase, 5, times);
        printf("{\"stride\": %.12g, \"later\": %.12g", blend.stride, bs_advance(&table, &blend, phase, 0.25));
        print("weights", blend.weights, table.example_count);
        print("measured", blend.measured, table.axis_count);
        print("times", times, table.example_count);
        printf("}\n");
    }
    bs_free(&table);
    return 0;
}
