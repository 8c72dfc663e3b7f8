/* sweep TABLE: plays a speed from standard input on each frame, and prints the phase, contact_l and the events. */
#include <stdio.h>

#include "../../runtime/blendspace.h"

int main(int count, char **arguments) {
    static char json[1 << 22];
    static bs_memory memory;
    bs_table table;
    FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
    if (!file || !fread(json, 1, sizeof json - 1, file) || fclose(file) || !bs_load(&table, json)) return 1;
    for (double speed, phase = 0, clock = 0, times[BS_MAX_EXAMPLES]; scanf("%lf", &speed) == 1;) {
        const char *fired[BS_MAX_EVENTS];
        bs_blend blend;
        bs_blend_at(&table, &speed, &blend);
        phase = bs_advance(&table, &blend, phase, 1.0 / 60), clock += 1.0 / 60;
        bs_times(&table, &blend, phase, clock, times);
        printf("%f %f", phase, bs_curve_at(&table, &blend, times, "contact_l"));
        for (int left = bs_events(&table, &blend, phase, clock, &memory, fired); left--;) printf(" %s", fired[left]);
        printf("\n");
    }
    bs_free(&table);
    return 0;
}
