// A map of the space on its two main axes, to drag in.
import { DEGREE } from "blendspace/web/maths.js";
import { growsLeft } from "blendspace/web/steering.js";

const [WIDTH, MARGIN] = [268, 24];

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
      const dot = this.#add("circle", { class: "example", ...this.#point(position) });
      dot.append(this.#add("title", {}, player.table.examples[index].name));
      return dot;
    });
    this.got = this.#add("circle", { class: "got", r: 3 });
    this.asked = this.#add("circle", { class: "asked", r: 7 });

    const drag = (event) => {
      if (!svg.hasPointerCapture(event.pointerId)) return;
      const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
      const example = this.dots.indexOf(event.target);
      player.ask(example >= 0 ? positions[example] : this.#values(at.x, at.y));
    };
    svg.addEventListener("pointerdown", (event) => {
      svg.setPointerCapture(event.pointerId);
      drag(event);
    });
    svg.addEventListener("pointermove", drag);
    svg.addEventListener("pointerup", onRelease);
  }

  update({ request, measured, blend }) {
    if (!this.x) return;
    assign(this.asked, this.#point(request));
    assign(this.got, this.#point(measured));
    blend.weights.forEach((weight, index) =>
      assign(this.dots[index], { r: 3 + 6 * Math.sqrt(Math.abs(weight)), class: Math.abs(weight) >= 0.005 ? "example active" : "example" }),
    );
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
