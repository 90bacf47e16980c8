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
let tracks = [], recorder = null, ticker;

function show() {
  part("screen").hidden = part("close").hidden = !tracks.length;
  part("action").textContent = recorder ? "Stop recording" : tracks.length ? READY : IDLE;
  part("action").classList.toggle("primary", tracks.length > 0);
}

async function open() {
  say("");
  const stream = await openCamera(1280, 720);
  if (!stream) return;
  camera.srcObject = stream;
  tracks = [...stream.getTracks(), ...(kind === "video" ? await microphone() : [])];
  if (kind === "video" && tracks.length === 1) say("There is no microphone, so the recording will be silent.");
  await camera.play();
}

function close() {
  if (recorder) recorder.stop();
  tracks.forEach((track) => track.stop());
  [tracks, recorder, camera.srcObject] = [[], null, null];
  clearInterval(ticker);
  part("prompt").textContent = "";
  show();
}

async function finish(file) {
  close();
  say("Uploading…");
  await handOver(file);
  say("");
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

function capture() {
  if (kind === "photo") {
    const canvas = Object.assign(document.createElement("canvas"), { width: camera.videoWidth, height: camera.videoHeight });
    canvas.getContext("2d").drawImage(camera, 0, 0);
    return canvas.toBlob((blob) => finish(new File([blob], "photo.jpg")), "image/jpeg", 0.95);
  }
  recorder = record(tracks, 5e6, finish);
  const began = performance.now();
  ticker = setInterval(() => (part("prompt").textContent = prompt((performance.now() - began) / 1000)), 250);
}

part("action").onclick = async () => {
  part("action").disabled = true;
  await (recorder ? close() : tracks.length ? capture() : open());
  part("action").disabled = false;
  show();
};
part("close").onclick = () => {
  if (recorder) recorder.ondataavailable = null; // closing throws the recording away
  close();
};
whenHidden(close);
show();
