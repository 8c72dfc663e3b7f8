/* Poses a crowd: samples and blends clips, runs forward kinematics, and makes the skinning matrices. See docs/engines.md.
 *
 * Compile it twice, as GLSL 4.30 compute shaders: with BLEND defined, and without. Dispatch each for every joint (x) of
 * every figure (y), with a barrier between them. Rotations are xyzw, and times are fractional frames.
 *
 * SPDX-License-Identifier: MIT
 */
layout(local_size_x = 16, local_size_y = 4) in;
/* RGBA32F tables, whose texels are counted row by row. */
uniform sampler2D joints;  /* 4 for each: the three rows of its inverse bind matrix, then (parent or -1) */
uniform sampler2D poses;   /* 3 for each joint of each frame: location, rotation and scale in its parent's frame */
uniform sampler2D figures; /* 2 for each: (first track, tracks, last key, loops), (cycles a stride, cycles a second) */
uniform sampler2D tracks;  /* 1 for each clip of each figure: (first frame in poses, last frame, first key in keys) */
uniform sampler2D keys;    /* evenly spaced over a figure's cycle: (time in the clip, weight) */
/* These two have a row for each figure, with the three rows of a matrix for each joint. */
uniform sampler2D locals;  /* the result of BLEND */
layout(rgba32f) writeonly uniform image2D result;
uniform ivec2 counts;      /* joints, figures */
uniform vec2 clock;        /* strides, seconds */
/* End of the declarations. */

#define FETCH(table, index) texelFetch(table, ivec2((index) % textureSize(table, 0).x, (index) / textureSize(table, 0).x), 0)

#ifdef BLEND

struct JointSample {
  vec3 location;
  vec4 rotation;
  vec3 scale;
  float weight;
};

/* One clip's part in a joint, at a fractional key of the figure's cycle. */
JointSample sample_track(int index, float key, int last_key, int joint)
{
  ivec4 track = ivec4(FETCH(tracks, index));
  int key_before = track.z + int(key);
  int key_after = track.z + min(int(key) + 1, last_key);
  vec4 now = mix(FETCH(keys, key_before), FETCH(keys, key_after), fract(key));

  /* Past its end a clip goes round again. A lap holds its last frame. */
  float lap = max(float(track.y), 1.0);
  float laps = abs(now.x) < 1e-4 ? 0.0 : ceil(now.x / lap - 1e-5) - 1.0;
  float time = clamp(now.x - laps * lap, 0.0, float(track.y));
  int before = 3 * ((track.x + int(time)) * counts.x + joint);
  int after = 3 * ((track.x + min(int(time) + 1, track.y)) * counts.x + joint);

  vec4 first = FETCH(poses, before + 1);
  vec4 second = FETCH(poses, after + 1);
  JointSample part;
  part.location = mix(FETCH(poses, before), FETCH(poses, after), fract(time)).xyz;
  part.rotation = normalize(mix(first, dot(first, second) < 0.0 ? -second : second, fract(time)));
  part.scale = mix(FETCH(poses, before + 2), FETCH(poses, after + 2), fract(time)).xyz;
  part.weight = now.y;
  return part;
}

/* The dominant eigenvector of a sum of rotations' outer products. Each squaring doubles its lead over the others. */
vec4 principal_axis(mat4 spread)
{
  for (int i = 0; i < 10; i++) {
    spread = spread * spread;
    spread = spread * (1.0 / (spread[0][0] + spread[1][1] + spread[2][2] + spread[3][3]));
  }
  int largest = 0;
  for (int i = 1; i < 4; i++) {
    largest = spread[i][i] > spread[largest][largest] ? i : largest;
  }
  return spread[largest];
}

