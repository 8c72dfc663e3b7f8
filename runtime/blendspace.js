// Plays a Blend Spaces table: weights for a request, and each clip's time for a phase. See docs/engines.md.
// SPDX-License-Identifier: MIT

const FORMAT = "blendspace-table";
const VERSION = 1;
const MOST_STRIDES = 6;
const MOST_AXES = 32;
const TRACE = 1e-4;
// An event plays if the clips that have it weigh this much of the heaviest one, and of the whole.
const [OF_HEAVIEST, OF_ALL] = [0.5, 0.1];
const LATE = 0.25; // Of the time between two events of a name. A change of request may move one into the past.
const DEGREE = Math.PI / 180;

const dot = (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const gcd = (a, b) => (b ? gcd(b, a % b) : a);

export class BlendTable {
  /** `data` is the parsed JSON of `blendspace export --format table`. */
  constructor(data) {
    if (data?.format !== FORMAT) throw new Error("This is not a blend table. Export one with --format table.");
    if (data.version > VERSION) throw new Error(`This table is version ${data.version}. Update blendspace.js.`);
    if (!isWhole(data)) throw new Error("This table is damaged. Export it again.");
    this.data = data;
    this.axes = data.axes;
    this.examples = data.examples.map((example) => ({
      clip: example.action,
      length: example.duration * example.playback_scale,
      sync: null,
      events: [],
      curves: {},
      ...example,
    }));
  }

  /**
   * `request` is a value for each axis, in order or by name, in m/s and degrees. Returns `weights` by example, the
   * seconds that a `stride` lasts, and what the blend `measured` on each axis.
   */
  blend(request) {
    const values = this.axes.map((axis, index) => {
      let value = request[request.length === undefined ? axis.name : index] ?? Number(/facing_forward$/.test(axis.name));
      if (!Number.isFinite(value)) throw new Error(`The request for ${axis.name} is not a number.`);
      if (axis.wraps) value -= 360 * Math.round((value - (axis.min + axis.max) / 2) / 360);
      return axis.name.startsWith("trajectory:") ? value : clamp(value, axis.min, axis.max);
    });
    const { weights, measured } = this.data.solver_data ? this.#solve(values) : this.#lookUp(values);
    const anyPaced = this.examples.some((example, index) => example.paced && weights[index]);
    const pulls = this.examples.map((example, index) => (anyPaced ? example.paced : example.duration > 0) * weights[index]);
    const seconds = dot(pulls, this.examples.map((example) => example.duration / example.strides)) / sum(pulls);
    return { weights, measured, stride: seconds > 0 ? seconds : 0 };
  }

  /** Returns the phase `seconds` later. It counts strides in a loop, and stops at 1 in a one-shot. */
  advance(blend, phase, seconds) {
    const later = blend.stride ? phase + seconds / blend.stride : phase;
    return this.data.loop ? later : clamp(later, 0, 1);
  }

  /** Returns the time, in seconds, at which to sample each example's clip. Idles follow the `clock` instead. */
  times(blend, phase, clock = 0) {
    const { loop } = this.data;
    const active = this.examples.flatMap((example, index) => (blend.weights[index] ? [{ ...example, index }] : []));
    const counts = active.map((example) => example.strides);
    let strides = counts.reduce((a, b) => (a * b) / gcd(a, b), 1);
    if (strides > MOST_STRIDES) strides = Math.max(...counts);

    // Each clip is warped so that its events, such as touchdowns, fall on the weighted mean of them all.
    const synced = active.filter((example) => example.sync);
    const pulls = synced.map((example) => Math.abs(blend.weights[example.index]));
    const knots = synced.map(({ sync: { phases }, strides: own }) =>
      Array.from(
        { length: (strides * phases.length) / own + 1 },
        (_, k) => phases[k % phases.length] + Math.floor(k / phases.length),
      ),
    );
    const shared = knots[0]?.map((_, k) => dot(pulls, knots.map((own) => (own[k] - own[0]) / (own.at(-1) - own[0]))) / sum(pulls));
    const lead = dot(pulls, synced.map((example) => example.sync.lead)) / sum(pulls);

    if (!loop) phase = clamp(phase, 0, 1);
    return this.examples.map((example, index) => {
      const row = synced.findIndex((other) => other.index === index);
      let part = example.paced || !loop ? phase / example.strides : clock / (example.duration || 1);
      if (row >= 0) part = warp((phase - lead) / strides, shared, knots[row]);
      return (loop ? part - Math.floor(part) : clamp(part, 0, 1)) * example.length;
    });
  }

  /**
   * Returns the names of the footsteps and markers that have happened since the last call, each once however many clips
   * have it. `memory` is an object of the caller's, at first empty. A phase or a clock that goes back starts anew.
   */
  events(blend, phase, clock, memory) {
    if (!(phase >= memory.now?.[1] && clock >= memory.now[0])) {
      Object.assign(memory, { now: [clock, phase], began: [clock, phase], last: [new Map(), new Map()] });
    }
    const [times, before, fired, { loop }] = [this.times(blend, phase, clock), memory.now, [], this.data];
    memory.now = [clock, phase];
    const playing = this.examples
      .map((example, index) => ({ ...example, weight: blend.weights[index], time: times[index] }))
      .filter(({ weight }) => weight > 0)
      .sort((a, b) => b.weight - a.weight);
    // Gaits count strides, and idles count seconds.
    for (const paced of [1, 0]) {
      const group = playing.filter((example) => Number(example.paced || !loop) === paced);
      const [now, last] = [memory.now[paced], memory.last[paced]];
      const lap = (example) => (paced ? example.strides : example.duration);
      const ages = (example, name) =>
        example.events.filter((event) => event.name === name).map(({ time }) => ((example.time - time) / (example.length || 1)) * lap(example));
      const near = (age, to, length) => (loop && length ? age - length * Math.round((age - to) / length) : age);
      for (const name of new Set(group.flatMap(({ events }) => events.map((event) => event.name)))) {
        const having = group.filter((example) => ages(example, name).length);
        const weight = sum(having.map((example) => example.weight));
        if (weight < Math.max(OF_HEAVIEST * (paced ? group : playing)[0].weight, OF_ALL)) continue;
        const [own, length] = [ages(having[0], name), lap(having[0])];
        for (const one of own) {
          const gap = Math.min(length, ...own.filter((other) => other > one).map((other) => other - one), Math.min(...own) + length - one || length);
          const led = near(one, (length - gap) / 2, length);
          const nearest = (example) =>
            ages(example, name).map((age) => near(age, led, lap(example))).reduce((a, b) => (Math.abs(b - led) < Math.abs(a - led) ? b : a));
          const age = sum(having.map((example) => example.weight * nearest(example))) / weight;
          const isNew = now - age > (last.get(name) ?? -Infinity) + gap / 2 && now - age >= memory.began[paced] - 1e-6;
          if (age < -1e-6 || age > now - before[paced] + LATE * gap || !isNew) continue;
          last.set(name, now - age);
          fired.push(name);
        }
      }
    }
    return fired;
  }

  /** Returns the blended value of a curve, such as "contact_l", when the clips are at `times`. */
  curve(blend, times, name) {
    const values = this.examples.map(({ curves, length }, index) => {
      const own = Object.hasOwn(curves, name) ? curves[name] : [0];
      const place = clamp(times[index] / (length || 1), 0, 1) * (own.length - 1);
      return own[Math.floor(place)] + (own[Math.ceil(place)] - own[Math.floor(place)]) * (place % 1);
    });
    return dot(values, blend.weights);
  }

  #lookUp(values) {
    const weights = this.examples.map(() => 0);
    const measured = values.map(() => 0);
    const places = this.axes.map(({ min, max, points }, index) =>
      max > min ? ((values[index] - min) / (max - min)) * (points - 1) : 0,
    );
    // An axis with one point has no far side.
    for (let corner = 0; corner < 2 ** this.axes.filter(({ points }) => points > 1).length; corner++) {
      let [share, row, step, bit] = [1, 0, 1, 0];
      this.axes.forEach(({ points }, index) => {
        const first = clamp(Math.floor(places[index]), 0, Math.max(points - 2, 0));
        const far = points > 1 ? (corner >> bit++) & 1 : 0;
        share *= far ? places[index] - first : 1 - places[index] + first;
        row += (first + far) * step;
        step *= points;
      });
      if (share < 1e-9) continue;
      const point = this.data.grid[row];
      for (const [example, weight] of point.weights) weights[example] += share * weight;
      point.measured.forEach((value, index) => (measured[index] += share * value));
    }
    return { weights, measured };
  }

  #solve(values) {
    const solver = this.data.solver_data;
    const goal = embed(this.axes, solver, values).map((value, index) => (value - solver.centre[index]) / solver.radius);
    let asked = goal;
    let found = project(solver, asked);
    for (let round = 0; round < solver.refinements; round++) {
      const reached = mix(solver.points, found);
      asked = asked.map((value, index) => value + goal[index] - reached[index]);
      found = project(solver, asked);
    }
    // A trace of a gait would set the pace of an idle.
    found = found.map((share) => (share < TRACE ? 0 : share)).map((share, _, all) => share / sum(all));
    const shares = this.examples.map(() => 0);
    solver.shares.forEach((pairs, point) => pairs.forEach(([example, part]) => (shares[example] += found[point] * part)));
    const paced = shares.map((share, index) => share * this.examples[index].paced);
    const diluted = paced.map((share, index) => (share ? share / solver.dilution[index] : 0));
    const scale = sum(diluted) ? sum(paced) / sum(diluted) : 0;
    return { weights: shares.map((share, index) => share - paced[index] + diluted[index] * scale), measured: values };
  }
}

