/* Plays a Blend Spaces table: weights for a request, and each clip's time for a phase. See docs/engines.md.
 *
 * C99 or C++, with the standard library alone. Only bs_load allocates. A loaded table is read-only, so threads may
 * share it.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef BLENDSPACE_H
#define BLENDSPACE_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BS_VERSION 1
#define BS_MAX_AXES 32
#ifndef BS_MAX_EXAMPLES
#define BS_MAX_EXAMPLES 256
#endif

#ifndef BS_MAX_EVENTS
#define BS_MAX_EVENTS 64 /* different names */
#endif

typedef struct { int count; double *at; } bs_numbers;
typedef struct { int name /* in the table's event_names */; double time; } bs_event;
typedef struct { char *name; bs_numbers values; } bs_curve;

typedef struct {
    char *name;
    double min, max;
    int points, wraps, locked;
} bs_axis;

typedef struct {
    char *name, *clip;
    double duration, length, lead; /* seconds at its own pace, seconds of the clip, strides */
    int paced, strides;
    bs_numbers phases; /* none if it has no events to keep in step */
    int event_count, curve_count;
    bs_event *events;
    bs_curve *curves;
} bs_example;

typedef struct { bs_numbers weights /* example, weight, example, ... */, measured; } bs_point;

typedef struct {
    int loop, axis_count, example_count, point_count;
    bs_axis *axes;
    bs_example *examples;
    bs_point *points; /* of the grid, or with only their shares, of the solver */
    struct {
        int dims /* 0 if there is a grid */, pace_axis, refinements;
        double fastest, radius, stiffness;
        bs_numbers spans, centre, points, inverse, dilution;
    } solver;
    int event_name_count;
    char *event_names[BS_MAX_EVENTS];
    const char *error; /* why loading failed */
    void *blocks;
} bs_table;

typedef struct {
    double weights[BS_MAX_EXAMPLES]; /* they sum to one, and extrapolation makes some negative */
    double measured[BS_MAX_AXES];    /* what the blend does on each axis */
    double stride;                   /* seconds */
} bs_blend;

/* What bs_events remembers. Start with all zeros. Each pair is for idles, in seconds, and for gaits, in strides. */
typedef struct {
    int has_begun;
    double now[2], began[2], last[2][BS_MAX_EVENTS];
} bs_memory;

/* ---- Reading the JSON. A cursor points at a value, or is NULL where there is none. ---- */

static inline const char *bs__blank(const char *at) { return at + strspn(at, " \t\r\n"); }

static inline const char *bs__past(const char *at) {
    int depth = 0;
    do {
        if (*at == '"') {
            for (at++; *at && *at != '"'; at++) at += at[0] == '\\' && at[1];
        } else if (!depth && !strchr("[{", *at)) {
            return at + strcspn(at, ",]} \t\r\n");
        }
        if (!*at) return NULL;
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        at++;
    } while (depth > 0);
    return at;
}

static inline const char *bs__first(const char *at, char opening) {
    if (!at || *at != opening) return NULL;
    at = bs__blank(at + 1);
    return *at == ']' || *at == '}' ? NULL : at;
}

static inline const char *bs__after(const char *at, char separator) {
    at = at ? bs__past(at) : NULL;
    return at && *(at = bs__blank(at)) == separator ? bs__blank(at + 1) : NULL;
}

static inline const char *bs__key(const char *object, const char *name) {
    size_t size = strlen(name);
    for (const char *at = bs__first(object, '{'); at; at = bs__after(bs__after(at, ':'), ','))
        if (*at == '"' && !strncmp(at + 1, name, size) && at[size + 1] == '"') return bs__after(at, ':');
    return NULL;
}

static inline int bs__count(const char *array) {
    int count = 0;
    for (const char *at = bs__first(array, '['); at; at = bs__after(at, ',')) count++;
    return count;
}

