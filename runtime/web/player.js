// Plays a space: from a request to weights, clip times and a place on the ground. It needs no browser.
import { BlendTable } from "blendspace/blendspace.js";
import { DEGREE, clamp, closing, mix, stepped, wrap } from "blendspace/web/maths.js";
import { Travel } from "blendspace/web/travel.js";

const EASING = 0.07; // Half-life in seconds, applied twice so that a change starts gently too.
const LONGEST_STEP = 1 / 60;
const CLOSE_BY = 0.2; // Of a cell of the grid.
const SLOWER = 16; // Speeds that are tried for a turn.
const HOLD = 0.7; // Seconds for which a one-shot keeps its last pose.

export class Player {
  constructor(space) {
    this.table = new BlendTable(space.table);
    this.travel = new Travel(this.table, space);
    this.loop = space.table.loop;
    this.axes = space.axes; // What is steered: the table's axes, with a trajectory as a steady arc.
    this.starts = space.travel.map((example) => example.start);
    this.alone = space.alone;
    this.stands = this.axes.some(({ name, min }) => name === "speed" && Math.abs(min) < 0.02);
    this.request = Object.fromEntries(this.axes.map(({ name, value }) => [name, value]));
    this.place = [0, 0, 0, 0];
    this.clock = 0;
    this.restart();
  }

  /** Asks for values by axis name, in m/s and degrees. Other axes stay as they are. */
  ask(values) {
    for (const { name, min, max, wraps } of this.axes) {
      if (!Number.isFinite(values[name])) continue;
      const middle = (min + max) / 2;
      this.request[name] = clamp(wraps && Math.abs(values[name] - middle) > 180.001 ? middle + wrap(values[name] - middle, 360) : values[name], min, max);
    }
  }

  /** Lowers the request on the axis `pace` as far as it takes to deliver that on `turn`: a run may have no sharp turn. */
  slowFor(turn, pace) {
    const column = this.table.axes.findIndex(({ name }) => name === turn.name);
    const paces = Array.from({ length: SLOWER + 1 }, (_, step) => this.request[pace.name] + ((pace.min - this.request[pace.name]) * step) / SLOWER);
    const misses = paces.map((value) => Math.abs(this.table.blend({ ...this.request, [pace.name]: value }).measured[column] - this.request[turn.name]));
    this.request[pace.name] = paces[misses.findIndex((miss) => miss < Math.min(...misses) + 0.1)];
  }

  /** Plays the request from its first frame, with no easing. */
  restart() {
    [this.held, this.leading, this.eased] = [0, 1, 2].map(() => ({ ...this.request }));
    if (!this.loop) this.place = [0, 0, 0, 0];
    this.phase = this.waited = 0;
    this.#solve();
    this.#settle(this.table.times(this.blend, 0, this.clock));
  }

  advance(seconds) {
    const count = Math.ceil(seconds / LONGEST_STEP - 1e-9);
    for (let step = 0; step < count; step++) this.#step(seconds / count);
  }

  /** While paused, a new request shows at once. A one-shot is then where that request would have taken it. */
  scrub() {
    if (this.#follow(Infinity, true) && !this.loop && this.blend.stride) {
      const { phase, clock, waited } = this;
      this.restart();
      this.advance(phase * this.blend.stride);
      Object.assign(this, { phase, clock, waited });
    }
    this.#settle(this.table.times(this.blend, this.phase, this.clock));
  }