/** Whether all that playing relies on is there, so that damage shows as one error and not as NaN in a pose. */
function isWhole({ version, loop, axes, examples, grid, solver_data: solver }) {
  const number = (value) => typeof value === "number" && Math.abs(value) < 1e30;
  const positive = (value) => number(value) && value > 1e-30;
  const seconds = (value) => number(value) && value >= 0;
  const flag = (value) => typeof value === "boolean";
  const whole = (value, low, high) => Number.isInteger(value) && value >= low && value <= high;
  const list = (items, test, length) => Array.isArray(items) && items.length === (length ?? (items.length || 1)) && items.every(test);
  const weights = (pairs) =>
    list(pairs, (pair) => list(pair, number, 2) && whole(pair[0], 0, examples.length - 1)) &&
    Math.abs(sum(pairs.map((pair) => pair[1])) - 1) < 0.01;
  const rising = (phase, k, phases) => number(phase) && Math.abs(phase) < 1e6 && phase < (phases[k + 1] ?? phases[0] + 1);
  const axis = (a) => typeof a?.name === "string" && number(a.min) && number(a.max) && a.min <= a.max && flag(a.wraps);
  const example = (e) =>
    seconds(e?.duration) &&
    (e.length === undefined ? positive(e.playback_scale) : seconds(e.length)) &&
    flag(e.paced) &&
    whole(e.strides, 1, 10000) &&
    (e.events === undefined || list(e.events, (event) => typeof event?.name === "string" && seconds(event.time), e.events?.length)) &&
    (e.curves === undefined || (e.curves !== null && Object.values(e.curves).every((values) => list(values, number)))) &&
    (e.sync == null || (number(e.sync.lead) && list(e.sync.phases, rising) && e.sync.phases.length % e.strides === 0));
  if (!(version === VERSION && flag(loop) && list(axes, axis) && axes.length <= MOST_AXES && list(examples, example))) return false;
  if (new Set(examples.filter((e) => e.sync).map((e) => e.sync.phases.length / e.strides)).size > 1) return false;
  if (!solver) {
    const point = (p) => weights(p?.weights) && list(p.measured, number, axes.length);
    return axes.every((a) => whole(a.points, 1, Infinity)) && list(grid, point, axes.reduce((count, a) => count * a.points, 1));
  }
  const [dims, count] = [axes.length + axes.filter((a) => a.wraps).length, solver.points?.length];
  const modest = (value) => number(value) && Math.abs(value) < 1e12;
  return (
    list(solver.centre, modest, dims) &&
    list(solver.points, (point) => list(point, modest, dims)) &&
    list(solver.inverse, (row) => list(row, modest, count), count) &&
    list(solver.shares, weights, count) &&
    list(solver.spans, positive, axes.length) &&
    list(solver.dilution, (value, index) => (examples[index].paced ? positive(value) : number(value)), examples.length) &&
    whole(solver.pace_axis, -1, axes.length - 1) &&
    whole(solver.refinements, 0, 99) &&
    [solver.radius, solver.stiffness, solver.pace_axis < 0 ? 1 : solver.fastest].every(positive)
  );
}