/* Not strtod, which follows the locale. */
static inline double bs__number(const char *at, double otherwise) {
    if (at && (*at == 't' || *at == 'f')) return *at == 't';
    if (!at || !(*at == '-' || (*at >= '0' && *at <= '9'))) return otherwise;
    double sign = *at == '-' ? -1 : 1, digits = 0, places = 0;
    int decimals = 0;
    for (at += *at == '-'; (*at >= '0' && *at <= '9') || *at == '.'; at++) {
        if (*at != '.') digits = digits * 10 + (*at - '0'), places += decimals;
        decimals |= *at == '.';
    }
    return sign * digits * pow(10, (*at == 'e' || *at == 'E' ? (double)strtol(at + 1, NULL, 10) : 0) - places);
}

static inline double bs__field(const char *object, const char *name, double otherwise) {
    return bs__number(bs__key(object, name), otherwise);
}

static inline int bs__whole(const char *object, const char *name, int otherwise) {
    return (int)fmax(fmin(bs__field(object, name, otherwise), 1e9), -1e9);
}

static inline void *bs__allocate(bs_table *table, size_t count, size_t size) {
    double *block = (double *)calloc(count * size / sizeof(double) + 3, sizeof(double));
    if (!block) return table->error = "There is not enough memory for the table.", (void *)NULL;
    memcpy(block, &table->blocks, sizeof(void *));
    table->blocks = block;
    return block + 2;
}

/* Every number in an array and in the arrays that it holds. */
static inline bs_numbers bs__numbers(bs_table *table, const char *array) {
    bs_numbers found = {0, NULL};
    const char *end = array && *array == '[' ? bs__past(array) : NULL;
    size_t most = 1;
    for (const char *at = array; end && at < end; at++) most += *at == ',' || *at == '[';
    if (!end || !(found.at = (double *)bs__allocate(table, most, sizeof(double)))) return found;
    for (const char *at = array; at < end; at++) {
        double number = *at == ',' || *at == '[' ? bs__number(bs__blank(at + 1), NAN) : NAN;
        if (isfinite(number)) found.at[found.count++] = number;
    }
    return found;
}

static inline char *bs__text(bs_table *table, const char *at) {
    const char *end = at && *at == '"' ? bs__past(at) : NULL;
    char *text = (char *)bs__allocate(table, end ? (size_t)(end - at) : 1, 1), *out = text;
    while (text && end && ++at < end - 1) {
        if (*at != '\\') {
            *out++ = *at;
        } else if (*++at == 'u' && end - at > 5) {
            char hex[5] = {at[1], at[2], at[3], at[4], 0};
            unsigned long code = strtoul(hex, NULL, 16);
            at += 4;
            if (code >> 10 == 0x36 && end - at > 7 && at[1] == '\\') { /* A surrogate pair. */
                memcpy(hex, at + 3, 4);
                code = 0x10000 + ((code & 0x3ff) << 10) + (strtoul(hex, NULL, 16) & 0x3ff);
                at += 6;
            }
            int more = (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);
            *out++ = (char)(more ? (0xff80 >> more) | (code >> 6 * more) : code);
            while (more--) *out++ = (char)(0x80 | ((code >> 6 * more) & 0x3f));
        } else {
            const char *letters = "btnfr", *letter = strchr(letters, *at);
            *out++ = letter ? "\b\t\n\f\r"[letter - letters] : *at;
        }
    }
    return text;
}

