// Starts the modules that the page holds as text. Browsers load no module files from file://, but they do load blobs.
(async () => {
  const message = document.getElementById("message");
  const read = (id) => document.getElementById(id).textContent;
  try {
    const space = JSON.parse(read("space"));
    const imports = { three: "./node_modules/three/build/three.module.js", "three/": "./node_modules/three/" };
    const modules = JSON.parse(read("modules"));
    for (const [name, source] of Object.entries(modules)) {
      imports[name] = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    }
    if ("three/build/three.module.js" in modules) {
      imports.three = imports["three/build/three.module.js"];
    } else if (location.protocol === "file:" || !(await fetch(imports.three, { method: "HEAD" })).ok) {
      message.textContent = space.without_three;
      return;
    }
    const map = Object.assign(document.createElement("script"), { type: "importmap" });
    map.textContent = JSON.stringify({ imports });
    document.head.append(map);

    const text = atob(read("character"));
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    const { start } = await import("blendspace/web/main.js");
    window.blendspace = await start(space, bytes.buffer);
    message.hidden = true;
  } catch (error) {
    const fix = /webgl/i.test(error.message) ? "Turn on graphics acceleration, or try another browser." : "Export it again, or try a newer browser.";
    message.textContent = `This page could not start: ${error.message}\n\n${fix}`;
    throw error;
  }
})();
