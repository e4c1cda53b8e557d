// The control room's screen. It asks the app for what has changed, four times a second.
import { attempt, send } from "../requests.js";
import { isOn, keepSounding, play, turnOn } from "./sound.js";
import { drawSmall, largePlot } from "./trend.js";

const LOST_MS = 3000;
const TREND_POINTS = 360;
const REDRAW_MS = 2000; // Of each trend on a crowded screen. Numbers and alarms never wait.
const MANY = 24;
const SHIFT_MS = 600; // A click just after the list has moved may be meant for another alarm.
const URGENCY = ["limit", "warning", "fault", "calibrating"];
const find = (selector) => document.querySelector(selector);
const room = find("#room");
const words = Object.fromEntries([...find("#words").children].map((word) => [word.dataset.state, word.textContent]));
const pageTitle = document.title;
const sensors = new Map();
const rows = new Map();
let state = { run: "", version: -1, alarms: [], sound: null };
let [answered, isAsking, refusal, movedAt, detail] = [performance.now(), false, "", 0, null];

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
function mark(element, name, value) {
  if (element.dataset[name] !== String(value)) element.dataset[name] = value;
}
const copy = (template) => find(template).content.firstElementChild.cloneNode(true);

function showStatus() {
  const isLost = performance.now() - answered > LOST_MS;
  const headline = isLost ? refusal || room.dataset.lost : (state.headline ?? find("#headline").textContent);
  mark(room, "state", isLost ? "lost" : (state.state ?? "unsure"));
  mark(room, "current", !isLost && Boolean(state.is_current));
  mark(room, "waiting", isLost || Boolean(state.sound));
  write(find("#headline"), headline);
  write(find("#doubt"), isLost ? "" : (state.doubt ?? ""));
  document.title = `${headline} · ${pageTitle}`;
  [find("#sound-off").hidden, find("#sound-on").hidden] = [isOn(), !isOn()];
  keepSounding(state.sound ?? (isLost ? "fault" : null));
  for (const { tile, state: own } of sensors.values()) {
    // Old numbers must not pass for good ones.
    const shown = room.dataset.current === "true" || URGENCY.slice(0, 3).includes(own) ? own : "unknown";
    if (tile.dataset.state === shown) continue;
    tile.dataset.state = shown;
    tile.style.order = sensors.size > 8 && URGENCY.includes(shown) ? URGENCY.indexOf(shown) - 9 : 0;
    write(tile.querySelector(".word"), words[shown]);
  }
}

function showAlarms() {
  const list = find("#alarms");
  const keys = new Set(state.alarms.map(({ key }) => key));
  for (const [key, row] of rows) if (!keys.has(key)) rows.delete(key) && row.remove();
  state.alarms.forEach((alarm, place) => {
    if (!rows.has(alarm.key)) rows.set(alarm.key, copy("#alarm"));
    const row = rows.get(alarm.key);
    row.waiting = alarm.waiting;
    mark(row, "state", alarm.kind);
    mark(row, "over", alarm.is_over);
    mark(row, "waiting", alarm.waiting.length > 0);
    const texts = { kind: alarm.title, name: alarm.name, text: alarm.text, facts: alarm.facts };
    for (const [part, text] of Object.entries(texts)) write(row.querySelector(`.${part}`), text);
    if (list.children[place] !== row) {
      if (!row.isConnected && list.children[place]) movedAt = performance.now();
      list.insertBefore(row, list.children[place] ?? null);
    }
  });
  find("#acknowledge-all").hidden = state.alarms.filter(({ waiting }) => waiting.length).length < 2;
  mark(room, "alarms", state.alarms.length > 0);
}

const sizes = new ResizeObserver((changes) => {
  for (const { target, contentRect } of changes) {
    const sensor = sensors.get(target.dataset.key);
    const font = 0.85 * parseFloat(getComputedStyle(target).fontSize);
    if (sensor) Object.assign(sensor, { size: { width: contentRect.width, height: contentRect.height, font }, drawn: -Infinity, isChanged: true });
  }
});

function showSensor(news) {
  if (!sensors.has(news.key)) {
    const tile = copy("#tile");
    sensors.set(news.key, { tile, trend: [], drawn: -Infinity });
    tile.dataset.key = tile.querySelector("canvas").dataset.key = news.key;
    sizes.observe(tile.querySelector("canvas"));
    find("#sensors").append(tile);
  }
  const sensor = sensors.get(news.key);
  const earlier = sensor.trend.filter(([time]) => !(time >= news.trend[0]?.[0]));
  if (news.state !== sensor.state) sensor.drawn = -Infinity;
  Object.assign(sensor, news, { trend: [...earlier, ...news.trend].slice(-TREND_POINTS), isChanged: true });
  const texts = { name: news.name, value: news.value, unit: news.unit, remarks: news.remarks.join("\n") };
  for (const [part, text] of Object.entries(texts)) write(sensor.tile.querySelector(`.${part}`), text);
  sensor.tile.title = [news.name, ...news.limits.map(([, text]) => text), ...news.remarks].join("\n");
  if (detail?.key === news.key) showDetail();
}

