// Reads the gamepad and the keyboard as one set of controls.
import { clamp } from "blendspace/web/maths.js";

const DEAD_ZONE = 0.15;
const KEYS = /^(Key[WASDQERFIJKL]|Arrow.*|Shift.*)$/; // By place on the keyboard, whatever its layout.
const BUTTONS = { again: 0, turnLeft: 4, turnRight: 5, sprint: 7, pause: 9, more: 12, less: 13 }; // The standard mapping.

export class Input {
  #down = new Set();
  #tapped = new Set();
  #buttons = {};

  constructor() {
    addEventListener("keydown", (event) => {
      const focused = event.target.tagName;
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      // A control that has the focus keeps the keys that work it.
      if (/^(INPUT|SELECT|BUTTON)$/.test(focused) && /^(Arrow|Space|Enter)/.test(event.code)) return;
      if (KEYS.test(event.code)) this.#down.add(event.code);
      else if (!/^(Space|Enter)$/.test(event.code)) return;
      else if (!event.repeat) this.#tapped.add(event.code);
      event.preventDefault();
    });
    addEventListener("keyup", (event) => this.#down.delete(event.code));
    addEventListener("blur", () => this.#down.clear());
  }

  /** Sticks are [forward, left], no longer than 1. `again` and `pause` are true once for each press. */
  read() {
    const pads = connected();
    const key = (...codes) => Number(codes.some((code) => this.#down.has(code)));
    const button = (name) => Math.max(0, ...pads.map(({ buttons }) => buttons[BUTTONS[name]]?.value || Number(buttons[BUTTONS[name]]?.pressed ?? 0)));
    const stick = (first, keys) => {
      const tilts = pads.map(({ axes }) => live(-(axes[first + 1] ?? 0), -(axes[first] ?? 0)));
      return [live(...keys), ...tilts].reduce((a, b) => (Math.hypot(...b) > Math.hypot(...a) ? b : a));
    };
    const pressed = (name, code) => {
      const was = this.#buttons[name];
      this.#buttons[name] = button(name) > 0.5;
      return this.#tapped.delete(code) || (this.#buttons[name] && !was);
    };
    return {
      move: stick(0, [key("KeyW", "ArrowUp") - key("KeyS", "ArrowDown"), key("KeyA", "ArrowLeft") - key("KeyD", "ArrowRight")]),
      look: stick(2, [key("KeyI") - key("KeyK"), key("KeyJ") - key("KeyL")]),
      sprint: Math.max(button("sprint"), key("ShiftLeft", "ShiftRight")),
      turn: clamp(button("turnLeft") - button("turnRight") + key("KeyQ") - key("KeyE"), -1, 1),
      other: clamp(button("more") - button("less") + key("KeyR") - key("KeyF"), -1, 1),
      again: pressed("again", "Enter"),
      pause: pressed("pause", "Space"),
      gamepad: pads.length > 0,
    };
  }
}

function connected() {
  try {
    const pads = [...(navigator.getGamepads?.() ?? [])].filter(Boolean);
    // Pedals and 3D mice are gamepads too, and their axes do not rest at zero.
    const standard = pads.filter((pad) => pad.mapping === "standard");
    return standard.length ? standard : pads;
  } catch {
    return []; // A frame that the page is embedded in may forbid gamepads.
  }
}

/** Takes off a round dead zone, so that speed rises from zero and the direction is kept. */
function live(forward, left) {
  const length = Math.hypot(forward, left);
  const scale = length > DEAD_ZONE ? Math.min((length - DEAD_ZONE) / (1 - DEAD_ZONE), 1) / length : 0;
  return [forward * scale + 0, left * scale + 0];
}
