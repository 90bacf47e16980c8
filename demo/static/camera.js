// What the Live tab and the recorders share. Gradio runs these scripts with `element` and `trigger` in scope.
const part = (name) => element.querySelector(`[data-part=${name}]`);
const say = (text) => part("message").textContent === text || (part("message").textContent = text);
const { make } = visit;
const MIN_RECORDING_MS = 1000; // a shorter one may hold no whole frame
const MAX_RECORDING_MS = MAX_MINUTES * 60_000 - 5000; // just inside the server's limit, which widgets.py gives

const CAMERA_TROUBLE = {
  NotAllowedError: "The camera was refused. Allow it in the browser's address bar, then try again.",
  NotFoundError: "No camera was found. Connect one, or upload a file instead.",
  NotReadableError: "The camera is in use by another program. Close that, then try again.",
};
const MICROPHONE_TROUBLE = {
  NotAllowedError: "The microphone was refused",
  NotFoundError: "There is no microphone",
  NotReadableError: "The microphone is in use by another program",
};

/** The camera's stream; or null, after saying why not. */
async function openCamera(width, height) {
  if (!navigator.mediaDevices) {
    say("Browsers allow the camera only on localhost or over HTTPS.");
    return null;
  }
  try {
    return await navigator.mediaDevices.getUserMedia({ video: { width, height, frameRate: 30, facingMode: "user" } });
  } catch (error) {
    say(CAMERA_TROUBLE[error.name] ?? `The camera could not be started (${error.name}).`);
    return null;
  }
}

/** The microphone's tracks; or none, and why. */
async function openMicrophone() {
  try {
    return { tracks: (await navigator.mediaDevices.getUserMedia({ audio: true })).getTracks(), trouble: "" };
  } catch (error) {
    const cause = MICROPHONE_TROUBLE[error.name] ?? `The microphone could not be started (${error.name})`;
    return { tracks: [], trouble: `${cause}, so this recording is silent.` };
  }
}

/** A name with the time of day, by which two recordings are told apart. */
const timed = (name) => `${name}-${new Date().toTimeString().slice(0, 8).replaceAll(":", ".")}`;

/** Upload a file, and give `deliver` its path and its line in the page. It stays there until `deliver` has resolved. */
function handOver(file, deliver) {
  const status = make("p", { role: "status" }), href = URL.createObjectURL(file);
  const retry = make("button", { onclick: attempt }, "Try again"), discard = make("button", {}, "Discard");
  const download = make("a", { className: "button", href, download: file.name }, "Download your recording");
  const line = make("div", {}, status, make("div", { className: "buttons" }, retry, download, discard));
  const finish = () => (line.remove(), setTimeout(() => URL.revokeObjectURL(href), 60_000)); // a download may be under way
  download.onclick = () => line.classList.add("saved");
  discard.onclick = async () => (await visit.ask(`Discard ${file.name}?`, "Discard it")) && finish();

  async function attempt() {
    Object.assign(status, { className: "note", textContent: `Uploading ${file.name}…` });
    retry.hidden = discard.hidden = true;
    let stage = `The upload of ${file.name} failed. `;
    try {
      const body = new FormData();
      body.append("files", file);
      // Not Gradio's `upload`, which drops the server's reason.
      const [path] = await visit.request("/gradio_api/upload", { method: "POST", body });
      stage = `${file.name} has not been used. `;
      await deliver(path, line);
      finish();
    } catch ({ message }) {
      Object.assign(status, { className: "note problem", textContent: stage + message });
      line.hidden = retry.hidden = discard.hidden = false;
    }
  }
  part("unsent").append(line);
  attempt();
}
visit.unsaved.add(() => part("unsent").querySelector(":scope > :not(.saved)"));

/** Record tracks until `stop` or `finish` is called or they end, then call `done`: with the file, or with null if it is too short. */
function record(name, tracks, videoBitsPerSecond, done) {
  const recorder = new MediaRecorder(new MediaStream(tracks), { videoBitsPerSecond });
  const limit = setTimeout(() => recorder.stop(), MAX_RECORDING_MS), stem = timed(name), began = performance.now();
  const running = () => true, seconds = () => (performance.now() - began) / 1000;
  visit.unsaved.add(running);
  recorder.ondataavailable = ({ data }) => {
    clearTimeout(limit);
    visit.unsaved.delete(running);
    done(data.size && 1000 * seconds() >= MIN_RECORDING_MS ? new File([data], `${stem}.${data.type.includes("mp4") ? "mp4" : "webm"}`) : null);
  };
  recorder.start();
  const stop = () => recorder.state === "inactive" || recorder.stop();
  const finish = () => setTimeout(stop, MIN_RECORDING_MS - 1000 * seconds() + 50); // once it is surely long enough
  return { seconds, stop, finish };
}
const TOO_SHORT = "The recording was under a second long, and was not kept.";

/** A click handler that ignores further clicks while the browser asks for a permission. */
function once(handler) {
  let busy = false;
  return async () => {
    if (busy) return;
    busy = true;
    await handler().finally(() => (busy = false));
  };
}

/** Call back when this component's tab is left. */
const whenHidden = (callback) => new ResizeObserver(() => element.offsetWidth || callback()).observe(element);
