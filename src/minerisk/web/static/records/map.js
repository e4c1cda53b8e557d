// The sites in plan, drawn by BokehJS. The address keeps the view, so reload and Back return to it.
import { send } from "../requests.js";
import { INK, WORSE, drawSymbol, sheet, symbolOf } from "./map_sheet.js";

const MOST_NAMED = 400;
const LETTER = 6.6; // A label's pixels for each letter.
const CLEAR_OF_WORSE = 16; // Pixels between a label and a more dangerous site.
const REACH = 16; // Pixels between a click and the site that it opens.
const element = document.querySelector("#map");
const { base, east, north } = element.dataset;
const sites = JSON.parse(element.dataset.sites);
const all = sites.site.map((_, row) => row); // Worst first.
const column = (values, rows) => rows.map((row) => values[row]);
const plain = (text) => new Bokeh.PlainText({ text });

const [xRange, yRange] = [new Bokeh.Range1d(), new Bokeh.Range1d()];
const zoom = new Bokeh.WheelZoomTool({ zoom_on_axis: false }); // One axis alone would bend the scale.
const plot = Bokeh.Plotting.figure({
  x_range: xRange,
  y_range: yRange,
  tools: [new Bokeh.PanTool(), zoom],
  toolbar_location: null,
  sizing_mode: "stretch_both",
  min_border: 4,
  lod_threshold: 500, // A larger layer is thinned while the map moves.
  context_menu: null,
});
plot.toolbar.active_scroll = zoom;
for (const [axis, label] of [[plot.below[0], east], [plot.left[0], north]]) {
  axis.setv({ axis_label: plain(label), axis_label_text_font_style: "normal", major_label_orientation: "parallel" });
  axis.formatter.use_scientific = false;
  axis.ticker.desired_num_ticks = 4;
}

/** An empty layer of text. It is filled with what is in view. */
function textLayer(style) {
  const source = new Bokeh.ColumnDataSource({ data: { x: [], y: [], text: [] } });
  plot.text({ x: { field: "x" }, y: { field: "y" }, text: { field: "text" }, source, text_font_size: "11px", ...style });
  return source;
}

const plan = await (await send(`${base}/map/plan`, undefined, "GET")).json();
if (plan) {
  const axis = (which) => plan.lines.map((line) => line.filter((_, place) => place % 2 === which));
  plot.multi_line({ xs: axis(0), ys: axis(1), line_color: "#97a4b0" });
}
const planLabels = textLayer({ text_color: "#6b7885" });

const symbols = []; // Each layer's glyph, with its full size.
function drawRows(rows, style) {
  const layer = plot.scatter({ x: column(sites.x, rows), y: column(sites.y, rows), ...style });
  symbols.push([layer.glyph, style.size]);
}
const keys = [...document.querySelectorAll("#legend > span")];
for (const key of keys) drawSymbol(key);
for (const { dataset } of keys.filter((key) => key.dataset.colour).reverse()) {
  const severity = Number(dataset.severity);
  const rows = all.filter((row) => sites.action_grade[row] === dataset.grade && sites.severity[row] === severity);
  const { marker, size, angle } = symbolOf(severity);
  drawRows(rows, { marker, angle, size, fill_color: dataset.colour, line_color: INK, line_width: 0.7 });
}
const ring = { marker: "circle", fill_color: null, line_width: 1.5 };
drawRows(all.filter((row) => sites.direction[row] === "worse"), { ...ring, size: WORSE.size, line_color: WORSE.colour });
const asked = new URLSearchParams(location.hash.slice(1));
const marked = all.filter((row) => sites.site[row] === asked.get("site"));
drawRows(marked, { ...ring, size: 42, line_width: 3, line_color: "#1f66a8" });
const names = textLayer({ text_color: INK, text_align: "center", text_baseline: "top", y_offset: 13, background_fill_color: "#ffffffc0" });

const view = await Bokeh.Plotting.show(plot, element);
await view.ready;
const frame = () => view.frame.bbox;

// A view is its centre, and the grid's units in one pixel. Both axes share that, so the scale is true.
let unitsPerPixel;
const centre = () => [(xRange.start + xRange.end) / 2, (yRange.start + yRange.end) / 2];
function look([x, y], units) {
  const [halfWidth, halfHeight] = [(frame().width * units) / 2, (frame().height * units) / 2];
  unitsPerPixel = units;
  xRange.setv({ start: x - halfWidth, end: x + halfWidth });
  yRange.setv({ start: y - halfHeight, end: y + halfHeight });
}