static inline void bs__read_events(bs_table *table, bs_example *example, const char *events, const char *curves) {
    const char *at;
    int count = 0;
    example->events = (bs_event *)bs__allocate(table, (size_t)bs__count(events), sizeof(bs_event));
    for (at = bs__first(events, '['); at && !table->error; at = bs__after(at, ',')) {
        char *name = bs__text(table, bs__key(at, "name"));
        int known = 0;
        while (name && known < table->event_name_count && strcmp(name, table->event_names[known])) known++;
        if (known == BS_MAX_EVENTS) table->error = "This table has too many kinds of event. Define a larger BS_MAX_EVENTS.";
        if (table->error) return;
        if (known == table->event_name_count) table->event_names[table->event_name_count++] = name;
        example->events[example->event_count].name = known;
        example->events[example->event_count++].time = bs__field(at, "time", 0);
    }
    for (at = bs__first(curves, '{'); at; at = bs__after(bs__after(at, ':'), ',')) count++;
    example->curves = (bs_curve *)bs__allocate(table, (size_t)count, sizeof(bs_curve));
    for (at = bs__first(curves, '{'); at && !table->error; at = bs__after(bs__after(at, ':'), ',')) {
        example->curves[example->curve_count].name = bs__text(table, at);
        example->curves[example->curve_count++].values = bs__numbers(table, bs__after(at, ':'));
    }
}

static inline void bs_free(bs_table *table) {
    while (table->blocks) {
        void *block = table->blocks;
        memcpy(&table->blocks, block, sizeof(void *));
        free(block);
    }
    memset(table, 0, sizeof *table);
}

static inline int bs__is_whole(const bs_table *table) {
    int dims = table->axis_count, count = table->point_count, events = 0;
    double points = 1;
    for (int a = 0; a < table->axis_count; a++) {
        dims += table->axes[a].wraps;
        points *= table->axes[a].points > 0 ? table->axes[a].points : 0;
    }
    for (int e = 0; e < table->example_count; e++) {
        const bs_example *example = &table->examples[e];
        if (example->strides < 1 || example->strides > 10000 || example->phases.count % example->strides) return 0;
        if (example->phases.count && events && events != example->phases.count / example->strides) return 0;
        if (example->phases.count) events = example->phases.count / example->strides;
    }
    for (int p = 0; p < count; p++) {
        bs_numbers pairs = table->points[p].weights;
        if (pairs.count % 2 || (!table->solver.dims && table->points[p].measured.count != table->axis_count)) return 0;
        for (int k = 0; k < pairs.count; k += 2)
            if (pairs.at[k] < 0 || pairs.at[k] >= table->example_count) return 0;
    }
    if (!table->solver.dims) return count && points == count && table->axis_count < 24;
    return count && count <= BS_MAX_EXAMPLES && table->solver.dims == dims && table->solver.points.count == count * dims &&
           table->solver.inverse.count == count * count && table->solver.spans.count == table->axis_count &&
           table->solver.dilution.count == table->example_count && table->solver.pace_axis < table->axis_count &&
           table->solver.refinements < 100;
}

