// The participants' page. The server decides what comes next; all that is kept here is who the participant is.
// server.py defines TOKEN.
const part = (name) => element.querySelector(`[data-part=${name}]`);
const say = (text) => (part("message").textContent = text);
const videos = [...element.querySelectorAll("video")];
const query = new URLSearchParams(location.search);
const prolific = (name) => (/^[\w-]{1,64}$/.test(query.get(name) ?? "") ? query.get(name) : null); // not a placeholder
const KEY = `reenact-study ${location.pathname}`;
const ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"; // without those that are misread
const asToken = (text) => TOKEN.exec((text ?? "").toUpperCase().replace(/[\s-]/g, ""))?.[0] ?? null;
const PATIENCE_MS = 20_000; // for a first try; each next one gets as much more, so that a slow line gets its clip
const clips = new Map(); // by position: a promise of both sides
let token = null, shownTo = null, trial = null, topic = null, began = 0, open = false;

/** Make a call until the server answers or refuses it. Every call is safe to repeat. */
async function call(name, body) {
  for (let failures = 0; ; failures++) {
    try {
      const url = `${location.pathname.replace(/\/$/, "")}/trial/${name}`;
      const headers = { "Content-Type": "application/json" };
      const signal = AbortSignal.timeout(PATIENCE_MS * (failures + 1));
      const response = await fetch(url, { method: "POST", headers, signal, body: JSON.stringify({ token, ...body }) });
      if (response.ok) {
        const reply = await (name === "clip" ? response.blob() : response.json());
        if (failures) say("");
        return reply;
      }
      if (name === "clip" && response.status === 404) return null;
      if (response.status < 500 && ![408, 429].includes(response.status)) { // those two mean "later"
        say(`The server refused this step (error ${response.status}). Your earlier answers are saved. Reload the page.`);
        return new Promise(() => {}); // nothing that waits for the reply may go on
      }
    } catch {}
    say("The server is not answering. Keep this page open: it goes on trying, and nothing is lost.");
    await new Promise((resolve) => setTimeout(resolve, Math.min(3000, 300 * (failures + 1))));
  }
}

function remember(value) {
  token = value;
  try {
    value ? localStorage.setItem(KEY, value) : localStorage.removeItem(KEY);
  } catch {} // storage is blocked, and the address alone has to do
  history.replaceState(null, "", location.pathname + location.search + (value ? `#${value}` : ""));
}

function remembered() {
  try {
    return asToken(location.hash.slice(1)) ?? asToken(localStorage.getItem(KEY));
  } catch {
    return null;
  }
}

function showPage(name) {
  for (const page of element.querySelectorAll("[data-page]")) page.hidden = page.dataset.page !== name;
  part("elsewhere").hidden = name !== "consent" && name !== "full";
  if (name !== "trial") videos.forEach((video) => video.pause());
}

function write(name, text) {
  const paragraphs = text.trim().split(/\n\s*\n/);
  part(name).replaceChildren(...paragraphs.map((textContent) => Object.assign(document.createElement("p"), { textContent })));
}

function allowAnswers(allowed) {
  open = allowed;
  for (const button of part("scale").children) button.disabled = !allowed;
}

function show(state) {
  trial = state.page === "trial" ? state : null;
  allowAnswers(false);
  part("own").hidden = !state.token;
  part("sure").hidden = true;
  part("leave").hidden = Boolean(prolific("PROLIFIC_PID"));
  if (state.token) {
    remember(state.token);
    part("token").textContent = token.match(/.{4}/g).join("-");
  }
  if (!state.token || state.token !== shownTo) {
    clips.clear(); // they were another slot's
    topic = null;
  }
  shownTo = state.token;
  if (state.page === "consent") {
    write("consent", state.consent);
    for (const name of ["age", "gender"]) {
      part("about").elements[name].replaceChildren(new Option("Prefer not to say", ""), ...state[name].map((o) => new Option(o)));
    }
  } else if (state.page === "done") {
    part("code").textContent = state.code;
    part("link").hidden = !state.link;
    if (state.link) part("link").href = state.link;
  } else if (trial) {
    load(trial.position);
    const lead = trial.position === 1 ? "That was the practice. The study starts now, with" : "The next trials ask";
    const changed = trial.position === 1 || (topic !== null && topic !== trial.topic);
    topic = trial.topic;
    if (!trial.instructions && !changed) return startTrial();
    write("pause", trial.instructions ?? `${lead} this question:\n\n${topic}`);
    showPage("pause");
    return part("go").focus();
  }
  showPage(state.page);
}