const extent = (values) => [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
const [[west, eastmost], [south, northmost]] = [extent(sites.x), extent(sites.y)];
const fitted = () => Math.max((eastmost - west) / (frame().width - 70), (northmost - south) / (frame().height - 70)) || 1;
const fit = () => look([(west + eastmost) / 2, (south + northmost) / 2], fitted());

const isInView = ({ x, y }) => x > xRange.start && x < xRange.end && y > yRange.start && y < yRange.end;

/** Fill a layer with the labels that cover neither an earlier one nor any of the `points`.
 * A label also keeps clear of more dangerous sites, so that its grade is never read as theirs. */
function label(source, labels, points = []) {
  const kept = [];
  const pixels = (a, b) => (a - b) / unitsPerPixel;
  const isBeside = (a, b, letters) => Math.abs(pixels(a.x, b.x)) < LETTER * letters;
  const coversLabel = (a, b) => Math.abs(pixels(a.y, b.y)) < 13 && isBeside(a, b, (a.text.length + b.text.length) / 2);
  const coversPoint = (a, b) => {
    const margin = b.severity > a.severity ? CLEAR_OF_WORSE : 0;
    return Math.abs(pixels(a.y, b.y) - 19) < 8 + margin && isBeside(a, b, a.text.length / 2 + margin / LETTER);
  };
  for (const each of labels.length > MOST_NAMED ? [] : labels) {
    if (!kept.some((other) => coversLabel(each, other)) && !points.some((point) => coversPoint(each, point))) kept.push(each);
  }
  source.data = Object.fromEntries(["x", "y", "text"].map((name) => [name, kept.map((each) => each[name])]));
}

/** Crowded symbols are drawn smaller, so that they hide fewer of each other. */
function shrinkIfCrowded(points) {
  const cells = new Set(points.map(({ x, y }) => [x, y].map((own) => Math.floor(own / (40 * unitsPerPixel))).join()));
  const share = Math.max(0.45, Math.min(1, Math.sqrt((2 * cells.size) / points.length) || 1));
  for (const [glyph, size] of symbols) {
    const value = Math.round(size * share);
    if (glyph.size.value !== value) glyph.size = { value }; // Setting it draws the layer again.
  }
}

const siteLabels = [...marked, ...all].map((row) => ({
  x: sites.x[row],
  y: sites.y[row],
  severity: sites.severity[row],
  text: `${sites.site[row].slice(0, 30)} (${sites.action_grade[row]})`,
}));
const extentKey = [west, south].map(Math.round).join("_");
let settling;
function settle() {
  const inView = siteLabels.filter(isInView);
  label(names, inView, inView);
  label(planLabels, plan?.labels.filter(isInView) ?? []);
  shrinkIfCrowded(inView);
  asked.set("view", [...centre(), unitsPerPixel, extentKey].join("~"));
  history.replaceState(null, "", `#${asked}`);
  element.dataset.shown = JSON.stringify([xRange.start, xRange.end, yRange.start, yRange.end, frame().x0, frame().y0, frame().width, frame().height]);
}
let width = frame().width;
for (const range of [xRange, yRange]) {
  range.change.connect(() => {
    if (range === xRange && width === frame().width) unitsPerPixel = (xRange.end - xRange.start) / width;
    clearTimeout(settling);
    settling = setTimeout(settle, 150);
  });
}
for (const side of [plot.properties.inner_width, plot.properties.inner_height]) {
  side.change.connect(() => setTimeout(() => ((width = frame().width), look(centre(), unitsPerPixel))));
}

// A kept view is dropped if the sites have moved since, as they do when X and Y are swapped.
const [keptX, keptY, keptUnits, keptFor] = (asked.get("view") ?? "").split("~");
if (keptFor === extentKey && keptUnits > 0 && Number.isFinite(keptX * keptY)) look([+keptX, +keptY], +keptUnits);
else if (marked.length) look([sites.x[marked[0]], sites.y[marked[0]]], fitted() / Math.max(1.5, Math.sqrt(all.length / 60)));
else fit();
settle();

function nearest({ x, y }) {
  let [found, least] = [undefined, (REACH * unitsPerPixel) ** 2];
  for (const row of all) {
    const squared = (sites.x[row] - x) ** 2 + (sites.y[row] - y) ** 2;
    if (squared < least) [found, least] = [row, squared];
  }
  return found;
}
plot.on_event("tap", (event) => {
  const row = nearest(event);
  if (row === undefined) return;
  settle();
  location.href = `${base}/site?${new URLSearchParams({ id: sites.site[row] })}`;
});
plot.on_event("mousemove", (event) => {
  const row = nearest(event);
  element.title = row === undefined ? "" : [`${sites.site[row]} (${sites.action_grade[row]})`, sites.level[row]].filter(Boolean).join(" · ");
});

element.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
  if (!step) return;
  event.preventDefault();
  look(centre().map((own, axis) => own + 60 * step[axis] * unitsPerPixel), unitsPerPixel);
});
for (const button of document.querySelectorAll("[data-zoom]")) {
  button.addEventListener("click", () => look(centre(), unitsPerPixel * button.dataset.zoom));
}
document.querySelector("#fit").addEventListener("click", fit);

const picture = () => sheet(view.export().canvas, element.clientWidth, keys);
addEventListener("beforeprint", () => document.querySelector("#printed").replaceChildren(picture()));
document.querySelector("#print").addEventListener("click", () => print());
document.querySelector("#image").addEventListener("click", () =>
  picture().toBlob((blob) => {
    const link = { href: URL.createObjectURL(blob), download: element.dataset.name };
    Object.assign(document.createElement("a"), link).click();
  }),
);