static inline const char *bs__read(bs_table *table, const char *root) {
    const char *format = bs__key(root, "format"), *solver = bs__key(root, "solver_data"), *at;
    const char *axes = bs__key(root, "axes"), *examples = bs__key(root, "examples");
    const char *points = solver ? bs__key(solver, "shares") : bs__key(root, "grid");
    if (!format || strncmp(format, "\"blendspace-table\"", 18)) return "This is not a blend table. Export one with --format table.";
    if (bs__field(root, "version", 0) > BS_VERSION) return "This table is of a newer version. Update blendspace.h.";
    table->loop = bs__whole(root, "loop", 1);
    table->axis_count = bs__count(axes), table->example_count = bs__count(examples), table->point_count = bs__count(points);
    if (table->axis_count > BS_MAX_AXES || table->example_count > BS_MAX_EXAMPLES)
        return "This table has too many axes or examples. Define a larger BS_MAX_EXAMPLES, or split the space.";
    table->axes = (bs_axis *)bs__allocate(table, (size_t)table->axis_count, sizeof(bs_axis));
    table->examples = (bs_example *)bs__allocate(table, (size_t)table->example_count, sizeof(bs_example));
    table->points = (bs_point *)bs__allocate(table, (size_t)table->point_count, sizeof(bs_point));
    if (table->error) return table->error;

    bs_axis *axis = table->axes;
    for (at = bs__first(axes, '['); at; at = bs__after(at, ','), axis++) {
        axis->name = bs__text(table, bs__key(at, "name"));
        axis->min = bs__field(at, "min", 0), axis->max = bs__field(at, "max", 0), axis->points = bs__whole(at, "points", 0);
        axis->wraps = !!bs__whole(at, "wraps", 0), axis->locked = bs__whole(at, "locked", 0);
    }
    bs_example *example = table->examples;
    for (at = bs__first(examples, '['); at; at = bs__after(at, ','), example++) {
        example->name = bs__text(table, bs__key(at, "name"));
        example->clip = bs__text(table, bs__key(at, bs__key(at, "clip") ? "clip" : "action"));
        example->duration = bs__field(at, "duration", 0);
        example->length = bs__field(at, "length", example->duration * bs__field(at, "playback_scale", 1));
        example->paced = !!bs__whole(at, "paced", 1), example->strides = bs__whole(at, "strides", 1);
        example->lead = bs__field(bs__key(at, "sync"), "lead", 0);
        example->phases = bs__numbers(table, bs__key(bs__key(at, "sync"), "phases"));
        bs__read_events(table, example, bs__key(at, "events"), bs__key(at, "curves"));
    }
    bs_point *point = table->points;
    for (at = bs__first(points, '['); at; at = bs__after(at, ','), point++) {
        point->weights = bs__numbers(table, solver ? at : bs__key(at, "weights"));
        point->measured = bs__numbers(table, bs__key(at, "measured"));
    }
    table->solver.centre = bs__numbers(table, bs__key(solver, "centre")), table->solver.dims = table->solver.centre.count;
    table->solver.spans = bs__numbers(table, bs__key(solver, "spans"));
    table->solver.points = bs__numbers(table, bs__key(solver, "points"));
    table->solver.inverse = bs__numbers(table, bs__key(solver, "inverse"));
    table->solver.dilution = bs__numbers(table, bs__key(solver, "dilution"));
    table->solver.pace_axis = bs__whole(solver, "pace_axis", -1), table->solver.refinements = bs__whole(solver, "refinements", 0);
    table->solver.fastest = bs__field(solver, "fastest", 1), table->solver.radius = bs__field(solver, "radius", 1);
    table->solver.stiffness = bs__field(solver, "stiffness", 1);
    if (table->error) return table->error;
    return bs__past(root) && table->axis_count && bs__is_whole(table) ? NULL : "This table is damaged. Export it again.";
}

/* Loads the NUL-terminated UTF-8 `json`. Returns 1, or 0 with a message in table->error. Free it with bs_free. */
static inline int bs_load(bs_table *table, const char *json) {
    memset(table, 0, sizeof *table);
    const char *error = bs__read(table, bs__blank(strncmp(json, "\xef\xbb\xbf", 3) ? json : json + 3));
    if (error) bs_free(table);
    table->error = error;
    return !error;
}

/* ---- Weights ---- */

#define BS__TURN 6.283185307179586

static inline double bs__clamp(double value, double low, double high) { return fmin(fmax(value, low), high); }

static inline void bs__add(double *weights, bs_numbers pairs, double share) {
    for (int k = 0; k < pairs.count; k += 2) weights[(int)pairs.at[k]] += share * pairs.at[k + 1];
}

static inline void bs__look_up(const bs_table *table, const double *values, bs_blend *blend) {
    for (long corner = 0; corner < 1L << table->axis_count; corner++) {
        double share = 1;
        long row = 0, step = 1;
        for (int a = 0; a < table->axis_count; step *= table->axes[a++].points) {
            const bs_axis *axis = &table->axes[a];
            double along = axis->max > axis->min ? (values[a] - axis->min) / (axis->max - axis->min) : 0;
            double place = bs__clamp(along, 0, 1) * (axis->points - 1), first = fmin(floor(place), fmax(axis->points - 2, 0));
            share *= corner >> a & 1 ? place - first : 1 - place + first;
            row += ((long)first + (corner >> a & 1)) * step;
        }
        if (share < 1e-9) continue;
        bs__add(blend->weights, table->points[row].weights, share);
        for (int a = 0; a < table->axis_count; a++) blend->measured[a] += share * table->points[row].measured.at[a];
    }
}

