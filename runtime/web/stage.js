// The ground, the light, the path and the camera.
import * as THREE from "three";
import { DEGREE, clamp, closing, stepped, wrap } from "blendspace/web/maths.js";

const SKY = 0x2b313a;
const LOOK_RATE = 140 * DEGREE; // A second, at full stick.
const PATH_POINTS = 33;

export class Stage {
  /** `box` bounds the character at the origin. `yaw` is the camera's first bearing, in radians left of its heading. */
  constructor(canvas, box, yaw) {
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
    this.renderer.shadowMap.enabled = true;
    this.renderer.toneMapping = THREE.NeutralToneMapping;
    const extent = box.getSize(new THREE.Vector3());
    const size = (this.size = Math.max(extent.y, 0.8 * extent.x, 0.8 * extent.z) || 1);
    this.eyeLevel = box.isEmpty() ? 0 : box.min.y + 0.46 * extent.y;
    this.orbit = { yaw, pitch: 14 * DEGREE, distance: 2.9 * size };
    this.camera = new THREE.PerspectiveCamera(35, 1, 0.05 * size, 80 * size);
    this.focus = [0, 0, 0];
    this.clock = 0;
    this.heading = 0;

    this.sun = new THREE.DirectionalLight(0xfff4e4, 2.2);
    this.sun.castShadow = true;
    this.sun.shadow.mapSize.set(2048, 2048);
    Object.assign(this.sun.shadow, { normalBias: 0.008 * size, radius: 3 });
    Object.assign(this.sun.shadow.camera, { left: -1.6 * size, right: 1.6 * size, top: 1.6 * size, bottom: -1.6 * size, near: size, far: 12 * size });

    // A square is a metre, unless the character is tiny or huge.
    this.cell = 10 ** Math.round(Math.log10(size / 1.2));
    this.ground = makeGround(60 * size, this.cell);
    this.path = makePath();
    this.scene = new THREE.Scene().add(this.sun, this.sun.target, this.ground, this.path);
    this.scene.add(new THREE.HemisphereLight(0xdfe9ff, 0x6b6560, 1.6));
    this.scene.background = new THREE.Color(SKY);
    this.scene.fog = new THREE.Fog(SKY);
    this.#listen(canvas);
  }

  /** The direction in which the camera looks, as a heading. */
  get bearing() {
    return this.heading + this.orbit.yaw;
  }

  /** Moves the camera by the `look` stick and after the player. It swings round with a character that it `chases`. */
  follow(player, look, chases, seconds) {
    this.#turn(look[1] * LOOK_RATE * seconds, -look[0] * LOOK_RATE * seconds * 0.6);
    if (chases) this.heading += closing(seconds, 0.25) * wrap(player.place[3] - this.heading);
    // It moves on at the mean velocity and is only drawn to the root, so that it neither lags nor sways.
    const rate = player.loop ? player.plan.rate.map((value) => value * (player.clock - this.clock)) : [0, 0, 0, 0];
    const ahead = stepped([...this.focus.slice(0, 3), player.place[3] - rate[3]], rate);
    const pull = closing(seconds, player.loop ? 0.3 : 0.08);
    this.focus = ahead.map((value, part) => value + pull * (player.place[part] - value));
    this.clock = player.clock;
  }

  draw(player) {
    const { renderer, camera, size, sun, orbit, scene } = this;
    const { clientWidth: width, clientHeight: height } = renderer.domElement;
    const shape = [width, height, Math.min(devicePixelRatio, 2)];
    if (!width || !height) return;
    if (String(shape) !== this.shape) {
      this.shape = String(shape);
      renderer.setDrawingBufferSize(...shape);
      camera.aspect = width / height;
      camera.zoom = Math.min(1, camera.aspect);
      camera.updateProjectionMatrix();
    }
    const floor = this.#lay(player);
    const target = new THREE.Vector3(this.focus[0], this.focus[2] + this.eyeLevel, -this.focus[1]);
    const from = (bearing, pitch, distance) =>
      new THREE.Vector3().setFromSphericalCoords(distance, Math.PI / 2 - pitch, bearing - Math.PI / 2).add(target);
    camera.position.copy(from(this.bearing, orbit.pitch, orbit.distance));
    camera.position.y = Math.max(camera.position.y, floor(camera.position.x, -camera.position.z) + 0.1 * size);
    camera.lookAt(target);
    sun.position.copy(from(this.bearing - 50 * DEGREE, 52 * DEGREE, 6 * size));
    sun.target.position.copy(target);
    Object.assign(scene.fog, { near: orbit.distance + size, far: orbit.distance + 14 * size });
    renderer.render(scene, camera);
  }

