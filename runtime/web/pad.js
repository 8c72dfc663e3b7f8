// A map of the space on its two main axes, to drag in.
import { DEGREE } from "blendspace/web/maths.js";
import { growsLeft } from "blendspace/web/steering.js";

const [WIDTH, MARGIN] = [268, 24];
const REACH = { mouse: 13, touch: 22 }; // Pixels from an example within which a tap means it.
const SLOP = 6; // Pixels that a tap may move.
const [LETTERS, LETTER] = [14, 5.4]; // The most in a name on the map, and about how wide one is.

export class Pad {
  constructor(svg, player, steering, positions, onRelease) {
    const { angle, left, turn, across, pace, forward, upright } = steering;
    const open = player.axes.filter(({ min, max }) => max > min);
    const y = pace ?? forward ?? upright;
    const x = angle ?? left ?? turn ?? across ?? open.find((axis) => axis !== y);
    [this.x, this.y] = x ? [x, y ?? open.find((axis) => axis !== x)] : [y];
    this.svg = svg;
    if (!this.x) return void (svg.style.display = "none");
    this.polar = Boolean(this.x.wraps && this.y && this.y === pace && this.x.max - this.x.min > 180);
    this.height = this.y ? (this.polar ? 220 : 190) : 60;
    svg.setAttribute("viewBox", `0 0 ${WIDTH} ${this.height}`);
    this.#drawGuides();
    this.dots = positions.map((position, index) => {
      const { name, added } = player.table.examples[index];
      const at = this.#point(position);
      if (added) return { at, name, dot: this.#add("circle", { class: "added", ...at }) };
      const group = this.#add("g", { class: "example", role: "button", tabindex: 0, "aria-label": name });
      const dot = this.#add("circle", { class: "dot", ...at });
      group.append(this.#add("title", {}, name), this.#add("circle", { class: "reach", r: REACH.mouse, ...at }), dot);
      group.onkeydown = (event) => event.key === "Enter" && (player.ask(position), onRelease());
      const letters = [...name];
      const words = letters.length > LETTERS ? `${letters.slice(0, LETTERS - 1).join("")}…` : name;
      const half = LETTER * Math.min(letters.length, LETTERS) / 2;
      const box = { x: Math.min(Math.max(at.cx, half), WIDTH - half), y: at.cy - 9, half };
      return { at, name, dot, box, label: this.#add("text", { class: "name", x: box.x, y: box.y, "text-anchor": "middle" }, words) };
    });
    this.got = this.#add("circle", { class: "got", r: 3 });
    this.asked = this.#add("circle", { class: "asked", r: 7 });

    const place = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const nearest = (event) => {
      const { x, y } = place(event);
      const apart = this.dots.map(({ at, label }) => (label ? Math.hypot(at.cx - x, at.cy - y) * svg.getScreenCTM().a : Infinity));
      return Math.min(...apart) <= (REACH[event.pointerType] ?? REACH.touch) ? apart.indexOf(Math.min(...apart)) : -1;
    };
    let press;
    const choose = (event) => {
      press.dragged ||= Math.hypot(event.clientX - press.x, event.clientY - press.y) > SLOP;
      const example = press.dragged ? -1 : nearest(event);
      player.ask(example >= 0 ? positions[example] : this.#values(place(event).x, place(event).y));
    };
    svg.addEventListener("pointerdown", (event) => {
      svg.setPointerCapture(event.pointerId);
      press = { x: event.clientX, y: event.clientY, dragged: false };
      // A finger may be about to scroll the panel, in which case the browser takes it away.
      if (event.pointerType !== "touch") choose(event);
    });
    svg.addEventListener("pointermove", (event) => {
      this.pointed = nearest(event);
      const sideways = press && Math.abs(event.clientX - press.x) > Math.max(SLOP, Math.abs(event.clientY - press.y));
      if (press && (event.pointerType !== "touch" || press.dragged || sideways)) choose(event);
    });
    svg.addEventListener("pointerup", (event) => {
      if (!press) return;
      choose(event);
      onRelease();
    });
    svg.addEventListener("lostpointercapture", () => (press = undefined));
    svg.addEventListener("pointerleave", () => (this.pointed = -1));
  }

  update({ request, measured, blend }) {
    if (!this.x) return;
    assign(this.asked, this.#point(request));
    assign(this.got, this.#point(measured));
    const weights = blend.weights.map(Math.abs);
    this.dots.forEach(({ dot, label }, index) => {
      dot.setAttribute("r", (label ? 5 : 1.5) + 4 * Math.sqrt(weights[index]));
      dot.classList.toggle("active", weights[index] >= 0.005);
    });
    // Names go to the example that is pointed at, then to the heaviest, then wherever there is room.
    const rank = (index) => (index === this.pointed ? 9 : weights[index]);
    const shown = [];
    for (const index of [...weights.keys()].sort((a, b) => rank(b) - rank(a))) {
      const { label, box } = this.dots[index];
      if (!label) continue;
      const fits = shown.every(({ x, y, half }) => Math.abs(x - box.x) > half + box.half || Math.abs(y - box.y) > 11);
      label.style.display = fits ? "" : "none";
      if (fits) shown.push(box);
    }
  }

  get #radius() {
    return this.height / 2 - 18;
  }

  #point(values) {
    const { x, y, height } = this;
    if (this.polar) {
      const [reach, angle] = [(this.#radius * values[y.name]) / y.max, values[x.name] * DEGREE];
      return { cx: WIDTH / 2 - reach * Math.sin(angle), cy: height / 2 - reach * Math.cos(angle) };
    }
    const part = ({ name, min, max }) => (values[name] - min) / (max - min);
    return {
      cx: MARGIN + (WIDTH - 2 * MARGIN) * (growsLeft(x) ? 1 - part(x) : part(x)),
      cy: y ? height - MARGIN - (height - 2 * MARGIN) * part(y) : height - MARGIN - 12,
    };
  }

  #values(atX, atY) {
    const { x, y, height } = this;
    if (this.polar) {
      const [left, forward] = [WIDTH / 2 - atX, height / 2 - atY];
      return { [x.name]: Math.atan2(left, forward) / DEGREE, [y.name]: (Math.hypot(left, forward) / this.#radius) * y.max };
    }
    const value = ({ name, min, max }, part) => ({ [name]: min + (max - min) * Math.min(Math.max(part, 0), 1) });
    const across = (atX - MARGIN) / (WIDTH - 2 * MARGIN);
    return { ...value(x, growsLeft(x) ? 1 - across : across), ...(y && value(y, (height - MARGIN - atY) / (height - 2 * MARGIN))) };
  }

  #drawGuides() {
    const { x, y, height } = this;
    const text = (words, atX, atY, anchor) => this.#add("text", { x: atX, y: atY, "text-anchor": anchor }, words);
    if (this.polar) {
      for (const part of [0.5, 1]) this.#add("circle", { class: "guide", cx: WIDTH / 2, cy: height / 2, r: part * this.#radius });
      text("Forward", WIDTH / 2, 11, "middle");
      text("Left", 6, height / 2 + 3, "start");
      text("Right", WIDTH - 6, height / 2 + 3, "end");
      return;
    }
    const [top, tall] = y ? [MARGIN, height - 2 * MARGIN] : [height - MARGIN - 12, 0.1];
    this.#add("rect", { class: "guide", x: MARGIN, y: top, width: WIDTH - 2 * MARGIN, height: tall });
    text(growsLeft(x) ? `← ${x.label}` : `${x.label} →`, WIDTH / 2, height - 6, "middle");
    if (y) text(`↑ ${y.label}`, 6, 14, "start");
  }

  #add(tag, attributes, text = "") {
    const node = assign(document.createElementNS(this.svg.namespaceURI, tag), attributes);
    node.textContent = text;
    return this.svg.appendChild(node);
  }
}

function assign(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}