void store(ivec2 id, vec3 location, vec4 q, vec3 scale)
{
  vec3 x = vec3(0.5 - q.y * q.y - q.z * q.z, q.x * q.y - q.w * q.z, q.x * q.z + q.w * q.y);
  vec3 y = vec3(q.x * q.y + q.w * q.z, 0.5 - q.x * q.x - q.z * q.z, q.y * q.z - q.w * q.x);
  vec3 z = vec3(q.x * q.z - q.w * q.y, q.y * q.z + q.w * q.x, 0.5 - q.x * q.x - q.y * q.y);
  imageStore(result, ivec2(3 * id.x, id.y), vec4(2.0 * x * scale, location.x));
  imageStore(result, ivec2(3 * id.x + 1, id.y), vec4(2.0 * y * scale, location.y));
  imageStore(result, ivec2(3 * id.x + 2, id.y), vec4(2.0 * z * scale, location.z));
}

void main()
{
  ivec2 id = ivec2(gl_GlobalInvocationID.xy);
  if (id.x >= counts.x || id.y >= counts.y) {
    return;
  }
  ivec4 figure = ivec4(FETCH(figures, 2 * id.y));
  float cycles = dot(FETCH(figures, 2 * id.y + 1).xy, clock);
  float key = (figure.w != 0 ? fract(cycles) : clamp(cycles, 0.0, 1.0)) * float(figure.z);
  int end = figure.x + figure.y;

  /* Weights sum to one and may be negative. Neither the clips' order nor their quaternions' signs matter. */
  vec3 location = vec3(0.0);
  vec3 scale = vec3(0.0);
  mat4 spread = mat4(0.0);
  for (int track = figure.x; track < end; track++) {
    JointSample part = sample_track(track, key, figure.z, id.x);
    vec4 q = part.rotation;
    location += part.weight * part.location;
    scale += part.weight * part.scale;
    spread += mat4(q * q.x, q * q.y, q * q.z, q * q.w) * abs(part.weight);
  }
  vec4 side = principal_axis(spread);
  vec4 centre = vec4(0.0);
  for (int track = figure.x; track < end; track++) {
    JointSample part = sample_track(track, key, figure.z, id.x);
    centre += abs(part.weight) * (dot(part.rotation, side) < 0.0 ? -part.rotation : part.rotation);
  }
  centre = normalize(centre);

  /* The mean of the arcs from the centre to each rotation, laid flat, and then along that. For two it is slerp. */
  vec4 arc = vec4(0.0);
  for (int track = figure.x; track < end; track++) {
    JointSample part = sample_track(track, key, figure.z, id.x);
    float cosine = dot(part.rotation, centre);
    vec4 away = (part.rotation - cosine * centre) * (cosine < 0.0 ? -1.0 : 1.0);
    float sine = length(away);
    arc += part.weight * away * (sine < 1e-2 ? 1.0 : atan(sine, abs(cosine)) / sine);
  }
  float angle = length(arc);
  store(id, location, normalize(centre * cos(angle) + arc * (angle < 1e-2 ? 1.0 : sin(angle) / angle)), scale);
}

#else

/* Matrices are kept by rows, so here they are transposed, and multiply from the other side. */
mat4 from_rows(vec4 x, vec4 y, vec4 z)
{
  return mat4(x, y, z, vec4(0.0, 0.0, 0.0, 1.0));
}

void main()
{
  ivec2 id = ivec2(gl_GlobalInvocationID.xy);
  if (id.x >= counts.x || id.y >= counts.y) {
    return;
  }
  mat4 skin = from_rows(FETCH(joints, 4 * id.x), FETCH(joints, 4 * id.x + 1), FETCH(joints, 4 * id.x + 2));
  /* Each joint climbs to the root by itself, so none waits for another. */
  for (int joint = id.x; joint >= 0; joint = int(FETCH(joints, 4 * joint + 3).x)) {
    skin = skin * from_rows(texelFetch(locals, ivec2(3 * joint, id.y), 0),
                            texelFetch(locals, ivec2(3 * joint + 1, id.y), 0),
                            texelFetch(locals, ivec2(3 * joint + 2, id.y), 0));
  }
  for (int row = 0; row < 3; row++) {
    imageStore(result, ivec2(3 * id.x + row, id.y), skin[row]);
  }
}

#endif