/** Maps `phase` through the knots `shared` (0 to 1) onto `own`, repeating, with no jump in pace at a knot. */
function warp(phase, shared, own) {
  const count = own.length - 1;
  const laps = Math.floor(phase);
  let piece = 0;
  while (piece < count - 1 && shared[piece + 1] <= phase - laps) piece++;
  const pace = (k) => (own[(k % count) + 1] - own[k % count]) / (shared[(k % count) + 1] - shared[k % count]);
  const [width, rise] = [shared[piece + 1] - shared[piece], own[piece + 1] - own[piece]];
  const [leaving, arriving] = [piece, piece + 1].map((k) => (2 / (1 / pace(k) + 1 / pace(k + count - 1))) * width - rise);
  const t = (phase - laps - shared[piece]) / width;
  return own[piece] + t * rise + t * (1 - t) * ((1 - t) * leaving - t * arriving) + laps * (own[count] - own[0]);
}

/** Returns a request in the coordinates in which motion mixes in straight lines. */
function embed(axes, solver, values) {
  const reach = solver.pace_axis < 0 ? 1 : Math.abs(values[solver.pace_axis]) / solver.fastest;
  const [straight, circle] = [[], []];
  values = [...values];
  let turn = 0;
  axes.forEach(({ name, wraps }, index) => {
    if (/^trajectory:\d_forward$/.test(name)) {
      const [forward, left, facingForward, facingLeft] = values.slice(index, index + 4);
      const facing = Math.atan2(facingLeft, facingForward);
      turn = facing + 2 * Math.PI * Math.round((turn - facing) / (2 * Math.PI));
      const [cos, sin] = [Math.cos(turn / 2), Math.sin(turn / 2)];
      const chord = turn ? Math.max(sin / (turn / 2), 0.2) : 1;
      values.splice(index, 4, (forward * cos + left * sin) / chord, (left * cos - forward * sin) / chord, 0, turn);
    }
    const radius = reach / solver.spans[index];
    if (wraps) circle.push(radius * Math.cos(values[index] * DEGREE), radius * Math.sin(values[index] * DEGREE));
    else straight.push(values[index] * (name === "slope" ? radius : 1 / solver.spans[index]));
  });
  return [...straight, ...circle];
}