/* Writes a request in the coordinates in which motion mixes in straight lines. It uses up `values`. */
static inline void bs__embed(const bs_table *table, double *values, double *point) {
    int pace = table->solver.pace_axis, straight = 0, circle = table->solver.dims;
    double reach = pace < 0 ? 1 : fabs(values[pace]) / table->solver.fastest, turn = 0;
    for (int a = 0; a < table->axis_count; a++) {
        const char *name = table->axes[a].name;
        double *value = values + a, span = table->solver.spans.at[a];
        if (!strncmp(name, "trajectory:", 11) && name[11] && !strcmp(name + 12, "_forward") && a + 4 <= table->axis_count) {
            double facing = atan2(value[3], value[2]), forward = value[0], left = value[1];
            turn = facing + BS__TURN * round((turn - facing) / BS__TURN);
            double c = cos(turn / 2), s = sin(turn / 2), chord = turn ? fmax(s / (turn / 2), 0.2) : 1;
            value[0] = (forward * c + left * s) / chord, value[1] = (left * c - forward * s) / chord;
            value[2] = 0, value[3] = turn;
        }
        if (table->axes[a].wraps) {
            point[--circle] = reach / span * sin(*value * BS__TURN / 360);
            point[--circle] = reach / span * cos(*value * BS__TURN / 360);
        } else {
            point[straight++] = *value * (strcmp(name, "slope") ? 1 : reach) / span;
        }
    }
}

static inline void bs__onto_simplex(double *values, int count) {
    double level = -INFINITY;
    for (;;) {
        double total = -1, above = 0;
        for (int p = 0; p < count; p++)
            if (values[p] > level) total += values[p], above++;
        if (!(total / above > level)) break;
        level = total / above;
    }
    for (int p = 0; p < count; p++) values[p] = fmax(values[p] - level, 0);
}

/* The `projected` solver, by accelerated gradient steps on its one multiplier for each axis. */
static inline void bs__project(const bs_table *table, const double *goal, double *weights, double *reached) {
    int count = table->point_count, dims = table->solver.dims;
    const double *points = table->solver.points.at;
    double prior[BS_MAX_EXAMPLES] = {0}, multipliers[2 * BS_MAX_AXES] = {0}, ahead[2 * BS_MAX_AXES] = {0};
    double softness = pow(table->solver.stiffness, -2), step = 1 / (count + softness);
    double momentum = (1 - sqrt(softness * step)) / (1 + sqrt(softness * step));
    for (int p = 0; p < count; p++) {
        double square = 0;
        for (int d = 0; d < dims; d++) square += pow(points[p * dims + d] - goal[d], 2);
        for (int q = 0; q < count; q++) prior[q] += table->solver.inverse.at[q * count + p] * sqrt(square);
    }
    for (int tries = 0; tries < 1000; tries++) {
        double size = 0;
        for (int p = 0; p < count; p++) {
            weights[p] = prior[p];
            for (int d = 0; d < dims; d++) weights[p] += points[p * dims + d] * ahead[d];
        }
        bs__onto_simplex(weights, count);
        for (int d = 0; d < dims; d++) {
            reached[d] = 0;
            for (int p = 0; p < count; p++) reached[d] += weights[p] * points[p * dims + d];
            double gradient = reached[d] - goal[d] + softness * ahead[d], next = ahead[d] - step * gradient;
            ahead[d] = next + momentum * (next - multipliers[d]);
            multipliers[d] = next;
            size += gradient * gradient;
        }
        if (size < 1e-12) break;
    }
}

