// sweep.mjs TABLE: plays a speed from standard input on each frame, and prints the phase, contact_l and the events.
import { readFileSync } from "node:fs";

const source = readFileSync(new URL("../../runtime/blendspace.js", import.meta.url), "base64");
const { BlendTable } = await import(`data:text/javascript;base64,${source}`);
const [table, memory] = [new BlendTable(JSON.parse(readFileSync(process.argv[2], "utf-8"))), {}];
let [phase, clock] = [0, 0];
for (const speed of readFileSync(0, "utf-8").split("\n").map(Number)) {
  const blend = table.blend({ speed });
  [phase, clock] = [table.advance(blend, phase, 1 / 60), clock + 1 / 60];
  console.log(phase, table.curve(blend, table.times(blend, phase, clock), "contact_l"), ...table.events(blend, phase, clock, memory));
}
