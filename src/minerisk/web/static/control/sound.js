// Each kind of alarm has its own rhythm. A browser plays nothing until the page has been clicked.
const PATTERNS = {
  limit: { every: 1.2, length: 0.14, pitches: [1320, 990, 1320, 990, 1320, 990] },
  warning: { every: 3, length: 0.3, pitches: [660, 880] },
  fault: { every: 5, length: 0.7, pitches: [392] },
};
const audio = window.AudioContext ? new AudioContext() : null;
let last = { kind: null, time: -Infinity };

export const isOn = () => audio?.state === "running";
export const turnOn = () => audio?.resume();

export function play(kind) {
  const { length, pitches } = PATTERNS[kind];
  pitches.forEach((frequency, place) => {
    const start = audio.currentTime + place * length;
    const tone = new OscillatorNode(audio, { type: "square", frequency });
    tone.connect(new GainNode(audio, { gain: 0.25 })).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.85 * length);
  });
}

/** Call this often, with the most urgent kind that is not acknowledged, or with null. */
export function keepSounding(kind) {
  const time = performance.now() / 1000;
  if (!kind || !isOn()) last = { kind: null, time: -Infinity };
  else if (kind !== last.kind || time - last.time >= PATTERNS[kind].every) {
    last = { kind, time };
    play(kind);
  }
}
