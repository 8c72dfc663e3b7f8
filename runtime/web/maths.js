export const DEGREE = Math.PI / 180;
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const wrap = (angle, circle = 2 * Math.PI) => angle - circle * Math.round(angle / circle);
/** The part of a gap that closes in `seconds`, whatever the frame rate. */
export const closing = (seconds, halfLife) => 1 - 0.5 ** (seconds / halfLife);

/** Returns `place` after a steady arc. Places are x, y, z and heading; steps are forward, left, up and turn. Z is up. */
export function stepped([x, y, z, heading], [forward, left, up, turn]) {
  const chord = Math.abs(turn) > 1e-9 ? Math.sin(turn / 2) / (turn / 2) : 1;
  const [cos, sin] = [Math.cos(heading + turn / 2) * chord, Math.sin(heading + turn / 2) * chord];
  return [x + cos * forward - sin * left, y + sin * forward + cos * left, z + up, heading + turn];
}

/** Returns the weighted sum of rows of four. */
export function mix(weights, rowOf) {
  const total = [0, 0, 0, 0];
  weights.forEach((weight, index) => weight && rowOf(index).forEach((value, part) => (total[part] += weight * value)));
  return total;
}