const mix = (points, weights) => points[0].map((_, axis) => sum(points.map((point, index) => point[axis] * weights[index])));

/** The `projected` solver, by accelerated gradient steps on its one multiplier for each axis. */
function project({ points, inverse, stiffness }, goal) {
  const apart = points.map((point) => Math.hypot(...point.map((value, axis) => value - goal[axis])));
  const prior = inverse.map((row) => dot(row, apart));
  const softness = stiffness ** -2;
  const step = 1 / (points.length + softness);
  const momentum = (1 - Math.sqrt(softness * step)) / (1 + Math.sqrt(softness * step));
  let [multipliers, ahead] = [goal.map(() => 0), goal.map(() => 0)];
  let weights;
  for (let round = 0; round < 1000; round++) {
    weights = ontoSimplex(points.map((point, index) => prior[index] + dot(point, ahead)));
    const gradient = mix(points, weights).map((value, axis) => value - goal[axis] + softness * ahead[axis]);
    if (dot(gradient, gradient) < 1e-12) break;
    const next = ahead.map((value, axis) => value - step * gradient[axis]);
    ahead = next.map((value, axis) => value + momentum * (value - multipliers[axis]));
    multipliers = next;
  }
  return weights;
}

function ontoSimplex(values) {
  let level = -Infinity;
  for (;;) {
    const above = values.filter((value) => value > level);
    const higher = (sum(above) - 1) / above.length;
    if (!(higher > level)) return values.map((value) => Math.max(value - level, 0));
    level = higher;
  }
}
