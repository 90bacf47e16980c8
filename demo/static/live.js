// The Live tab. live_socket.py describes the messages.
const LONG_SIDE = 448; // pixels sent; a face at a webcam is then about as large as the target's
const IN_FLIGHT = 2; // one being drawn while the next travels; any further frame is dropped
const camera = part("camera"), result = part("result"), mirror = part("mirror");
const outgoing = document.createElement("canvas");
let session = null, recorder = null, popOut = null, noticeUntil = 0;

const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];

function show() {
  part("start").hidden = Boolean(session);
  for (const name of ["stop", "neutral", "record", "pop"]) part(name).disabled = !session;
  part("record").textContent = recorder ? "Stop recording" : "Record";
  part("record").classList.toggle("primary", Boolean(recorder));
  camera.classList.toggle("mirrored", mirror.checked);
}

function notice(text) {
  say(text);
  noticeUntil = performance.now() + 2500;
}

async function start() {
  say("Waiting for the camera…");
  const stream = await openCamera(640, 480);
  if (!stream) return;
  const socket = new WebSocket(`${ROOT.replace(/^http/, "ws")}/live/socket`);
  const now = (session = { stream, socket, sent: [], shown: [], settings: null, newest: 0, seenAt: Infinity });
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }) => receive(now, data);
  socket.onclose = ({ reason }) => session === now && stop(reason || "The connection to the server was lost.");
  stream.getVideoTracks()[0].onended = () => stop("The camera was disconnected.");
  camera.srcObject = stream;
  (window.MediaStreamTrackProcessor ? sendAsCaptured : sendAsPainted)(now);
  show();
  await camera.play().catch(() => {}); // it is interrupted if the server refuses at once
}

/** Chromium hands over each frame at once, without waiting for a repaint, and while the page is hidden too. */
async function sendAsCaptured(now) {
  const frames = new MediaStreamTrackProcessor({ track: now.stream.getVideoTracks()[0] }).readable.getReader();
  // A frame's timestamp is on the camera's clock. The preview tells when a frame was captured on the page's, and that
  // is the first frame to have arrived since. The median of a few such pairs survives one that is late or lost.
  const arrivals = [], offsets = [];
  const compareClocks = (_, { captureTime }) => {
    const same = arrivals.find(([time]) => time >= captureTime);
    if (same && offsets.push(captureTime - same[1]) > 15) offsets.shift();
  };
  for (let count = 0, read; !(read = await frames.read()).done; count++) {
    const frame = read.value, stamp = frame.timestamp / 1000;
    if (arrivals.push([performance.now(), stamp]) > 8) arrivals.shift();
    if (count % 10 === 0 && !document.hidden) camera.requestVideoFrameCallback(compareClocks);
    send(now, offsets.length ? stamp + median(offsets) : performance.now(), frame, frame.displayWidth, frame.displayHeight);
    frame.close();
  }
}

function sendAsPainted(now) {
  const sendShown = (captured) => send(now, captured, camera, camera.videoWidth, camera.videoHeight);
  // A hidden page is not painted and gets few timers, yet the pop-out must go on. A worker's timer keeps its pace.
  now.clock = new Worker(URL.createObjectURL(new Blob(["setInterval(() => postMessage(0), 33)"])));
  now.clock.onmessage = () => document.hidden && sendShown(performance.now());
  camera.requestVideoFrameCallback(function next(time, shown) {
    if (session !== now) return;
    camera.requestVideoFrameCallback(next);
    sendShown(shown.captureTime ?? time);
  });
}

function stop(reason = "") {
  if (!session) return;
  const { stream, socket, clock } = session;
  session = null;
  recorder?.stop();
  popOut?.close();
  socket.close();
  clock?.terminate();
  stream.getTracks().forEach((track) => track.stop());
  camera.srcObject = null;
  result.getContext("2d").clearRect(0, 0, result.width, result.height);
  part("speed").textContent = "";
  say(reason);
  show();
}