  /** Lays the ground under the character, as steep as it climbs, and its path on that. Returns the height at x, y. */
  #lay(player) {
    const { place, plan, loop } = player;
    const [x, y, z] = [place[0], place[1], loop ? place[2] : 0];
    const [east, north] = stepped([0, 0, 0, place[3]], [plan.rate[0], plan.rate[1], 0, 0]);
    const steep = loop ? plan.rate[2] / Math.max(east ** 2 + north ** 2, (0.05 * this.size) ** 2) : 0;
    const floor = (atX, atY) => z + steep * (east * (atX - x) + north * (atY - y));
    const [gridX, gridY] = [x, y].map((value) => Math.round(value / (2 * this.cell)) * 2 * this.cell);
    this.ground.matrix.set(1, 0, 0, gridX, steep * east, 1, -steep * north, floor(gridX, gridY), 0, 0, 1, -gridY, 0, 0, 0, 1);
    this.ground.matrixWorldNeedsUpdate = true;

    const places = loop
      ? Array.from({ length: PATH_POINTS }, (_, point) => stepped(place, plan.rate.map((value) => (value * point) / (PATH_POINTS - 1))))
      : [[0, 0, 0, 0], ...player.travel.route(player.blend, plan, [0, 0, 0, 0])];
    const corners = this.path.geometry.attributes.position;
    places.forEach(([atX, atY], point) => {
      const [before, after] = [places[Math.max(point - 1, 0)], places[Math.min(point + 1, PATH_POINTS - 1)]];
      const [alongX, alongY] = [after[0] - before[0], after[1] - before[1]];
      const half = (0.012 * this.size) / Math.max(Math.hypot(alongX, alongY), 0.002 * this.size);
      [-half, half].forEach((side, edge) =>
        corners.setXYZ(2 * point + edge, atX - side * alongY, floor(atX, atY) + 0.003 * this.size, -atY - side * alongX),
      );
    });
    corners.needsUpdate = true;
    return floor;
  }

  #turn(yaw, pitch) {
    this.orbit.yaw += yaw;
    this.orbit.pitch = clamp(this.orbit.pitch + pitch, -10 * DEGREE, 85 * DEGREE);
  }

  #listen(canvas) {
    const zoom = (factor) => (this.orbit.distance = clamp(this.orbit.distance * factor, 0.8 * this.size, 14 * this.size));
    const fingers = new Map();
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      fingers.set(event.pointerId, event);
    });
    canvas.addEventListener("lostpointercapture", (event) => fingers.delete(event.pointerId));
    canvas.addEventListener("pointermove", (event) => {
      const last = fingers.get(event.pointerId);
      if (!last) return;
      const other = [...fingers.values()].find((finger) => finger !== last);
      const apart = (finger) => Math.hypot(finger.clientX - other.clientX, finger.clientY - other.clientY) || 1;
      if (other) zoom(apart(last) / apart(event));
      else this.#turn(0.4 * DEGREE * (last.clientX - event.clientX), 0.3 * DEGREE * (event.clientY - last.clientY));
      fingers.set(event.pointerId, event);
    });
    const wheel = (event) => {
      event.preventDefault();
      zoom(1.12 ** clamp(event.deltaY / (event.deltaMode ? 3 : 100), -1, 1));
    };
    canvas.addEventListener("wheel", wheel, { passive: false });
  }
}

function makeGround(width, cell) {
  const pixels = 512;
  const tile = Object.assign(document.createElement("canvas"), { width: pixels, height: pixels });
  const paint = tile.getContext("2d");
  const fill = (colour, ...area) => Object.assign(paint, { fillStyle: colour }).fillRect(...area.map((part) => part * pixels));
  fill("#59616d", 0, 0, 1, 1);
  for (const corner of [0, 0.5]) fill("#525a66", corner, corner, 0.5, 0.5);
  for (const line of [0, 0.5, 1]) {
    fill("#7b8594", line - 0.002, 0, 0.004, 1);
    fill("#7b8594", 0, line - 0.002, 1, 0.004);
  }
  const map = new THREE.CanvasTexture(tile);
  Object.assign(map, { wrapS: THREE.RepeatWrapping, wrapT: THREE.RepeatWrapping, anisotropy: 8, colorSpace: THREE.SRGBColorSpace });
  map.repeat.setScalar(width / (2 * cell));
  const ground = new THREE.Mesh(new THREE.PlaneGeometry(width, width, 8, 8).rotateX(-Math.PI / 2), new THREE.MeshLambertMaterial({ map }));
  return Object.assign(ground, { receiveShadow: true, matrixAutoUpdate: false });
}

function makePath() {
  const material = new THREE.MeshBasicMaterial({ color: 0x6fd6c4, side: THREE.DoubleSide });
  return Object.assign(new THREE.Mesh(new THREE.PlaneGeometry(1, 1, 1, PATH_POINTS - 1), material), { frustumCulled: false });
}
