// What the Live tab and the recorders share. Gradio runs these scripts with `element`, `upload` and `trigger` in scope.
const part = (name) => element.querySelector(`[data-part=${name}]`);
const say = (text) => part("message").textContent === text || (part("message").textContent = text);
const MAX_RECORDING_MS = 595_000; // just inside the server's ten minutes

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

/** Upload a file and tell the server's side of this component. Resolves to whether that worked. */
async function handOver(file) {
  try {
    trigger("upload", { path: (await upload(file)).path });
    return true;
  } catch {
    say("The upload failed. It may be too large, or the server may have stopped.");
    return false;
  }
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