function send(now, captured, frame, ...sides) {
  if (now.socket.readyState !== WebSocket.OPEN || now.sent.length >= IN_FLIGHT || !sides[0]) return;
  const settings = JSON.stringify(window.liveSettings ?? {});
  if (settings !== now.settings) now.socket.send((now.settings = settings));
  const scale = Math.min(1, LONG_SIDE / Math.max(...sides));
  const [width, height] = sides.map((side) => Math.round(side * scale));
  if (outgoing.width !== width || outgoing.height !== height) Object.assign(outgoing, { width, height });
  // The source is mirrored, not the result, so that the label reads the right way.
  const context = outgoing.getContext("2d", { alpha: false, willReadFrequently: true });
  context.setTransform(mirror.checked ? -1 : 1, 0, 0, 1, mirror.checked ? width : 0, 0);
  context.drawImage(frame, 0, 0, width, height);
  // Not toBlob, which waits for the page to be idle.
  const jpeg = atob(outgoing.toDataURL("image/jpeg", 0.85).split(",")[1]);
  const message = new Uint8Array(8 + jpeg.length);
  new DataView(message.buffer).setFloat64(0, captured, true);
  for (let i = 0; i < jpeg.length; i++) message[8 + i] = jpeg.charCodeAt(i);
  now.sent.push(captured);
  now.socket.send(message);
}

async function receive(now, data) {
  const header = new DataView(data), captured = header.getFloat64(0, true);
  now.sent = now.sent.slice(now.sent.indexOf(captured) + 1);
  const picture = await createImageBitmap(new Blob([data.slice(9)]));
  if (session === now && captured >= now.newest) {
    now.newest = captured;
    for (const canvas of [result, popOut?.closed === false && popOut.document.querySelector("canvas")]) {
      if (!canvas) continue;
      if (canvas.width !== picture.width && !recorder) canvas.width = canvas.height = picture.width;
      canvas.getContext("2d").drawImage(picture, 0, 0, canvas.width, canvas.height);
    }
    report(now, captured, header.getUint8(8));
  }
  picture.close();
}

function report(now, captured, faceSeen) {
  const time = performance.now();
  if (faceSeen || now.seenAt === Infinity) now.seenAt = time;
  if (time > noticeUntil) say(time - now.seenAt > 500 ? "No face is seen. Face the camera, in good light." : "");
  element.dispatchEvent(new CustomEvent("frame-shown", { bubbles: true, detail: { captured } }));
  now.shown.push([time, time - captured]);
  const seconds = (time - now.shown[0][0]) / 1000;
  if (seconds < 1) return;
  const latency = median(now.shown.map((frame) => frame[1]));
  part("speed").textContent = `${Math.round((now.shown.length - 1) / seconds)} frames a second, ${Math.round(latency)} ms`;
  now.shown = now.shown.slice(-1);
}

function act(action) {
  if (session?.socket.readyState === WebSocket.OPEN) session.socket.send(JSON.stringify({ action }));
}

async function toggleRecording() {
  if (recorder) return recorder.stop();
  const sound = part("sound").checked ? await microphone() : [];
  if (part("sound").checked && !sound.length) notice("There is no microphone, so the clip will be silent.");
  const tracks = [...result.captureStream().getTracks(), ...sound];
  if (!session) return tracks.forEach((track) => track.stop());
  recorder = record(tracks, 2.5e6, (file) => {
    tracks.forEach((track) => track.stop());
    recorder = null;
    show();
    notice("Saving your clip…");
    handOver(file);
  });
  show();
}

function openPopOut() {
  popOut = window.open("", "face-reenact", "popup,width=512,height=512");
  if (!popOut) return notice("The browser blocked the window. Allow pop-ups for this page.");
  popOut.document.title = "face-reenact";
  popOut.document.body.style.cssText = "margin: 0; overflow: hidden; background: black; cursor: none";
  popOut.document.body.innerHTML = '<canvas width="256" height="256" style="width: 100vw; height: 100vh; object-fit: contain">';
}

/** A click handler that ignores further clicks while the browser asks for a permission. */
function once(handler) {
  let busy = false;
  return async () => {
    if (busy) return;
    busy = true;
    await handler().finally(() => (busy = false));
  };
}

part("start").onclick = once(start);
part("record").onclick = once(toggleRecording);
part("stop").onclick = () => stop();
part("pop").onclick = openPopOut;
part("neutral").onclick = () => {
  act("neutral");
  notice("This is now your face at rest.");
};
mirror.onchange = () => {
  act("reset");
  show();
};
const stopIfUnseen = () => element.offsetWidth || popOut?.closed === false || stop();
whenHidden(stopIfUnseen);
setInterval(stopIfUnseen, 500); // a window tells nobody when it is closed
addEventListener("pagehide", () => stop());
show();
