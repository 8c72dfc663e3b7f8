// Root motion: the clips' own steps, mixed at the times that pose them, so that the feet stay where they land.
import { DEGREE, clamp, mix, stepped, wrap } from "blendspace/web/maths.js";

const SAMPLES = 32;
const STILL = 0.005; // Metres a second.

export class Travel {
  /** `space.travel` holds, for each example, the steps covered at each frame of its clip. */
  constructor(table, space) {
    this.table = table;
    this.loop = table.data.loop;
    this.limits = space.trim;
    this.covered = space.travel.map((example) => example.covered);
    this.keepLength = table.data.keeps_length;
  }

  /** Returns an example's mean step in a second, at its own pace. */
  rateOf(index) {
    const { duration } = this.table.examples[index];
    return this.covered[index].at(-1).map((value) => (duration ? value / duration : 0));
  }

  /** Returns the trim that makes `blend` travel as `goal` says, its mean step in a second, and what that measures. */
  plan(blend, goal) {
    const rateOf = (index) => {
      const { paced, strides, duration } = this.table.examples[index];
      const pace = (paced || !this.loop) && blend.stride ? duration / strides / blend.stride : 1;
      return this.rateOf(index).map((value) => value * pace);
    };
    const raw = mix(blend.weights, rateOf);
    const flat = Math.hypot(raw[0], raw[1]);
    const [length] = mix(blend.weights, (index) => [Math.hypot(...rateOf(index).slice(0, 2))]);
    const stretch = this.keepLength && flat > STILL ? clamp(length / flat, 0, 2) : 1;
    const plan = { stretch, stride: 1, direction: 0, slope: 0, turn_rate: 0, turning: 1 };
    const has = this.#measure(blend, plan, raw);
    const lacks = (name) => (name in goal && name in has ? (goal[name] - has[name]) * DEGREE : 0);
    const limited = (name, value) => clamp(value, -this.limits[name], this.limits[name]);
    if (flat > STILL) {
      const velocity = ({ velocity_forward: forward = 0, velocity_left: left = 0 }) => [left, forward];
      const pace = ["speed", "distance"].find((name) => name in goal && name in has);
      const [wanted, present] = [velocity(goal), velocity(has)].map((pair) =>
        pair.map((value, part) => (["velocity_left", "velocity_forward"][part] in goal ? value : 0)),
      );
      const ratio = pace ? goal[pace] / has[pace] : Math.hypot(...wanted) / Math.hypot(...present);
      const both = "velocity_left" in goal && "velocity_forward" in goal;
      plan.stride += Number.isFinite(ratio) ? limited("stride", ratio - 1) : 0;
      plan.direction = limited("direction", wrap(both ? Math.atan2(...wanted) - Math.atan2(...present) : lacks("travel_angle")));
      plan.slope = limited("slope", lacks("slope"));
    }
    const turn = limited("turn_rate", lacks("turn_rate") || lacks("turn_angle") / (blend.stride || 1));
    // A one-shot turns a little more while it turns, and not as it stands at either end.
    if (!this.loop && Math.abs(raw[3]) > 2 * Math.abs(turn)) plan.turning += turn / raw[3];
    else if (flat > STILL || Math.abs(raw[3]) > DEGREE) plan.turn_rate = turn;
    return { ...plan, rate: trimmed(plan, raw, 1), measured: this.#measure(blend, plan, raw) };
  }

  /** Returns the step between two sets of the clips' times, `seconds` apart. */
  step(blend, plan, before, after, seconds) {
    const raw = mix(blend.weights, (index) => {
      const laps = this.loop ? Math.round((before[index] - after[index]) / (this.table.examples[index].length || 1)) : 0;
      const [from, to, lap] = [this.#at(index, before[index]), this.#at(index, after[index]), this.covered[index].at(-1)];
      return to.map((value, part) => value - from[part] + laps * lap[part]);
    });
    return trimmed(plan, raw, seconds);
  }

  /** Returns how far a loop is above its steady climb. */
  rise(blend, times) {
    return mix(blend.weights, (index) => {
      const part = times[index] / (this.table.examples[index].length || 1);
      return [this.#at(index, times[index])[2] - part * this.covered[index].at(-1)[2]];
    })[0];
  }

  /** Returns the places, from `place`, through which a one-shot passes. */
  route(blend, plan, place) {
    let before = this.table.times(blend, 0);
    return Array.from({ length: SAMPLES }, (_, sample) => {
      const after = this.table.times(blend, (sample + 1) / SAMPLES);
      place = stepped(place, this.step(blend, plan, before, after, blend.stride / SAMPLES));
      before = after;
      return place;
    });
  }

  #measure(blend, plan, raw) {
    const [forward, left, up, turn] = trimmed(plan, raw, 1);
    const values = { turn_rate: turn / DEGREE, velocity_forward: forward, velocity_left: left };
    if (Math.hypot(forward, left) > STILL) {
      values.travel_angle = Math.atan2(left, forward) / DEGREE;
      values.slope = Math.atan2(up, Math.hypot(forward, left)) / DEGREE;
    }
    if (this.loop) return { ...values, speed: Math.hypot(forward, left, up) };
    const end = this.route(blend, plan, [0, 0, 0, 0]).at(-1);
    return { ...values, turn_angle: end[3] / DEGREE, distance: Math.hypot(...end.slice(0, 3)) };
  }

  #at(index, time) {
    const rows = this.covered[index];
    const frame = clamp(time / (this.table.examples[index].length || 1), 0, 1) * (rows.length - 1);
    const [low, high] = [rows[Math.floor(frame)], rows[Math.ceil(frame)]];
    return low.map((value, part) => value + (high[part] - value) * (frame % 1));
  }
}

function trimmed(plan, [forward, left, up, turn], seconds) {
  const scale = plan.stretch * plan.stride;
  const [cos, sin] = [Math.cos(plan.direction) * scale, Math.sin(plan.direction) * scale];
  const climb = Math.tan(plan.slope) * Math.hypot(forward, left) * scale;
  return [cos * forward - sin * left, sin * forward + cos * left, up * plan.stride + climb, turn * plan.turning + plan.turn_rate * seconds];
}