/** Both clips, whole, so that they play in step on any connection. */
function load(position) {
  if (!clips.has(position)) clips.set(position, Promise.all(["left", "right"].map((side) => call("clip", { position, side }))));
  return clips.get(position);
}

async function startTrial() {
  const now = trial;
  part("question").textContent = now.question;
  part("left").textContent = now.left;
  part("count").textContent = now.position ? `${now.position} of ${now.total}` : "Practice";
  Object.assign(part("progress"), { max: now.total, value: Math.max(0, now.position - 1) });
  part("scale").replaceChildren(...now.scale.map((label, index) => {
    const button = Object.assign(document.createElement("button"), { disabled: true, onclick: () => answer(index + 1) });
    button.append(Object.assign(document.createElement("b"), { textContent: index + 1 }), ` ${label}`);
    return button;
  }));
  for (const video of videos) {
    URL.revokeObjectURL(video.src);
    video.onended = null;
    video.removeAttribute("src");
    video.load();
  }
  showPage("trial");
  const blobs = await load(now.position);
  clips.delete(now.position);
  if (trial !== now) return;
  if (blobs.includes(null)) return refresh();
  if (now.position < now.total) load(now.position + 1);
  videos.forEach((video, side) => (video.src = URL.createObjectURL(blobs[side])));
  began = 0;
  say("Watch to the end, then answer.");
  for (const video of videos) {
    video.onerror = () => say("This browser cannot play the clip. Please use another, with your resume code.");
    video.onended = () => {
      if (trial !== now || !videos.every((one) => one.ended)) return;
      if (!now.answered) allowAnswers(true), say("");
      play();
    };
  }
  play();
}

async function play() {
  part("play").hidden = true;
  videos.forEach((video) => (video.currentTime = 0));
  try {
    await Promise.all(videos.map((video) => video.play()));
    began ||= performance.now();
  } catch (error) {
    part("play").hidden = error.name !== "NotAllowedError"; // a phone that is saving power wants a tap
  }
}

async function answer(score) {
  if (!open) return;
  allowAnswers(false);
  trial.answered = true;
  show(await call("rate", { position: trial.position, score, response_ms: Math.round(performance.now() - began) }));
}

const refresh = async () => show(await call("state", { prolific_pid: prolific("PROLIFIC_PID") }));

// One clip may start a moment late, or stumble.
setInterval(() => {
  const [left, right] = videos, ahead = right.currentTime - left.currentTime;
  right.playbackRate = left.paused || Math.abs(ahead) < 0.02 ? 1 : ahead > 0 ? 0.9 : 1.1;
}, 100);

// Clips that played while the page was hidden were not watched.
document.addEventListener("visibilitychange", () => {
  if (!trial || element.querySelector("[data-page=trial]").hidden) return;
  document.hidden ? videos.forEach((video) => video.pause()) : play();
});
document.addEventListener("keydown", (event) => {
  if (/^[1-5]$/.test(event.key) && !event.repeat && !event.ctrlKey && !event.metaKey && !event.altKey) answer(+event.key);
});
part("agree").onclick = () => (say(""), showPage("about"));
part("decline").onclick = () => showPage("declined");
part("about").onsubmit = async (event) => {
  event.preventDefault();
  showPage(null);
  // Another tab may have joined meanwhile. A Prolific ID names its own participant, whoever was here before.
  const fresh = Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => ALPHABET[byte % 32]).join("");
  remember(prolific("PROLIFIC_PID") ? fresh : remembered() ?? fresh);
  const { age, gender } = event.target.elements;
  const ids = { prolific_pid: prolific("PROLIFIC_PID"), prolific_study: prolific("STUDY_ID"), prolific_session: prolific("SESSION_ID") };
  show(await call("join", { consent: true, age: age.value || null, gender: gender.value || null, ...ids }));
};
part("resume").onsubmit = async (event) => {
  event.preventDefault();
  token = asToken(event.target.elements.code.value);
  say("");
  await refresh();
  if (!shownTo) say("No participant has that code.");
};
part("go").onclick = startTrial;
part("play").onclick = play;
part("leave").onclick = () => (remember(null), location.reload());
part("withdraw").onclick = () => (part("sure").hidden = !part("sure").hidden);
part("delete").onclick = async () => {
  show(await call("withdraw"));
  remember(null);
  say("");
};
token = remembered();
refresh();