static inline void bs__solve(const bs_table *table, double *values, bs_blend *blend) {
    double goal[2 * BS_MAX_AXES], asked[2 * BS_MAX_AXES], reached[2 * BS_MAX_AXES], found[BS_MAX_EXAMPLES];
    double total = 0, paced = 0, diluted = 0, *weights = blend->weights;
    memcpy(blend->measured, values, sizeof(double) * (size_t)table->axis_count);
    bs__embed(table, values, goal);
    for (int d = 0; d < table->solver.dims; d++) asked[d] = goal[d] = (goal[d] - table->solver.centre.at[d]) / table->solver.radius;
    bs__project(table, asked, found, reached);
    for (int again = 0; again < table->solver.refinements; again++) {
        for (int d = 0; d < table->solver.dims; d++) asked[d] += goal[d] - reached[d];
        bs__project(table, asked, found, reached);
    }
    /* A trace of a gait would set the pace of an idle. */
    for (int p = 0; p < table->point_count; p++) total += found[p] = found[p] < 1e-4 ? 0 : found[p];
    for (int p = 0; p < table->point_count; p++) bs__add(weights, table->points[p].weights, found[p] / total);
    for (int e = 0; e < table->example_count; e++) {
        if (!table->examples[e].paced) continue;
        paced += weights[e];
        diluted += weights[e] /= table->solver.dilution.at[e];
    }
    for (int e = 0; e < table->example_count; e++)
        if (table->examples[e].paced && diluted) weights[e] *= paced / diluted;
}

/* Fills `blend` for a `request`: a value for each axis, in m/s and degrees. */
static inline void bs_blend_at(const bs_table *table, const double *request, bs_blend *blend) {
    double values[BS_MAX_AXES], seconds = 0, total = 0;
    int any_paced = 0;
    memset(blend, 0, sizeof *blend);
    for (int a = 0; a < table->axis_count; a++) {
        const bs_axis *axis = &table->axes[a];
        double value = isfinite(request[a]) ? request[a] : 0;
        if (axis->wraps) value -= 360 * floor((value - (axis->min + axis->max) / 2) / 360 + 0.5);
        values[a] = strncmp(axis->name, "trajectory:", 11) ? bs__clamp(value, axis->min, axis->max) : value;
    }
    if (table->solver.dims) bs__solve(table, values, blend);
    else bs__look_up(table, values, blend);
    for (int e = 0; e < table->example_count; e++) any_paced |= table->examples[e].paced && blend->weights[e];
    for (int e = 0; e < table->example_count; e++) {
        const bs_example *example = &table->examples[e];
        if (any_paced ? !example->paced : example->duration <= 0) continue;
        seconds += blend->weights[e] * example->duration / example->strides;
        total += blend->weights[e];
    }
    blend->stride = total && seconds / total > 0 ? seconds / total : 0;
}

/* ---- Time ---- */

/* Returns the phase `seconds` later. It counts strides in a loop, and stops at 1 in a one-shot. */
static inline double bs_advance(const bs_table *table, const bs_blend *blend, double phase, double seconds) {
    double later = blend->stride ? phase + seconds / blend->stride : phase;
    return table->loop ? later : bs__clamp(later, 0, 1);
}

/* When a clip's event number `k` happens, in laps of the clip. */
static inline double bs__knot(const bs_example *example, int k) {
    return example->phases.at[k % example->phases.count] + k / example->phases.count;
}

/* The weighted mean of when event `k` of `count` happens, as a part of the blend's cycle. */
static inline double bs__shared(const bs_table *table, const bs_blend *blend, int k, int count) {
    double mean = 0, total = 0;
    for (int e = 0; e < table->example_count; e++) {
        const bs_example *example = &table->examples[e];
        if (!example->phases.count || !blend->weights[e]) continue;
        double first = bs__knot(example, 0);
        mean += fabs(blend->weights[e]) * (bs__knot(example, k) - first) / (bs__knot(example, count) - first);
        total += fabs(blend->weights[e]);
    }
    return mean / total;
}

