// Drives headless Chromium for tests/browser.py: each line in is a method of Playwright's page, and each line out its result.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const browser = await chromium.launch({
  executablePath: process.argv[2],
  args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"],
});
let [page, problems, served] = [null, [], []];

const own = {
  /** Unless it is `live`, the page gets no frames but those that the test steps and draws. */
  async open(url, live, width, height, cdn, hasTouch) {
    await page?.close();
    [page, problems, served] = [await browser.newPage({ viewport: { width, height }, hasTouch }), [], []];
    page.setDefaultTimeout(120_000);
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.message));
    await page.route((asked) => !/^(blob|data):/.test(asked.href) && !asked.href.startsWith(new URL(".", url).href), (route) => {
      const asked = route.request().url();
      if (!cdn || !asked.startsWith(cdn.url)) return problems.push(asked), route.abort();
      const name = asked.slice(cdn.url.length);
      served.push(name);
      const body = readFileSync(`${cdn.folder}/${name}`, "utf8") + (name === cdn.altered ? "// altered" : "");
      return route.fulfill({ body, contentType: "text/javascript", headers: { "access-control-allow-origin": "*" } });
    });
    await page.addInitScript((live) => {
      window.gamepad = { mapping: "standard", axes: [0, 0, 0, 0], buttons: Array.from({ length: 17 }, () => ({ value: 0 })) };
      navigator.getGamepads = () => [null, window.gamepad];
      if (!live) window.requestAnimationFrame = () => 0;
    }, live);
    await page.goto(url);
    await own.until("window.blendspace || !document.getElementById('message').textContent.startsWith('Loading')");
  },
  until: async (test) => void (await page.waitForFunction(test, null, { polling: 50 })),
  /** Drags a finger through the (x, y) `points`. */
  async swipe(points) {
    const session = await page.context().newCDPSession(page);
    for (const [index, [x, y]] of points.entries()) {
      await session.send("Input.dispatchTouchEvent", { type: index ? "touchMove" : "touchStart", touchPoints: [{ x, y }] });
    }
    await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  },
  problems: () => problems,
  served: () => served,
  picture: async (path) => void (await page.screenshot({ path })),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...values] = JSON.parse(line);
  const [device, method] = name.includes(".") ? name.split(".") : [null, name];
  const owner = device ? page[device] : name in own ? own : page;
  try {
    console.log(JSON.stringify({ value: (await owner[method](...values)) ?? null }));
  } catch (error) {
    console.log(JSON.stringify({ error: `${error.message}\n${problems.join("\n")}` }));
  }
}
await browser.close();
