// The readout and its sliders. Users' words only ever go in as text nodes.
import { Pad } from "blendspace/web/pad.js";
import { growsLeft } from "blendspace/web/steering.js";

export const byId = (id) => document.getElementById(id);

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function show(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export class Panel {
  constructor(space, player, steering) {
    Object.assign(this, { player, steering });
    const replay = () => player.loop || player.restart();
    byId("name").textContent = space.table.name;
    this.pad = new Pad(byId("pad"), player, steering, space.positions, replay);
    this.axes = player.axes.map((axis) => {
      const { name, label, unit, min, max } = axis;
      const [asked, got] = ["asked", "got"].map((className) => make("span", { className }));
      const slider = make("input", { type: "range", min, max, step: "any", disabled: !(max > min), dir: growsLeft(axis) ? "rtl" : "ltr" });
      slider.oninput = () => player.ask({ [name]: slider.valueAsNumber });
      slider.onchange = replay;
      const title = make("span", {}, make("bdi", {}, label), " ", make("small", {}, unit.replace("deg", "°")));
      byId("axes").append(make("label", { className: "row" }, title, asked, got, slider));
      return { name, asked, got, slider, digits: max - min > 20 ? 1 : 2 };
    });
    this.examples = player.table.examples.map(({ name, note, tags = [] }) => {
      const [percent, bar] = ["percent", "bar"].map((className) => make("span", { className }));
      const title = make("span", { className: "clip" }, make("bdi", {}, name), ...tags.map((tag) => make("bdi", { className: "tag" }, tag)));
      const row = make("li", {}, title, percent, bar, ...(note ? [make("span", { className: "note", dir: "auto" }, note)] : []));
      byId("weights").append(row);
      return { row, percent, bar };
    });
    byId("again").hidden = player.loop;
    byId("again").onclick = replay;
    byId("relative").hidden = !(player.loop && (steering.strafes || steering.turn));
    // After a click, the arrow keys and Space go back to steering.
    byId("panel").addEventListener("click", (event) => event.detail && event.target.tagName !== "SELECT" && document.activeElement.blur());
    byId("rate").onchange = (event) => event.target.blur();
    byId("panel").hidden = false;
  }

  get rate() {
    return Number(byId("rate").value);
  }

  get byCamera() {
    return byId("relative").control.checked;
  }

  update(paused, gamepad) {
    const { request, measured, blend } = this.player;
    this.pad.update(this.player);
    for (const { name, asked, got, slider, digits } of this.axes) {
      const rounded = (value) => (Number(value.toFixed(digits)) + 0).toFixed(digits);
      show(asked, rounded(request[name]));
      show(got, rounded(measured[name]));
      slider.value = request[name];
    }
    this.examples.forEach(({ row, percent, bar }, index) => {
      const weight = blend.weights[index];
      row.hidden = Math.abs(weight) < 0.005;
      row.className = weight < 0 ? "negative" : "";
      show(percent, `${Math.round(100 * weight)}%`);
      bar.style.width = `${Math.min(100 * Math.abs(weight), 100)}%`;
    });
    show(byId("pause"), paused ? "Play" : "Pause");
    if (gamepad !== this.gamepad) {
      this.gamepad = gamepad;
      const hints = this.steering.help().map(([what, keys, pad]) => make("span", {}, make("b", {}, what), " ", gamepad ? pad : keys));
      byId("help").replaceChildren(...hints, ...(gamepad ? [] : [make("span", {}, "Gamepad: press any button")]));
    }
  }
}