/* Writes the time, in seconds, at which to sample each example's clip. Idles follow the `clock` instead. */
static inline void bs_times(const bs_table *table, const bs_blend *blend, double phase, double clock, double *times) {
    int strides = 1, most = 1, events = 0;
    double lead = 0, total = 0;
    for (int e = 0; e < table->example_count; e++) {
        const bs_example *example = &table->examples[e];
        if (!blend->weights[e]) continue;
        for (int one = strides; strides <= 6 && strides % example->strides;) strides += one;
        if (example->strides > most) most = example->strides;
        if (!example->phases.count) continue;
        events = example->phases.count / example->strides;
        lead += fabs(blend->weights[e]) * example->lead, total += fabs(blend->weights[e]);
    }
    if (strides > 6) strides = most;
    if (!table->loop) phase = bs__clamp(phase, 0, 1);

    /* Each clip is warped so that its events, such as touchdowns, fall on the weighted mean of them all. */
    int count = strides * events, piece = 0, pieces[3] = {0};
    double cycles = count ? (phase - lead / total) / strides : 0, laps = floor(cycles), widths[3] = {0}, t = 0;
    while (piece < count - 1 && bs__shared(table, blend, piece + 1, count) <= cycles - laps) piece++;
    for (int n = 0; count && n < 3; n++) {
        pieces[n] = (piece + count + n - 1) % count;
        widths[n] = bs__shared(table, blend, pieces[n] + 1, count) - bs__shared(table, blend, pieces[n], count);
    }
    if (count) t = (cycles - laps - bs__shared(table, blend, piece, count)) / widths[1];

    for (int e = 0; e < table->example_count; e++) {
        const bs_example *example = &table->examples[e];
        double part = example->paced || !table->loop ? phase / example->strides : example->duration ? clock / example->duration : 0;
        if (example->phases.count && blend->weights[e]) {
            double slowness[3], rise = bs__knot(example, piece + 1) - bs__knot(example, piece);
            for (int n = 0; n < 3; n++) slowness[n] = widths[n] / (bs__knot(example, pieces[n] + 1) - bs__knot(example, pieces[n]));
            double leaving = 2 * widths[1] / (slowness[0] + slowness[1]) - rise;
            double arriving = 2 * widths[1] / (slowness[1] + slowness[2]) - rise;
            part = bs__knot(example, piece) + t * rise + t * (1 - t) * ((1 - t) * leaving - t * arriving) +
                   laps * (bs__knot(example, count) - bs__knot(example, 0));
        }
        times[e] = (table->loop ? part - floor(part) : bs__clamp(part, 0, 1)) * example->length;
    }
}

/* ---- Events and curves ---- */

/* Returns `age`, whole laps more or less, as near as it gets `to` another. */
static inline double bs__near(const bs_table *table, double age, double to, double lap) {
    return table->loop && lap ? age - lap * floor((age - to) / lap + 0.5) : age;
}

static inline double bs__lap(const bs_example *example, int paced) { return paced ? example->strides : example->duration; }

/* How long ago a clip that is at `time` had its event `k`. */
static inline double bs__age(const bs_example *example, int k, double time, int paced) {
    return (time - example->events[k].time) / fmax(example->length, 1e-9) * bs__lap(example, paced);
}

