// Joins the controls, the player and the picture. docs/web.md describes what `start` returns.
import { loadCharacter } from "blendspace/web/character.js";
import { Input } from "blendspace/web/input.js";
import { DEGREE } from "blendspace/web/maths.js";
import { Panel, byId } from "blendspace/web/panel.js";
import { Player } from "blendspace/web/player.js";
import { Stage } from "blendspace/web/stage.js";
import { Steering, growsLeft } from "blendspace/web/steering.js";

const LONGEST_FRAME = 0.25; // Seconds. A tab that was hidden carries on from where it was.
const AIMING = 0.2; // Seconds that a stick takes to reach where it is going.

export async function start(space, bytes) {
  const player = new Player(space);
  const character = await loadCharacter(bytes, space);
  const steering = new Steering(player.axes, player.loop);
  const [input, panel] = [new Input(), new Panel(space, player, steering)];
  const pose = () => {
    const [x, y, z, heading] = player.place;
    character.pose(player.blend.weights, player.times, [x, y, z + player.rise, heading], player.start);
  };
  pose();
  // From behind, the stick's left is the screen's. What has no left is better seen from the front.
  const sided = player.axes.some(growsLeft);
  const stage = new Stage(byId("view"), character.bounds(), (sided ? 38 : 125) * DEGREE);
  stage.scene.add(character.object);

  let [gamepad, untilShot] = [false, Infinity];
  const page = {
    player,
    character,
    stage,
    panel,
    paused: false,
    step(seconds) {
      const controls = input.read();
      gamepad = controls.gamepad;
      if (controls.pause) page.paused = !page.paused;
      const view = panel.byCamera ? stage.bearing - player.place[3] : null;
      const asked = steering.steer(controls, player.request, view, seconds);
      player.ask(asked);
      const { turn, pace } = steering;
      if (!player.loop && pace && turn?.name in asked) player.slowFor(turn, pace);
      untilShot = steering.began ? AIMING : untilShot - seconds;
      if (!player.loop && (controls.again || untilShot <= 0)) {
        untilShot = Infinity;
        player.restart();
      }
      if (page.paused) player.scrub();
      else player.advance(seconds * panel.rate);
      stage.follow(player, controls.look, player.loop && !panel.byCamera, seconds);
      pose();
    },
    draw() {
      panel.update(page.paused, gamepad);
      stage.draw(player);
    },
  };
  byId("pause").onclick = () => (page.paused = !page.paused);

  let before;
  requestAnimationFrame(function frame(now) {
    page.step(Math.min((now - (before ?? now)) / 1000, LONGEST_FRAME));
    page.draw();
    before = now;
    requestAnimationFrame(frame);
  });
  return page;
}
