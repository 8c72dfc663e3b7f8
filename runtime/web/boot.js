// Starts the modules that the page holds as text. Browsers load no module files from file://, but they do load blobs.
(async () => {
  const message = document.getElementById("message");
  const read = (id) => document.getElementById(id).textContent;
  const space = JSON.parse(read("space"));
  try {
    const importMap = space.three ?? { imports: {} };
    for (const [name, source] of Object.entries(JSON.parse(read("modules")))) {
      importMap.imports[name] = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    }
    const map = Object.assign(document.createElement("script"), { type: "importmap" });
    map.textContent = JSON.stringify(importMap);
    document.head.append(map);

    const text = atob(read("character"));
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    const { start } = await import("blendspace/web/main.js");
    window.blendspace = await start(space, bytes.buffer);
    message.hidden = true;
  } catch (error) {
    let fix = "Export it again, or try a newer browser.";
    if (/webgl/i.test(error.message)) fix = "Turn on graphics acceleration, or try another browser.";
    else if (space.three) fix = `It needs the network, to load three.js from ${new URL(space.three.imports.three).host}. Connect, and reload it.`;
    message.textContent = `This page could not start: ${error.message}\n\n${fix}`;
    throw error;
  }
})();