/* Whether the event `name` has just happened among the gaits, or else the idles. */
static inline int bs__fires(const bs_table *table, const bs_blend *blend, const double *times, int name, int paced, double before, bs_memory *memory) {
    double having[BS_MAX_EXAMPLES], weight = 0, heaviest = 0;
    int leader = 0, fires = 0;
    for (int e = 0; e < table->example_count; e++) {
        const bs_example *example = &table->examples[e];
        int belongs = (example->paced || !table->loop) == paced;
        having[e] = 0;
        for (int k = 0; belongs && k < example->event_count; k++)
            if (example->events[k].name == name) having[e] = fmax(blend->weights[e], 0);
        if (belongs || !paced) heaviest = fmax(heaviest, blend->weights[e]);
        if (having[e] > having[leader]) leader = e;
        weight += having[e];
    }
    /* It plays if the clips that have it weigh half as much as the heaviest one, and a tenth of the whole. */
    if (!(weight >= fmax(0.5 * heaviest, 0.1))) return 0;
    const bs_example *own = &table->examples[leader];
    for (int k = 0; k < own->event_count; k++) {
        if (own->events[k].name != name) continue;
        double length = bs__lap(own, paced), gap = length, one = bs__age(own, k, times[leader], paced), age = 0;
        for (int j = 0; j < own->event_count; j++) {
            double apart = bs__age(own, j, times[leader], paced) - one;
            if (own->events[j].name == name) gap = fmin(gap, apart > 0 ? apart : apart + length);
        }
        double led = bs__near(table, one, (length - gap) / 2, length);
        for (int e = 0; e < table->example_count; e++) {
            const bs_example *example = &table->examples[e];
            double nearest = INFINITY;
            for (int j = 0; having[e] && j < example->event_count; j++) {
                double offset = bs__near(table, bs__age(example, j, times[e], paced), led, bs__lap(example, paced)) - led;
                if (example->events[j].name == name && fabs(offset) < fabs(nearest)) nearest = offset;
            }
            if (having[e]) age += having[e] * (led + nearest) / weight;
        }
        /* A change of request may move an event a little into the past. */
        double moment = memory->now[paced] - age;
        int is_due = age >= -1e-6 && moment >= fmax(before - 0.25 * gap, memory->began[paced] - 1e-6);
        if (is_due && moment > memory->last[paced][name] + gap / 2) memory->last[paced][name] = moment, fires = 1;
    }
    return fires;
}

/* Writes to `fired`, which has room for BS_MAX_EVENTS, the names of the footsteps and markers that have happened since
 * the last call, each once however many clips have it. Returns their number. A phase or a clock that goes back starts anew. */
static inline int bs_events(const bs_table *table, const bs_blend *blend, double phase, double clock, bs_memory *memory, const char **fired) {
    double times[BS_MAX_EXAMPLES];
    int count = 0;
    if (!memory->has_begun || clock < memory->now[0] || phase < memory->now[1]) {
        memory->has_begun = 1, memory->now[0] = memory->began[0] = clock, memory->now[1] = memory->began[1] = phase;
        for (int name = 0; name < BS_MAX_EVENTS; name++) memory->last[0][name] = memory->last[1][name] = -INFINITY;
    }
    double before[2] = {memory->now[0], memory->now[1]};
    memory->now[0] = clock, memory->now[1] = phase;
    bs_times(table, blend, phase, clock, times);
    for (int name = 0; name < table->event_name_count; name++) {
        int fires = 0;
        for (int paced = 0; paced < 2; paced++) fires |= bs__fires(table, blend, times, name, paced, before[paced], memory);
        if (fires) fired[count++] = table->event_names[name];
    }
    return count;
}

/* Returns the blended value of a curve, such as "contact_l", when the clips are at `times`. */
static inline double bs_curve_at(const bs_table *table, const bs_blend *blend, const double *times, const char *name) {
    double total = 0;
    for (int e = 0; e < table->example_count; e++) {
        const bs_example *example = &table->examples[e];
        for (int c = 0; blend->weights[e] && c < example->curve_count; c++) {
            bs_numbers own = example->curves[c].values;
            if (!own.count || strcmp(example->curves[c].name, name)) continue;
            double place = bs__clamp(times[e] / fmax(example->length, 1e-9), 0, 1) * (own.count - 1), low = own.at[(int)place];
            total += blend->weights[e] * (low + (own.at[(int)ceil(place)] - low) * (place - floor(place)));
        }
    }
    return total;
}

#endif
