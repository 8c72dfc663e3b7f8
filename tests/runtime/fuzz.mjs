// fuzz.mjs: plays each table on standard input, one a line, and says "played", "refused" or what went wrong.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const source = readFileSync(new URL("../../runtime/blendspace.js", import.meta.url), "base64");
const { BlendTable } = await import(`data:text/javascript;base64,${source}`);

function play(data) {
  let table;
  try {
    table = new BlendTable(data);
  } catch (error) {
    return error.name === "Error" ? "refused" : String(error);
  }
  for (const part of data.solver_data ? [0.5, 0.77] : [-0.5, 0, 0.31, 0.5, 0.77, 1]) {
    const blend = table.blend(table.axes.map(({ min, max }) => min + part * (max - min)));
    const times = table.times(blend, 2 * part, 5);
    const numbers = [...blend.weights, ...blend.measured, blend.stride, ...times, table.advance(blend, part, 0.1)];
    if (!numbers.every(Number.isFinite)) return `not finite: ${JSON.stringify({ ...blend, times })}`;
    if (blend.weights.length !== table.examples.length || blend.measured.length !== table.axes.length) return "lengths";
    if (Math.abs(blend.weights.reduce((a, b) => a + b) - 1) > 0.02) return `weights ${blend.weights}`;
    if (times.some((time, index) => time < 0 || time > table.examples[index].length)) return `times ${times}`;
  }
  return "played";
}

for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(play(JSON.parse(line)));
  } catch (error) {
    console.log(String(error));
  }
}