  #step(seconds) {
    const still = !this.blend.stride;
    if (this.loop || still) {
      this.#follow(seconds, still || this.lapped);
    } else if (this.phase >= 1) {
      if ((this.waited += seconds) > HOLD) this.restart();
      return;
    }
    const { table, blend, phase, clock } = this;
    this.phase = table.advance(blend, phase, seconds);
    this.clock += seconds;
    this.lapped = Math.floor(this.phase) > Math.floor(phase);
    const times = table.times(blend, this.phase, this.clock);
    const step = this.travel.step(blend, this.plan, table.times(blend, phase, clock), times, seconds);
    if (this.loop) step[2] = this.plan.rate[2] * seconds;
    this.place = stepped(this.place, step);
    this.#settle(times);
  }

  #settle(times) {
    this.times = times;
    this.rise = this.loop ? this.travel.rise(this.blend, times) : 0;
  }

  /** Eases towards the request, and returns whether anything changed. */
  #follow(seconds, unlocked) {
    const part = closing(seconds, EASING);
    const { held, leading, eased } = this;
    const before = [leading, eased].map(velocity);
    const moving = this.axes.filter(({ name, locked }) => {
      if (unlocked || !locked) held[name] = this.request[name];
      return eased[name] !== held[name] || leading[name] !== held[name];
    });
    const gap = ({ name, wraps }, from, to) => (wraps ? wrap(to[name] - from[name], 360) : to[name] - from[name]);
    for (const axis of moving) {
      leading[axis.name] += part * gap(axis, leading, held);
      eased[axis.name] += part * gap(axis, eased, leading);
    }
    // Velocity eases in a straight line, so that setting off backwards does not sweep round through sideways.
    if (this.stands && moving.some(({ wraps }) => wraps)) {
      let goal = velocity(held);
      [leading, eased].forEach((values, stage) => {
        goal = before[stage].map((value, axis) => value + part * (goal[axis] - value));
        values.speed = Math.hypot(...goal);
        values.travel_angle = values.speed > 1e-6 ? Math.atan2(goal[1], goal[0]) / DEGREE : held.travel_angle;
      });
    }
    for (const axis of moving) {
      const left = Math.abs(gap(axis, eased, held)) + Math.abs(gap(axis, leading, held));
      if (left <= 1e-4 * (axis.max - axis.min)) eased[axis.name] = leading[axis.name] = held[axis.name];
    }
    if (moving.length) this.#solve();
    return moving.length > 0;
  }

  #solve() {
    const { table, eased } = this;
    this.blend = this.#sharpened(table.blend({ ...eased, ...arc(eased) }));
    const expected = { ...eased, ...Object.fromEntries(table.axes.map(({ name }, index) => [name, this.blend.measured[index]])) };
    const whole = this.axes.filter((axis) => axis.whole);
    this.plan = this.travel.plan(this.blend, Object.fromEntries(whole.map(({ name }) => [name, expected[name]])));
    this.measured = Object.fromEntries(
      this.axes.map(({ name, whole, wraps }) => {
        const value = (whole ? this.plan.measured[name] : undefined) ?? expected[name];
        return [name, wraps ? this.held[name] + wrap(value - this.held[name], 360) : value];
      }),
    );
    this.start = mix(this.blend.weights, (index) => this.starts[index]);
  }

  /** An example seldom lies on a point of the table's grid. Close by, this leans towards it, so that it plays alone. */
  #sharpened(blend) {
    const { axes, examples, data } = this.table;
    if (data.solver_data) return blend;
    const cells = examples.map(({ position }, index) => {
      const gaps = axes.map(({ name, min, max, points, wraps }, axis) => {
        const gap = this.eased[name] - position[axis];
        return max > min ? ((wraps ? wrap(gap, 360) : gap) * (points - 1)) / (max - min) : 0;
      });
      return this.alone[index] ? Math.hypot(...gaps) : Infinity;
    });
    const index = cells.indexOf(Math.min(...cells));
    const pull = 1 - cells[index] / CLOSE_BY;
    if (pull <= 0) return blend;
    const { duration, strides, paced } = examples[index];
    const stride = paced ? duration / strides : blend.stride; // An idle keeps its own pace.
    const weights = blend.weights.map((weight, other) => weight + pull * (Number(other === index) - weight));
    return { ...blend, weights, stride: blend.stride + pull * (stride - blend.stride) };
  }
}

const velocity = ({ speed = 0, travel_angle = 0 }) => [speed * Math.cos(travel_angle * DEGREE), speed * Math.sin(travel_angle * DEGREE)];

/** Returns the twelve values of a trajectory that keeps a steady speed, turn and direction. */
function arc(request) {
  const rate = [...velocity(request), 0, (request.turn_rate ?? 0) * DEGREE];
  return Object.fromEntries(
    [1, 2, 3].flatMap((third) => {
      const [forward, left, , turn] = stepped([0, 0, 0, 0], rate.map((value) => (value * third) / 3));
      const parts = { forward, left, facing_forward: Math.cos(turn), facing_left: Math.sin(turn) };
      return Object.entries(parts).map(([part, value]) => [`trajectory:${third}_${part}`, value]);
    }),
  );
}
