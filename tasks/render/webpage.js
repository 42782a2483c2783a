// What the player and the study share: reading and drawing the dances that webpage.py packs.
const $ = (selector, within = document) => within.querySelector(selector);
const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
const show = JSON.parse($("#show").textContent), { look } = show, [WIDTH, HEIGHT] = look.canvas;

// The sound is the only clock, so pictures cannot drift from it.
const audio = $("audio");
const soundAt = mp3 => URL.createObjectURL(new Blob([bytes(mp3)], { type: "audio/mpeg" }));
// Pausing before playback has begun rejects its promise, which is no fault.
const play = () => audio.play().catch(() => {});

function bytes(base64) {
  const binary = atob(base64), result = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) result[i] = binary.charCodeAt(i);
  return result;
}

const unpacked = dance => ({ ...dance, points: new Int16Array(bytes(dance.points).buffer), order: bytes(dance.order) });

/** The people of a frame from back to front. Their joints are [x, y], and NaN where unseen. */
function peopleIn({ dancers, points, order }, frame) {
  const value = place => points[place] === look.unseen ? NaN : points[place] / look.stepsAPixel;
  return Array.from(order.subarray(frame * dancers, (frame + 1) * dancers), dancer => {
    const start = (frame * dancers + dancer) * (look.nJoints + 1) * 2;
    const joints = Array.from({ length: look.nJoints + 1 }, (_, i) => [value(start + 2 * i), value(start + 2 * i + 1)]);
    const [size, floor] = joints.pop();
    return { dancer, joints, size, floor };
  });
}

function drawStage(pen, dance, frame, outfits = look.outfits) {
  const room = pen.createLinearGradient(0, 0, 0, HEIGHT), people = peopleIn(dance, frame);
  [0, dance.horizon, dance.horizon, HEIGHT].forEach((stop, i) => room.addColorStop(stop / HEIGHT, look.room[i]));
  pen.fillStyle = room;
  pen.fillRect(0, 0, WIDTH, HEIGHT);

  const { colour, under, drop, radii: [across, down] } = look.shadow;
  pen.fillStyle = colour;
  for (const { joints, size, floor } of people) {
    fillEllipse(pen, [joints[under][0], floor + drop * size], across * size, down * size);
  }
  for (const { dancer, joints, size } of people) {
    for (const part of look.parts) {
      const discs = part.joints.map((joint, i) => [joints[joint][0], joints[joint][1] - part.rise * size, part.radii[i] * size]);
      pen.fillStyle = outfits[dancer][part.shade];
      fillHull(pen, discs.filter(([x]) => !Number.isNaN(x)));
    }
  }
}

/** The convex hull of discs [x, y, radius]: a capsule round every two, and a triangle within every three. */
function fillHull(pen, discs) {
  if (discs.length === 1) fillEllipse(pen, discs[0], discs[0][2]);
  discs.forEach((first, i) => discs.slice(0, i).forEach((second, j) => {
    const normal = Math.atan2(second[1] - first[1], second[0] - first[0]) + Math.PI / 2;
    pen.beginPath();
    pen.arc(...first, normal, normal + Math.PI);
    pen.arc(...second, normal + Math.PI, normal + 2 * Math.PI);
    pen.fill();
    for (const third of discs.slice(0, j)) {
      pen.beginPath();
      for (const [x, y] of [first, second, third]) pen.lineTo(x, y);
      pen.fill();
    }
  }));
}

function fillEllipse(pen, [x, y], across, down = across, angle = 0) {
  pen.beginPath();
  pen.ellipse(x, y, across, down, angle, 0, 2 * Math.PI);
  pen.fill();
}
