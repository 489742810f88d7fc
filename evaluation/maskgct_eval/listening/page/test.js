// Shows the trials of trials.js in an order, and on sides, drawn for each rater.
"use strict";

const PARTS = {
  cmos: {
    question: "Which sounds more natural?",
    advice: "Judge how much each sounds like a real person speaking, not whose voice it is.",
    clips: ["A", "B"],
    labels: ["A is much better", "A is better", "A is slightly better", "About the same",
      "B is slightly better", "B is better", "B is much better"],
  },
  smos: {
    question: "How much does the sample sound like the reference speaker?",
    advice: "Judge the voice alone, not the words or the quality of the recording.",
    clips: ["Reference", "Sample"],
    labels: ["1 Not at all", "1.5", "2 A little", "2.5", "3 Fairly", "3.5", "4 Very", "4.5",
      "5 The same person"],
  },
};
const HEARD_SHARE = 0.9;
const STORE = `listening-test-${TEST.id}`;
const byId = (id) => document.getElementById(id);
const players = [...document.querySelectorAll("audio")];

let state = stored(() => JSON.parse(localStorage.getItem(STORE)));

// A browser may forbid storage. The test then works, but does not outlast its tab.
function stored(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

function shuffled(items) {
  return items.map((item) => [Math.random(), item]).sort((a, b) => a[0] - b[0]).map((p) => p[1]);
}

function begin(rater) {
  const order = Object.keys(PARTS)
    .flatMap((kind) => shuffled(TEST.trials.filter((trial) => trial.kind === kind)))
    .map((trial) => (trial.kind === "cmos" ? { ...trial, clips: shuffled(trial.clips) } : trial));
  const sitting = crypto.getRandomValues(new Uint32Array(2)).join("-");
  return { rater, sitting, order, answers: {} };
}

function currentTrial() {
  return state.order.find((trial) => !(trial.id in state.answers));
}

function isHeard(player) {
  let seconds = 0;
  for (let i = 0; i < player.played.length; i++) {
    seconds += player.played.end(i) - player.played.start(i);
  }
  return seconds >= HEARD_SHARE * player.duration;
}

function updateControls() {
  const heard = players.every(isHeard);
  byId("scale").disabled = !heard;
  byId("next").disabled = !heard || !byId("trial").elements.score?.value;
  byId("status").textContent = players.some((player) => player.error)
    ? "A recording did not load. Reload the page; if it came as a zip file, unpack that first."
    : heard ? "" : "Play both recordings to the end.";
}

function showTrial(trial) {
  const part = PARTS[trial.kind];
  const done = Object.keys(state.answers).length;
  byId("progress").value = done / state.order.length;
  byId("place").textContent = `${done + 1} of ${state.order.length}`;
  byId("question").textContent = part.question;
  byId("advice").textContent = part.advice;
  players.forEach((player, side) => {
    player.previousElementSibling.textContent = part.clips[side];
    player.src = `audio/${trial.clips[side]}`;
  });
  byId("scale").replaceChildren(...TEST.scales[trial.kind].map((value, index) => {
    const label = document.createElement("label");
    const input = Object.assign(document.createElement("input"), { type: "radio", name: "score", value });
    label.append(input, part.labels[index]);
    return label;
  }));
  updateControls();
  byId("question").focus();
}

function showEnd() {
  const { rater, sitting, answers } = state;
  const content = JSON.stringify({ format_version: 1, test: TEST.id, sitting, rater, answers }, null, 1);
  byId("download").href = URL.createObjectURL(new Blob([content], { type: "application/json" }));
  byId("download").download = `ratings-${sitting}.json`;
}

function show() {
  stored(() => localStorage.setItem(STORE, JSON.stringify(state)));
  players.forEach((player) => player.pause());
  const trial = state && currentTrial();
  const screen = !state ? "welcome" : trial ? "trial" : "end";
  for (const id of ["welcome", "trial", "end"]) byId(id).hidden = id !== screen;
  if (trial) showTrial(trial);
  if (screen === "end") showEnd();
}

byId("total").textContent = TEST.trials.length;
byId("welcome").addEventListener("submit", (event) => {
  event.preventDefault();
  state = begin(byId("rater").value.trim());
  event.target.reset();
  show();
});
byId("trial").addEventListener("change", updateControls);
byId("trial").addEventListener("submit", (event) => {
  event.preventDefault();
  const trial = currentTrial();
  state.answers[trial.id] = { first: trial.clips[0], score: Number(event.target.elements.score.value) };
  show();
});
byId("again").addEventListener("click", () => {
  if (confirm("This erases your answers from this browser. Have you saved them?")) {
    state = null;
    show();
  }
});
for (const player of players) {
  player.addEventListener("play", () => players.forEach((other) => other === player || other.pause()));
  for (const name of ["timeupdate", "ended", "error"]) player.addEventListener(name, updateControls);
}
show();
