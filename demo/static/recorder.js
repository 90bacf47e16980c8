// A camera that gives a file. `kind` is "photo", "video" (with sound) or "footage" (with prompts, for training).
const PROMPTS = [
  ["Look at the camera with your face at rest", 4],
  ["Talk: say what you did today", 25],
  ["Smile, then smile with your teeth", 8],
  ["Open wide, and close again", 6],
  ["Blink slowly a few times", 6],
  ["Turn a little to each side, then nod", 12],
];
const [IDLE, READY] = {
  photo: ["Use the camera", "Take the photo"],
  video: ["Record with the camera", "Start recording"],
  footage: ["Record with prompts (one minute)", "Start recording"],
}[kind];
const camera = part("camera");
let tracks = [], recording = null, ticker;
const NOT_IN_FORM = "It is not in the form.";
const LOOK_EVERY_MS = 200, ARRIVES_WITHIN = 25; // looks at the form, which Gradio fills after a call of its own

function show() {
  part("screen").hidden = !tracks.length;
  part("close").hidden = !tracks.length || Boolean(recording); // so that no one press throws a recording away
  part("action").textContent = recording ? "Stop recording" : tracks.length ? READY : IDLE;
  part("action").classList.toggle("primary", tracks.length > 0);
}

async function open() {
  say("");
  const stream = await openCamera(1280, 720);
  if (!stream) return;
  const sound = kind === "video" ? await openMicrophone() : { tracks: [], trouble: "" };
  camera.srcObject = stream;
  tracks = [...stream.getTracks(), ...sound.tracks];
  stream.getVideoTracks()[0].onended = () => (close(), say("The camera was disconnected."));
  say(sound.trouble);
  if (!element.offsetWidth) return close(); // the tab was left while the browser asked
  await camera.play().catch(() => {}); // it is interrupted if the tab is left now
  show();
  element.scrollIntoView({ block: "nearest" });
}

function close() {
  recording?.stop();
  tracks.forEach((track) => track.stop());
  [tracks, recording, camera.srcObject] = [[], null, null];
  clearInterval(ticker);
  part("prompt").textContent = "";
  show();
}

function finish(file) {
  close();
  if (!file) return say(TOO_SHORT);
  handOver(file, intoForm);
}

/** Put an upload in the form. A recording cannot be made again, so the page holds on to it until a job has taken it. */
async function intoForm(path, line) {
  const name = path.split(/[\\/]/).at(-1), pause = () => new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS));
  const listed = () => element.closest(".column").querySelector(`.file-preview a[href$="${name}"]`);
  const taken = () => visit.latest.state.jobs.some(({ files }) => files.includes(path));
  trigger("upload", { path });
  for (let looks = 0; !listed() && !taken(); looks++) {
    if (looks > ARRIVES_WITHIN) throw new Error(NOT_IN_FORM);
    await pause();
  }
  if (kind === "photo") return;
  line.hidden = true;
  while (listed() && !taken()) await pause();
  await visit.refresh();
  await pause(); // a later ask may have taken that one's place
  if (!taken()) throw new Error(NOT_IN_FORM);
}

function prompt(seconds) {
  if (kind !== "footage") return `Recording, ${Math.floor(seconds)} s`;
  for (const [text, length] of PROMPTS) {
    if (seconds < length) return `${text} (${Math.ceil(length - seconds)})`;
    seconds -= length;
  }
  close();
  return "";
}

async function capture() {
  if (kind === "photo") {
    const canvas = make("canvas", { width: camera.videoWidth, height: camera.videoHeight });
    canvas.getContext("2d").drawImage(camera, 0, 0);
    const blob = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.95));
    return finish(new File([blob], `${timed("photo")}.jpg`));
  }
  recording = record("recording", tracks, 5e6, finish);
  ticker = setInterval(() => (part("prompt").textContent = prompt(recording.seconds())), 250);
}

part("action").onclick = once(async () => {
  await (recording ? recording.finish() : tracks.length ? capture() : open());
  show();
});
part("close").onclick = close;
if (kind === "footage") {
  const underWay = () => (recording || part("unsent").querySelector(":scope > :not([hidden])") ? "yes" : "");
  const watch = { childList: true, subtree: true, attributeFilter: ["hidden"] };
  new MutationObserver(() => visit.announce("footageUnderWay", underWay())).observe(element, watch);
}
whenHidden(close);
show();
