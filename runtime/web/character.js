// The character, posed by mixing its clips. three's own mixer cannot take the negative weights of an extrapolation.
import * as THREE from "three";
import { GLTFLoader } from "three/examples/jsm/loaders/GLTFLoader.js";

const OFF_THE_FLOOR = 0.08; // Of the character's size.

export async function loadCharacter(bytes, space) {
  return new Character(await new GLTFLoader().parseAsync(bytes, ""), space);
}

class Character {
  #channels = new Map();
  #home = new THREE.Group();
  #sticks = null;

  constructor({ scene, animations }, space) {
    this.model = scene;
    this.object = new THREE.Group().add(this.#home.add(scene));
    space.table.examples.forEach(({ clip }, example) => {
      for (const track of animations.find(({ name }) => name === clip)?.tracks ?? []) {
        if (!this.#channels.has(track.name)) this.#channels.set(track.name, channelOf(scene, track));
        this.#channels.get(track.name).samplers[example] = track.createInterpolant();
      }
    });
    let hasMesh = false;
    scene.traverse((node) => {
      if (!node.isMesh) return;
      hasMesh = node.castShadow = node.receiveShadow = true;
      node.frustumCulled = false; // Its bounds are those of the rest pose.
      // Without a material, glTF means bare metal, which is black with nothing to reflect.
      if (!node.material.name) node.material.setValues({ color: 0xc9ced6, metalness: 0, roughness: 0.7 });
      node.material.metalness = Math.min(node.material.metalness ?? 0, 0.4);
    });
    if (!hasMesh) this.object.add((this.#sticks = new Sticks(scene, space)));
    if (space.has_feet) this.#stand(space);
  }

  /** Some rigs have their root well above or below their soles. The examples that climb and travel least tell. */
  #stand({ travel, table, size }) {
    const effort = travel.map(({ covered }) => Math.hypot(...covered.at(-1).slice(0, 2), 100 * covered.at(-1)[2]));
    let nearest = Infinity;
    for (const index of [...effort.keys()].sort((a, b) => effort[a] - effort[b]).slice(0, 4)) {
      const soles = [0, 0.33, 0.67].map((part) => {
        const times = effort.map(() => part * table.examples[index].length);
        this.pose(effort.map((_, other) => Number(other === index)), times, [0, 0, 0, 0], travel[index].start);
        return this.bounds().min.y;
      });
      const gap = Math.min(...soles);
      if (Math.abs(gap) < OFF_THE_FLOOR * size) return;
      if (Math.abs(gap) < Math.abs(nearest)) nearest = gap;
    }
    if (Number.isFinite(nearest)) this.#home.position.y = -nearest;
  }

  /** `place` and `start` are x, y, z and heading with Z up: where it is now, and where it stands in its clips. */
  pose(weights, times, place, start) {
    const active = weights.flatMap((weight, index) => (weight ? [index] : [])).sort((a, b) => weights[b] - weights[a]);
    for (const { target, rest, total, turns, samplers } of this.#channels.values()) {
      let heaviest;
      total.fill(0);
      for (const index of active) {
        const values = samplers[index]?.evaluate(times[index]) ?? rest;
        heaviest ??= values;
        const opposed = turns && values[0] * heaviest[0] + values[1] * heaviest[1] + values[2] * heaviest[2] + values[3] * heaviest[3] < 0;
        for (let part = 0; part < total.length; part++) total[part] += (opposed ? -1 : 1) * weights[index] * values[part];
      }
      if (Array.isArray(target)) total.forEach((value, part) => (target[part] = value));
      else target.fromArray(total);
      if (turns) target.normalize();
    }
    this.object.position.set(place[0], place[2], -place[1]);
    this.object.rotation.y = place[3];
    this.#home.rotation.y = -start[3];
    this.model.position.set(-start[0], -start[2], start[1]);
    this.object.updateMatrixWorld();
    this.#sticks?.follow();
  }

  /** Returns its box as posed now. */
  bounds() {
    const box = new THREE.Box3();
    if (!this.#sticks) return box.setFromObject(this.model, true);
    return box.setFromPoints(this.#sticks.tips.map((node) => node.getWorldPosition(new THREE.Vector3())));
  }
}

function channelOf(scene, track) {
  const { nodeName, propertyName } = THREE.PropertyBinding.parseTrackName(track.name);
  const target = THREE.PropertyBinding.findNode(scene, nodeName)[propertyName];
  const rest = Array.isArray(target) ? [...target] : target.toArray();
  return { target, rest, total: [...rest], turns: propertyName === "quaternion", samplers: [] };
}

/** A rig without a mesh: a bone from each joint to its parent. */
class Sticks extends THREE.InstancedMesh {
  constructor(scene, { hips, size, ends }) {
    const nodes = [];
    scene.traverse((node) => nodes.push(node));
    // A file holds no tips, without which there would be no head.
    const lengths = new Map(ends);
    for (const node of nodes.filter(({ userData }) => lengths.has(userData.name))) {
      const tip = new THREE.Object3D().translateY(lengths.get(node.userData.name));
      node.add(tip);
      nodes.push(tip);
    }
    // Lines from the ground to the hips or to IK controls are no part of the body.
    const above = new Set([scene, scene.parent, ...scene.children]);
    nodes.find((node) => node.userData.name === hips && !above.has(node))?.traverseAncestors((node) => above.add(node));
    const tips = nodes.filter((node) => !above.has(node.parent));
    const outline = [[0, 0], [1, 0.15], [0.3, 1], [0, 1]].map((point) => new THREE.Vector2(...point));
    const material = new THREE.MeshStandardMaterial({ color: 0xe4d9c3, roughness: 0.7, flatShading: true });
    super(new THREE.LatheGeometry(outline, 4), material, tips.length);
    Object.assign(this, { tips, size, castShadow: true, frustumCulled: false });
  }

  follow() {
    const [head, span, scale] = [0, 1, 2].map(() => new THREE.Vector3());
    const [turn, bend, matrix] = [new THREE.Quaternion(), new THREE.Quaternion(), new THREE.Matrix4()];
    const inward = this.matrixWorld.clone().invert();
    this.tips.forEach((tip, index) => {
      tip.parent.matrixWorld.decompose(head, turn, scale);
      const length = span.setFromMatrixPosition(tip.matrixWorld).sub(head).length();
      // It rolls with its joint.
      span.applyQuaternion(bend.copy(turn.normalize()).invert()).normalize();
      turn.multiply(bend.setFromUnitVectors(THREE.Object3D.DEFAULT_UP, span));
      const width = Math.min(0.22 * length, 0.028 * this.size);
      this.setMatrixAt(index, matrix.compose(head, turn, scale.set(width, length, width)).premultiply(inward));
    });
    this.instanceMatrix.needsUpdate = true;
  }
}
