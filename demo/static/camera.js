// What the Live tab and the recorders share. Gradio runs these scripts with `element` and `trigger` in scope.
const part = (name) => element.querySelector(`[data-part=${name}]`);
const say = (text) => part("message").textContent === text || (part("message").textContent = text);
const ROOT = window.gradio_config.root.replace(/\/$/, "");
const MAX_RECORDING_MS = MAX_MINUTES * 60_000 - 5000; // just inside the server's limit, which widgets.py gives

const CAMERA_TROUBLE = {
  NotAllowedError: "The camera was refused. Allow it in the browser's address bar, then try again.",
  NotFoundError: "No camera was found. Connect one, or upload a file instead.",
  NotReadableError: "The camera is in use by another program. Close that, then try again.",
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

/** The microphone's tracks, or none if it is refused or absent. */
const microphone = () => navigator.mediaDevices.getUserMedia({ audio: true }).then((s) => s.getTracks(), () => []);

/** Upload a file and tell the server's side of this component. If that fails, the visitor can download the file. */
async function handOver(file) {
  URL.revokeObjectURL(part("kept").href);
  Object.assign(part("kept"), { href: URL.createObjectURL(file), download: file.name });
  part("unsent").hidden = true;
  part("cause").textContent = "";
  try {
    const body = new FormData();
    body.append("files", file);
    // Not Gradio's `upload`, which drops the server's reason.
    const response = await fetch(`${ROOT}/gradio_api/upload`, { method: "POST", body });
    const reply = await response.json().catch(() => ({}));
    if (response.ok) return trigger("upload", { path: reply[0] });
    part("cause").textContent = `The upload failed. ${reply.error ?? reply.detail ?? `The server gave error ${response.status}.`}`;
  } catch {
    part("cause").textContent = "The upload failed: the server did not answer.";
  }
  part("unsent").hidden = false;
}

/** Record tracks until the returned recorder is stopped, then call `done` with the file. */
function record(tracks, videoBitsPerSecond, done) {
  const recorder = new MediaRecorder(new MediaStream(tracks), { videoBitsPerSecond });
  const limit = setTimeout(() => recorder.stop(), MAX_RECORDING_MS);
  recorder.ondataavailable = ({ data }) => {
    clearTimeout(limit);
    done(new File([data], data.type.includes("mp4") ? "recording.mp4" : "recording.webm"));
  };
  recorder.start();
  return recorder;
}

/** Call back when this component's tab is left. */
const whenHidden = (callback) => new ResizeObserver(() => element.offsetWidth || callback()).observe(element);
