// answer.mjs TABLE: answers each line of "phase request..." on standard input with a line of JSON.
import { readFileSync } from "node:fs";

const source = readFileSync(new URL("../../runtime/blendspace.js", import.meta.url), "base64");
const { BlendTable } = await import(`data:text/javascript;base64,${source}`);
try {
  const table = new BlendTable(JSON.parse(readFileSync(process.argv[2], "utf-8")));
  for (const { name } of table.examples) console.log(Buffer.from(name).toString("hex"));
  for (const line of readFileSync(0, "utf-8").split("\n").filter(Boolean)) {
    const [phase, ...request] = line.split(" ").map(Number);
    const blend = table.blend(request);
    console.log(JSON.stringify({ ...blend, later: table.advance(blend, phase, 0.25), times: table.times(blend, phase, 5) }));
  }
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
