// Turns the controls into a request, whichever axes the space has.
import { DEGREE, clamp, wrap } from "blendspace/web/maths.js";

const CRUISE = 0.5; // Of the range of speeds: what a full stick asks for. The trigger adds the rest.
const HOMING = 0.5; // Seconds in which a character steered by the camera would make up its heading.
const SWEEP = 2; // Seconds for a button to cross an axis.

/** Whether an axis grows to the left, and so is drawn that way. */
export const growsLeft = (axis) => /^(turn_|travel_angle|velocity_left)|^manual:.*(yaw|turn|left)/i.test(axis.name);

export class Steering {
  #moving = false;
  #turning = false;

  constructor(axes, loop) {
    const find = (...names) => axes.find(({ name, min, max }) => names.includes(name) && max > min);
    this.loop = loop;
    this.pace = find("speed", "distance");
    this.forward = find("velocity_forward");
    this.left = find("velocity_left");
    this.angle = find("travel_angle");
    this.turn = find("turn_rate", "turn_angle");
    this.strafes = Boolean(this.angle || this.left);
    const steered = [this.pace, this.forward, this.left, this.angle, this.turn].filter(Boolean);
    const others = axes.filter((axis) => !steered.includes(axis) && axis.max > axis.min);
    this.travels = steered.length > 0;
    if (!this.travels) {
      // An aim space: the stick points into it.
      const upright = others.findIndex(({ name }) => /pitch|slope|up|height/i.test(name));
      [this.upright] = others.splice(upright < 0 ? 1 : upright, 1);
      this.across = others.shift();
    }
    [this.other] = others;
  }

  /** Returns values by axis name. `view` is where the stick's forward lies, in radians left of the character's, or null. */
  steer(controls, request, view, seconds) {
    const values = {};
    const set = (axis, value) => axis && (values[axis.name] = value);
    const push = Math.hypot(...controls.move);
    const angle = wrap(Math.atan2(controls.move[1], controls.move[0]) + (view ?? 0));
    const [forward, left] = [push * Math.cos(angle), push * Math.sin(angle)];
    const effort = CRUISE + (1 - CRUISE) * controls.sprint;

    // Letting go stops a loop. A one-shot keeps what it was last asked for.
    if (push || (this.#moving && this.loop)) {
      // Pulling back, where there is no way to go back, turns on the spot.
      const ahead = this.strafes || !this.loop || view !== null ? 1 : clamp(3 - Math.abs(angle) / (45 * DEGREE), 0, 1);
      if (this.pace) set(this.pace, this.pace.min < 0 ? along(this.pace, forward * effort) : between(this.pace, push * ahead * effort));
      set(this.forward, along(this.forward, forward * effort));
      set(this.left, along(this.left, left * effort));
      if (push) set(this.angle, angle / DEGREE);
      if (this.turn && !this.strafes) {
        if (this.turn.name === "turn_angle") set(this.turn, push && angle / DEGREE);
        else set(this.turn, view === null ? along(this.turn, left) : push && angle / DEGREE / HOMING);
      }
      set(this.across, this.across && along(this.across, growsLeft(this.across) ? left : -left));
      set(this.upright, along(this.upright, forward));
    }
    if (controls.turn || (this.#turning && this.loop)) set(this.turn, along(this.turn, controls.turn));
    if (controls.other && this.other) {
      const { name, min, max } = this.other;
      values[name] = request[name] + (controls.other * (max - min) * seconds) / SWEEP;
    }
    const turning = this.turn ? Math.sign(controls.turn) : 0;
    this.began = (push > 0.5 && !this.pushed) || (turning !== 0 && turning !== this.turned);
    [this.pushed, this.turned] = [push > 0.5, turning];
    [this.#moving, this.#turning] = [push > 0, controls.turn !== 0];
    return values;
  }

  /** Returns [what it does, keys, gamepad] for each control that this space has. */
  help() {
    return [
      [this.travels ? "Move" : "Blend", "W A S D", "left stick"],
      (this.pace || this.forward || this.left) && [this.pace?.name === "distance" ? "Further" : "Sprint", "Shift", "right trigger"],
      this.turn && ["Turn", "Q E", "bumpers"],
      this.other && [this.other.label, "R F", "D-pad"],
      !this.loop && ["Replay", "Enter", "A"],
      ["Camera", "drag, wheel", "right stick"],
      ["Pause", "Space", "Start"],
    ].filter(Boolean);
  }
}

const between = ({ min, max }, part) => min + (max - min) * part;

/** Maps -1 to 1 onto an axis, with zero at rest: at 0 if the axis passes through it, and else in its middle. */
function along(axis, part) {
  if (!axis) return 0;
  const signed = axis.min < 0 && axis.max > 0;
  const rest = signed || !axis.name.startsWith("manual:") ? clamp(0, axis.min, axis.max) : between(axis, 0.5);
  return rest + part * (part > 0 ? axis.max - rest : rest - axis.min);
}
