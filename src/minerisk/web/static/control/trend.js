// A sensor's trend: small on its tile, and large with pan and zoom. A point is [time, value, isCalibrating].
const SHORTEST_SECONDS = 900;
const FEWEST_POINTS = 60;
const pointsOf = ({ trend, now }) => (now && trend.length ? [...trend, [...now, trend.at(-1)[2]]] : trend);

/** The measured line, which is broken at faults, calibrations and gaps. */
function line(points) {
  const steps = points.slice(1).map(([time], place) => time - points[place][0]).sort((a, b) => a - b);
  const gap = Math.max(120, 2.5 * (steps[steps.length >> 1] ?? 0));
  return points.flatMap(([time, value, isCalibrating], place) => [
    ...(place && time - points[place - 1][0] > gap ? [[time, NaN]] : []),
    [time, isCalibrating ? NaN : (value ?? NaN)],
  ]);
}

/** Two hundred plots of a library would be too slow, so tiles are drawn by hand. */
export function drawSmall(canvas, sensor, { width, height, font }) {
  const scale = devicePixelRatio;
  Object.assign(canvas, { width: width * scale, height: height * scale });
  const all = pointsOf(sensor);
  if (!all.length) return;
  const now = all.at(-1)[0];
  const start = Math.min(now - SHORTEST_SECONDS, (all.at(-FEWEST_POINTS) ?? all[0])[0]);
  const points = all.filter(([time]) => time >= start);
  const measured = line(points);
  const ahead = Math.max(0, ...sensor.forecasts.map(([horizon]) => horizon));
  const levels = [...measured, ...sensor.forecasts].map(([, value]) => value).filter(Number.isFinite);
  if (sensor.limits.length || sensor.top) levels.push(0, sensor.top, ...sensor.limits.map(([level]) => level));
  const [low, high] = levels.length ? [Math.min(...levels), Math.max(...levels)] : [0, 1];
  const span = high - low || 1;
  const x = (time) => ((time - start) / (now + ahead - start)) * (width - 8);
  const y = (value) => height - 2 - ((value - low) / span) * (height - 5);
  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  pen.strokeStyle = pen.fillStyle = sensor.state === "warning" ? "#111" : "#fff";
  pen.font = `${font}px sans-serif`;
  pen.textBaseline = "top";
  pen.lineJoin = pen.lineCap = "round";
  const stroke = (path, thickness, dash = []) => {
    pen.beginPath();
    path.forEach(([time, value], place) => {
      if (Number.isNaN(value)) return;
      if (!place || Number.isNaN(path[place - 1][1])) pen.moveTo(x(time) - 0.1, y(value));
      pen.lineTo(x(time), y(value));
    });
    pen.lineWidth = thickness;
    pen.setLineDash(dash);
    pen.stroke();
  };
  pen.globalAlpha = height > 5 * font ? 0.8 : 0.45;
  for (const [level, text] of sensor.limits) {
    stroke([[start, level], [now + ahead, level]], 1, [6, 5]);
    if (height > 5 * font) pen.fillText(text, 0, y(level) + 3);
  }
  for (const [time, , isCalibrating] of points) if (isCalibrating) pen.fillRect(x(time) - 1, 0, 2, height);
  pen.globalAlpha = 1;
  const thickness = Math.max(1.5, font / 5);
  stroke(measured, thickness);
  for (const [horizon, peak] of sensor.now ? sensor.forecasts : []) {
    stroke([sensor.now, [now + horizon, peak]], thickness, [0.1, 2 * thickness]);
    pen.beginPath();
    pen.setLineDash([]);
    pen.arc(x(now + horizon), y(peak), 4, 0, 2 * Math.PI);
    pen.stroke();
  }
}

let library;
const script = (src) =>
  new Promise((onload, onerror) => document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror })));

/** Gives a function that shows a sensor in the large plot. Bokeh is loaded only now. */
export async function largePlot(element) {
  await (library ??= script("/static/bokeh/bokeh.min.js").then(() => script("/static/bokeh/bokeh-api.min.js")));
  const zoom = new Bokeh.WheelZoomTool();
  const plot = Bokeh.Plotting.figure({
    x_axis_type: "datetime",
    tools: [new Bokeh.PanTool(), zoom],
    toolbar_location: null,
    sizing_mode: "stretch_both",
    context_menu: null,
  });
  plot.toolbar.active_scroll = zoom;
  for (const axis of [plot.below[0], plot.left[0]]) axis.major_label_text_font_size = "16px";
  plot.below[0].formatter.setv({ minutes: "%H:%M", minsec: "%H:%M:%S", seconds: "%H:%M:%S" });
  const layer = (glyph, style) => {
    const source = new Bokeh.ColumnDataSource({ data: { x: [], y: [] } });
    plot[glyph]({ x: { field: "x" }, y: { field: "y" }, source, ...style });
    // Bokeh shows UTC, so times are moved to the local clock.
    const local = (time) => (time - 60 * new Date(time * 1000).getTimezoneOffset()) * 1000;
    return (path) => (source.data = { x: path.map(([time]) => local(time)), y: path.map(([, value]) => value) });
  };
  const limits = layer("line", { line_color: "#b3261e", line_width: 2, line_dash: "dashed" });
  const measured = layer("line", { line_color: "#14304a", line_width: 3 });
  const forecasts = layer("line", { line_color: "#1f66a8", line_width: 3, line_dash: "dotted" });
  const peaks = layer("scatter", { size: 12, line_color: "#1f66a8", line_width: 3, fill_color: null });
  const calibrations = layer("scatter", { marker: "x", size: 10, line_color: "#5a6775" });
  const view = await Bokeh.Plotting.show(plot, element);
  return {
    remove: () => view.remove(),
    show(sensor) {
      const points = pointsOf(sensor);
      if (!points.length) return;
      const now = points.at(-1)[0];
      const ends = sensor.now ? sensor.forecasts.map(([horizon, peak]) => [now + horizon, peak]) : [];
      const end = Math.max(now, ...ends.map(([time]) => time));
      limits(sensor.limits.flatMap(([level]) => [[points[0][0], level], [end, level], [end, NaN]]));
      measured(line(points));
      forecasts(ends.flatMap((peak) => [sensor.now, peak]));
      peaks(ends);
      calibrations(points.filter(([, value, isCalibrating]) => isCalibrating && value !== null));
    },
  };
}