function drawTrends() {
  const began = performance.now();
  for (const sensor of sensors.values()) {
    const isDue = sensors.size <= MANY || began - sensor.drawn > REDRAW_MS;
    if (!sensor.isChanged || !sensor.size || !isDue) continue;
    drawSmall(sensor.tile.querySelector("canvas"), sensor, sensor.size);
    Object.assign(sensor, { isChanged: false, drawn: began });
    if (performance.now() - began > 30) break; // The others are drawn next time.
  }
}

function showDetail() {
  const sensor = sensors.get(detail.key);
  if (!sensor) return find("#detail").close();
  write(find("#detail h2"), `${sensor.name}: ${sensor.value} ${sensor.unit} · ${words[sensor.state]}`);
  detail.plot?.show(sensor);
}

async function ask() {
  isAsking = true;
  try {
    const address = `${room.dataset.address}/state?run=${state.run}&since=${state.version}`;
    const response = await fetch(address, { signal: AbortSignal.timeout(3 * LOST_MS) });
    const news = await response.json();
    refusal = response.ok ? "" : `${room.dataset.lost} ${news.detail}`;
    if (!response.ok) return;
    if (news.run !== state.run) {
      sensors.clear();
      sizes.disconnect();
      find("#sensors").replaceChildren();
    }
    const hadAlarm = state.sound;
    state = news;
    if (state.sound && state.sound !== hadAlarm) find("#detail").close();
    showAlarms();
    state.sensors.forEach(showSensor);
    mark(room, "size", sensors.size > 60 ? "crowd" : sensors.size > MANY ? "many" : sensors.size > 6 ? "some" : "few");
    write(find("#newest"), state.newest || "—");
    write(find("#problems"), state.problems.join(" "));
    write(find("#notes"), state.notes.join("\n"));
    answered = performance.now(); // Last, so that a screen that cannot draw also counts as lost.
  } catch {
    refusal = "";
  } finally {
    isAsking = false;
    showStatus();
  }
}

function acknowledge(ids) {
  if (performance.now() - movedAt < SHIFT_MS) return;
  const by = find("#operator").value;
  if (!by.trim()) find("#operator").focus();
  attempt(find("#signing"), () => send(`${room.dataset.address}/acknowledge`, { ids, by }));
}

find("#alarms").addEventListener("click", ({ target, detail: clicks }) => {
  if (target.matches("button") && clicks < 2) acknowledge(target.closest("li").waiting);
});
find("#acknowledge-all").addEventListener("click", () => acknowledge(state.alarms.flatMap(({ waiting }) => waiting)));
find("#operator").value = sessionStorage.getItem("operator") ?? "";
find("#operator").addEventListener("input", ({ target }) => sessionStorage.setItem("operator", target.value));
find("#sensors").addEventListener("click", async ({ target }) => {
  const key = target.closest(".tile")?.dataset.key;
  if (key === undefined) return;
  const own = (detail = { key });
  find("#detail").showModal();
  showDetail();
  own.plot = await largePlot(find("#plot"));
  if (detail === own) showDetail();
  else own.plot.remove();
});
find("#detail").addEventListener("close", () => {
  detail?.plot?.remove();
  detail = null;
});
for (const type of ["click", "keydown"]) document.addEventListener(type, turnOn);
find("#sound-off").addEventListener("click", () => turnOn()?.then(() => state.sound || play("warning")));
find("#test-sound").addEventListener("click", () => play("limit"));
find("#full-screen").addEventListener("click", () => (document.fullscreenElement ? document.exitFullscreen() : room.requestFullscreen()));

// Browsers do not put a tab to sleep while it holds a lock, nor a display while it is asked to stay on.
navigator.locks?.request("control-room", { mode: "shared" }, () => new Promise(() => {}));
const stayAwake = () => navigator.wakeLock?.request().catch(() => null);
document.addEventListener("visibilitychange", stayAwake);
stayAwake();

function tick() {
  showStatus();
  if (!isAsking) ask();
  if (!document.hidden) drawTrends();
}
new Worker("/static/control/ticker.js").onmessage = tick;
setInterval(tick, 1000); // In case the worker could not be loaded.
tick();
