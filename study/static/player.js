// Two clips in step. Whatever is done to one is done to the other, and neither changes speed: a clip that stumbled or
// hurried on its own would be rated lower for it.
const MOST_APART = 0.1; // seconds; under this, two faces still seem to move together
const MOST_MENDS = 2; // in one viewing; a browser that always starts one clip late must still get to the end

/** `began` is called whenever playing starts, `ended` after each viewing, and `blocked` if the browser wants a tap. */
function pairPlayer(videos, { began, ended, blocked, failed }) {
  let turn = 0, mends = 0; // a later command ends the turn of an earlier one that is still waiting

  const settled = (video) => new Promise(function check(resolve) {
    if (!video.seeking && video.readyState >= video.HAVE_METADATA) return resolve();
    video.addEventListener(video.seeking ? "seeked" : "loadedmetadata", () => check(resolve), { once: true });
  });

  function pause() {
    turn++;
    videos.forEach((video) => video.pause());
  }

  async function playFrom(time) {
    pause();
    const mine = turn;
    await Promise.all(videos.map(settled));
    if (mine !== turn) return;
    videos.forEach((video) => (video.currentTime = time)); // a seek also makes the browser decode the first frames
    await Promise.all(videos.map(settled));
    if (mine !== turn) return;
    try {
      await Promise.all(videos.map((video) => video.play()));
      began();
    } catch (error) {
      if (error.name === "NotAllowedError") blocked(); // a phone that is saving power
    }
  }

  function play() {
    mends = 0;
    playFrom(0);
  }

  /** Show these two blobs; or, with none, nothing. */
  function load(blobs = []) {
    pause();
    videos.forEach((video, side) => {
      URL.revokeObjectURL(video.src);
      blobs[side] ? (video.src = URL.createObjectURL(blobs[side])) : video.removeAttribute("src");
      video.load();
    });
  }

  for (const video of videos) {
    video.onerror = failed;
    video.onended = () => videos.every((one) => one.ended) && ended();
    video.ontimeupdate = () => {
      const times = videos.map((one) => one.currentTime), behind = Math.min(...times);
      if (videos.some((one) => one.paused) || Math.max(...times) - behind <= MOST_APART) return;
      if (mends++ < MOST_MENDS) playFrom(behind);
    };
  }
  return { load, play, pause };
}
