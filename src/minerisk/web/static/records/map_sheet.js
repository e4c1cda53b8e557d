// The map's symbols, and the map as one picture with its title and legend.

export const INK = "#1b2733";
export const WORSE = { size: 29, colour: "#a83a00" };
// The shapes are those of the printed page and the DXF layer: fewer corners are worse.
const SHAPES = [
  { marker: "circle", angle: 0, corners: 40, turn: 0 },
  { marker: "hex", angle: 0, corners: 6, turn: Math.PI / 6 },
  { marker: "square", angle: 0, corners: 4, turn: Math.PI / 4 },
  { marker: "square", angle: Math.PI / 4, corners: 4, turn: 0 },
  { marker: "triangle", angle: 0, corners: 3, turn: 0 },
];

export function symbolOf(severity) {
  const shape = SHAPES[Math.round(severity * 4)];
  return { ...shape, size: (10 + 9 * severity) * (shape.marker === "square" ? 0.8 : 1) };
}

/** Draw the symbol of one entry of the legend, at twice its size on the screen. */
export function drawSymbol(key) {
  const pen = key.querySelector("canvas").getContext("2d");
  const { colour, severity } = key.dataset;
  const { corners, turn } = colour ? symbolOf(severity) : SHAPES[0];
  const radius = colour ? 10 + 10 * severity : 22;
  for (let corner = 0; corner < corners; corner++) {
    const angle = turn + (2 * Math.PI * corner) / corners;
    pen.lineTo(26 + radius * Math.sin(angle), 26 - radius * Math.cos(angle));
  }
  pen.closePath();
  Object.assign(pen, { fillStyle: colour ?? "#fff", strokeStyle: colour ? INK : WORSE.colour, lineWidth: colour ? 1.5 : 3 });
  pen.fill();
  pen.stroke();
}

/** `width` is the map's on the screen, in CSS pixels. */
export function sheet(map, width, keys) {
  const [line, margin, scale] = [26, 16, 2];
  const canvas = document.createElement("canvas");
  const pen = canvas.getContext("2d");
  const font = `14px ${getComputedStyle(document.body).fontFamily}`;
  const textOf = (element) => element.textContent.trim().replace(/\s+/g, " ");
  const caption = [...document.querySelectorAll("#caption > p")].map(textOf);
  const [top, height] = [margin + line * caption.length, (map.height * width) / map.width];
  pen.font = font;
  let [x, y] = [margin, top + height + 4];
  const placed = keys.map((key) => {
    const length = line + pen.measureText(textOf(key)).width + 2 * margin;
    if (x > margin && x + length > margin + width) [x, y] = [margin, y + line];
    x += length;
    return [key, x - length, y];
  });
  Object.assign(canvas, { width: scale * (width + 2 * margin), height: scale * (y + line + margin) });
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.scale(scale, scale);
  Object.assign(pen, { font: `bold ${font}`, fillStyle: INK, textBaseline: "middle" });
  caption.forEach((text, row) => pen.fillText(text, margin, margin + line * (row + 0.4), width));
  pen.drawImage(map, margin, top, width, height);
  pen.font = font;
  for (const [key, left, upper] of placed) {
    pen.drawImage(key.querySelector("canvas"), left, upper, line, line);
    pen.fillText(textOf(key), left + line + 2, upper + line / 2, width - line);
  }
  return canvas;
}
