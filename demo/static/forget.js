// Delete my files.
const { make } = visit;
const button = make("button", {}, "Delete my files now"), outcome = make("p", { className: "note outcome", role: "status" });
element.append(make("div", { className: "buttons" }, button), outcome);

button.onclick = async () => {
  if (visit.live?.isRecording()) return (outcome.textContent = "Stop the recording in Live first.");
  const question = "Delete all your uploads, results, clips and targets from the server, and stop your jobs? This cannot be undone.";
  if (!(await visit.ask(question, "Delete them"))) return;
  outcome.textContent = "Deleting…";
  try {
    await visit.call("forget");
    outcome.textContent = "Your files have been deleted.";
  } catch ({ message }) {
    outcome.textContent = `Your files may not have been deleted. ${message}`;
  }
  outcome.scrollIntoView({ block: "nearest" });
};

visit.onState(({ jobs, uploads }) => {
  if ((jobs.length || uploads.length) && outcome.textContent.endsWith("have been deleted.")) outcome.textContent = "";
});
